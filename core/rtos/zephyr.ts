// Zephyr's threads. It links them in a list only with CONFIG_THREAD_MONITOR; without that, they are
// found among the program's variables.

import { callsOf } from "../arch/backtrace_text.ts";
import type { CoreRegisters } from "../arch/arch.ts";
import type { TaskState } from "../arch/task_report.ts";
import { formatAddress } from "../bytes.ts";
import type { Type } from "../firmware/dwarf/types.ts";
import type { Program } from "../firmware/program.ts";
import {
  allVariables,
  INNER_BYTES,
  type Kernel,
  type KernelTask,
  MAX_TASKS,
  type Ram,
  type Scene,
  type TaskStack,
  variableNamed,
  type Wait,
} from "./kernel.ts";
import { RamObject } from "./object.ts";

const STACK_FILL = 0xaa;
/** Bits of `thread_state`. DORMANT was "not started" up to 4.0, and is "sleeping" since. */
const [DUMMY, PENDING, DORMANT, DEAD, SUSPENDED] = [1, 2, 4, 8, 0x10];
const UNLISTED =
  "Threads that are not static variables are found only with CONFIG_THREAD_MONITOR=y.";
const OWN_NAMES = new Map([
  ["z_main_thread", "main"],
  ["z_idle_threads[0]", "idle"],
  ["k_sys_work_q.thread", "sysworkq"],
]);

/** Where a build without threads stays, with interrupts masked, once `main` has returned. */
const AFTER_MAIN = /^z_(\w+_switch_to_main_no_multithreading|cstart)$/;

/** Whether a loop is one in which Zephyr means to end. ztest has one, for `CONFIG_ZTEST_NO_YIELD`. */
export function isZephyrsEnd(pc: number, program: Program): boolean {
  const name = program.functionAt(pc)?.name ?? "";
  return AFTER_MAIN.test(name) ||
    name === "main" && /\bztest(_new)?\.c$/.test(program.placesAt(pc).at(-1)?.file ?? "");
}

/** Its idle thread masks interrupts to go to sleep, and some builds then stay awake. */
export function isZephyrsIdle(pc: number, program: Program): boolean {
  return /^(idle|arch_cpu_(atomic_)?idle)$/.test(program.functionAt(pc)?.name ?? "");
}

/** The address of the number of messages that its log has yet to print, if it prints any. */
export function logCounterOf({ symbols }: Program): number | undefined {
  const addressOf = (name: string) => symbols.find((it) => it.name === name)?.address;
  const hasBackend = addressOf("_log_backend_list_start") !== addressOf("_log_backend_list_end");
  return hasBackend ? addressOf("buffered_cnt") : undefined;
}

/** Zephyr's own handler, which is weak, prints all of the log and halts. */
export function mayOutliveFatalError({ symbols }: Program): boolean {
  return symbols.some(({ name, isWeak }) => name === "k_sys_fatal_error_handler" && !isWeak);
}

export const zephyr: Kernel = {
  name: "Zephyr",
  sign: "_kernel",
  clock: "curr_tick",
  toKnowAll: "Turn on CONFIG_INIT_STACKS, CONFIG_THREAD_STACK_INFO and CONFIG_THREAD_MONITOR.",

  // Where a thread keeps its stack pointer depends on the configuration.
  async glance(scene) {
    const schedule = await this.read(scene);
    if (!schedule) return { stacks: [], isPartial: true };
    const stacks = schedule.tasks.flatMap(({ saved, stack, state }) => {
      if (!saved?.sp) return [];
      const end = stack?.size ? stack.start + stack.size : saved.sp + INNER_BYTES;
      const places = [saved.pc, saved.lr ?? saved.ra];
      return [{ sp: saved.sp, end, isRunning: state === "running", saved: places }];
    });
    return { stacks, isPartial: !!schedule.gap };
  },

  async running(ram) {
    const type = ram.program.typeNamed("k_thread");
    const current = await variableNamed("_kernel", ram)?.at("cpus")?.parts()[0]?.number("current");
    if (!type || !current) return undefined;
    return await nameOf(
      threadAmong(allVariables(ram).flatMap(kernelObjectsIn), current, type, ram),
    );
  },

  async read(scene) {
    const [kernel, type] = [variableNamed("_kernel", scene), scene.program.typeNamed("k_thread")];
    const [cpu] = kernel?.at("cpus")?.parts() ?? [];
    if (!kernel || !type || !cpu) return undefined;
    const objects = allVariables(scene).flatMap(kernelObjectsIn);
    const threadAt = (address: number): RamObject => threadAmong(objects, address, type, scene);

    const addresses = new Set<number>();
    let gap: string | undefined;
    if (kernel.at("threads")) {
      let next = await kernel.number("threads");
      while (next && !addresses.has(next) && addresses.size < MAX_TASKS) {
        addresses.add(next);
        next = await threadAt(next).number("next_thread");
      }
      if (next !== 0) gap = "The kernel's list of threads is damaged.";
    } else {
      for (const it of objects.filter(({ type }) => isThread(type))) {
        // One that was never created is all zeros.
        if ((await scene.memory.bytes(it.address, type.size))?.some(Boolean)) {
          addresses.add(it.address);
        }
      }
      gap = UNLISTED;
    }

    const [current, idle] = [await cpu.number("current"), await cpu.number("idle_thread")];
    if (current) addresses.add(current);
    // On RISC-V, a trap in an interrupt's handler hides that the stack pointer is not the thread's.
    const isInInterrupt = Boolean(await cpu.number("nested"));
    const tasks: KernelTask[] = [];
    for (const address of addresses) {
      const thread = threadAt(address);
      const bits = await thread.number("base.thread_state");
      if (bits === undefined || bits & (DUMMY | DEAD)) continue;
      const { contexts, memory, program } = scene;
      const saved = await contexts.ofZephyrThread((path) => thread.number(path), memory, program);
      const isTimed = Boolean(await thread.number("base.timeout.node.next"));
      const state = address === current ? "running" : stateOf(bits, isTimed);
      const queue = state === "blocked" && await thread.number("base.pended_on");
      const awaited = queue ? await awaitedAt(queue, objects, saved, scene) : undefined;
      // So a deadlock is followed also through threads that no list or variable shows.
      if (awaited?.holder && addresses.size < MAX_TASKS) addresses.add(awaited.holder);
      tasks.push({
        address,
        name: await nameOf(thread),
        state,
        priority: await thread.number("base.prio"),
        isIdle: address === idle,
        wait: awaited && { ...awaited, isForever: !isTimed },
        stack: await stackOf(thread, address === current && isInInterrupt, scene),
        saved,
      });
    }
    return { tasks, gap };
  },
};

