/** All the code that a halted core has begun and not finished. */
import type { CoreState } from "../../arch/arch.ts";
import type { Frame } from "../../arch/backtrace_text.ts";
import { Memory, zeroFilled } from "../../arch/memory.ts";
import type { Program } from "../../firmware/program.ts";
import { readTasks } from "../../rtos/tasks.ts";
import type { Context } from "../action.ts";
import { readIfPresent } from "./inspect.ts";

const FAULT_HANDLER = /(?<!de)fault|fatal/i;
/** FreeRTOS's and Zephyr's. The task may have been interrupted anywhere. */
const ENDS_A_TASK = /^(vTaskDelete|z_impl_k_thread_abort)$/;

export interface Standstill {
  /** Of the core, of what its handlers interrupted, and of each task. */
  frames: Frame[];
  /** Those that stand other than at a call. Unset if there may be more. */
  stops?: Frame[];
}

/** `counted` names the functions whose counters show that they have run. */
export async function standstillOf(
  context: Context<"debugger">,
  program: Program,
  state: CoreState,
  counted: ReadonlySet<string>,
): Promise<Standstill> {
  const { signal } = context;
  const { probe } = context.board();
  const arch = await probe.core!.architecture(signal);
  const contexts = arch?.contexts;
  if (!contexts || state === "locked_up") return { frames: [] };
  const registers = await probe.core!.registers(signal);
  const read = (at: number, size: number) => readIfPresent(context, at, size);
  const memory = new Memory(read, arch.isMemory);
  const own = await contexts.unwind(registers, memory, program);
  const { kernel, tasks, gap } = await readTasks(registers, own, { contexts, memory, program });
  const frames = [...new Set([...own, ...tasks.flatMap((task) => task.frames)])];
  const stops = frames.filter(({ isReturn, interruptedBy }) => !isReturn || interruptedBy);

  const core = {
    read: (at: number, size: number) => probe.readMemory!(at, size, signal),
    registers: () => Promise.resolve(registers),
  };
  const handlers = await arch.faultHandlers?.(core).catch(() => undefined);
  // Where faults and interrupts share a handler, nothing shows that there was no fault.
  const hasFaulted = !handlers ||
    handlers.some((address) => counted.has(program.functionAt(address)?.name ?? "")) ||
    counted.values().some((name) => FAULT_HANDLER.test(name)) || await arch.hasFaulted?.(core);
  const doubts = [
    // Firmware that lives on after a fault may have given up the code that caused it.
    hasFaulted && !await arch.isFaulted({ ...core, ...zeroFilled(read) }),
    counted.values().some((name) => ENDS_A_TASK.test(name)),
    own.every(({ handler }) => handler),
    kernel ? gap : contexts.runsTasks(registers, own, program),
    tasks.some((task) => task.frames.length === 0),
    // A jump through a bad pointer leaves no sign of where it came from, and nor does a lockup.
    stops.some(({ address }) => !program.codeAt(address, 2)),
  ];
  return doubts.some(Boolean) ? { frames } : { frames, stops };
}