function threadAmong(
  objects: RamObject[],
  address: number,
  type: Type,
  { memory }: Ram,
): RamObject {
  return objects.find((it) => it.address === address && isThread(it.type)) ??
    new RamObject(formatAddress(address), address, type, memory);
}

async function nameOf(thread: RamObject): Promise<string> {
  return await thread.at("name")?.text() ?? OWN_NAMES.get(thread.name) ??
    thread.name.replace(/^_k_thread_obj_/, "");
}

function stateOf(bits: number, isTimed: boolean): TaskState {
  if (bits & PENDING) return "blocked";
  if (bits & (DORMANT | SUSPENDED)) return isTimed ? "delayed" : "suspended";
  return "ready";
}

function isThread({ name }: Type): boolean {
  return name === "struct k_thread";
}

/** Each is followed by those inside it, as a work queue is by its thread. */
function kernelObjectsIn(variable: RamObject): RamObject[] {
  return variable.find(({ name }) => /^struct k_\w+$/.test(name))
    .flatMap((object) => [object, ...object.parts().flatMap(kernelObjectsIn)]);
}

/** A mutex begins with its wait queue. One on the heap is known only by who waits for it. */
async function awaitedAt(
  queue: number,
  objects: RamObject[],
  waiter: CoreRegisters | undefined,
  { contexts, memory, program }: Scene,
): Promise<Omit<Wait, "isForever">> {
  let object = objects.findLast((it) => it.address <= queue && queue < it.address + it.type.size);
  if (!object) {
    const calls = waiter ? callsOf(await contexts.unwind(waiter, memory, program), program) : [];
    const isIn = (name: string): boolean => calls.some(({ place }) => place.function === name);
    // All that poll, as the shell does, share one queue.
    if (isIn("z_impl_k_poll")) return { object: "an event of k_poll" };
    const type = isIn("z_impl_k_mutex_lock") && program.typeNamed("k_mutex");
    if (!type) return { object: `an unknown object at ${formatAddress(queue)}` };
    object = new RamObject(`the mutex at ${formatAddress(queue)}`, queue, type, memory);
  }
  const holder = object.type.name === "struct k_mutex" && await object.number("owner");
  return { object: object.name, holder: holder || undefined };
}

async function stackOf(
  thread: RamObject,
  isInInterrupt: boolean,
  { program }: Scene,
): Promise<TaskStack | undefined> {
  const [start, size] = [
    await thread.number("stack_info.start"),
    await thread.number("stack_info.size"),
  ];
  if (!start || !size) return undefined;
  // The build turns each option that is set into a symbol.
  const isSet = (option: string): boolean => program.symbols.some(({ name }) => name === option);
  const sentinel = isSet("CONFIG_STACK_SENTINEL") ? 4 : 0;
  const fill = isSet("CONFIG_INIT_STACKS") ? STACK_FILL : undefined;
  const hasTwin = isInInterrupt || Boolean(await thread.number("arch.priv_stack_start"));
  return { start: start + sentinel, size: size - sentinel, fill, hasTwin };
}
