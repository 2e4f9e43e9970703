/** The tasks of a halted core, whichever kernel it runs: where each stands, and how its stack fares. */
import type { CoreRegisters } from "../arch/arch.ts";
import { callsOf, type Frame, ownCall } from "../arch/backtrace_text.ts";
import { Memory, type ReadMemory } from "../arch/memory.ts";
import { architectureOf } from "../arch/mod.ts";
import type { TaskReport } from "../arch/task_report.ts";
import { isLibrary, THREAD_ENTRY } from "../firmware/libraries.ts";
import type { Place, Program } from "../firmware/program.ts";
import { freertos } from "./freertos.ts";
import {
  type Kernel,
  type KernelTask,
  type Ram,
  type Scene,
  type TaskStack,
  variableNamed,
} from "./kernel.ts";
import { zephyr } from "./zephyr.ts";

const KERNELS: Kernel[] = [freertos, zephyr];
/** A stack pointer further than this from a stack's start shows a damaged task, not an overflow. */
const [MAX_OVERRUN_BYTES, MAX_STACK_BYTES] = [0x10000, 0x100000];
const FILL_STEP_BYTES = 256;

const unknown = new WeakMap<Program, boolean>();

export interface Task extends KernelTask {
  registers?: CoreRegisters;
  frames: Frame[];
  /** The bytes of its stack below its stack pointer. */
  free?: number;
  /** The fewest that it has ever had. */
  headroom?: number;
}

export interface Tasks {
  kernel?: Kernel;
  tasks: Task[];
  /** Why there may be more of them. */
  gap?: string;
  /** Its tasks run, and cannot be listed. */
  lacksTypes?: boolean;
}

export function kernelOf({ symbols }: Program): Kernel | undefined {
  return KERNELS.find(({ sign }) => symbols.some(({ name }) => name === sign));
}

/** Whether it has a scheduler whose tasks hilt cannot list. */
export function hasUnknownKernel(program: Program): boolean {
  if (!unknown.has(program)) {
    const contexts = architectureOf(program.elf)?.contexts;
    unknown.set(program, !kernelOf(program) && !!contexts?.switchesStacks(program));
  }
  return unknown.get(program)!;
}

export async function ticksOf(ram: Ram): Promise<number | undefined> {
  const kernel = kernelOf(ram.program);
  return kernel && await variableNamed(kernel.clock, ram)?.number();
}

/** It needs no halt, and works on a core that stands at its reset vector with RAM as it was. */
export async function runningTaskName(
  program: Program,
  read: ReadMemory,
): Promise<string | undefined> {
  const arch = architectureOf(program.elf);
  return arch &&
    await kernelOf(program)?.running({ program, memory: new Memory(read, arch.isMemory) });
}

/** `frames` is the backtrace from the core's own `registers`. */
export async function readTasks(
  registers: CoreRegisters,
  frames: Frame[],
  scene: Scene,
): Promise<Tasks> {
  const { contexts, memory, program } = scene;
  const kernel = kernelOf(program);
  if (!kernel) return { tasks: [] };
  const outside = frames.filter(({ handler }) => !handler);
  const live = frames[0].handler ? outside[0]?.registers : registers;
  // Until then, RAM may still hold the tasks of an earlier boot.
  if (!contexts.runsTasks(registers, frames, program)) {
    return { kernel, tasks: [], gap: `${kernel.name} has not started its tasks.` };
  }
  const schedule = await kernel.read(scene);
  if (!schedule) {
    const gap =
      `The tasks are unknown: RAM cannot be read, or ${kernel.name} was built without -g.`;
    return { kernel, tasks: [], gap, lacksTypes: true };
  }
  // In the middle of a switch, the core's stack is still that of the task that leaves, whose
  // registers have been saved.
  const leaving = frames[0].handler &&
    schedule.tasks.find(({ saved }) => saved && contexts.wasInterrupted(registers, saved));
  const isSwitching = leaving && (leaving.state !== "running" || !live);
  const tasks: Task[] = [];
  for (const task of schedule.tasks) {
    const isLive = task.state === "running" && !isSwitching;
    const own = isLive ? live : task.saved;
    tasks.push({
      ...task,
      registers: own,
      frames: isLive ? outside : own ? await contexts.unwind(own, memory, program) : [],
      ...task.stack && await measure(task.stack, own?.sp, memory),
    });
  }
  return { kernel, tasks: tasks.sort(byName), gap: schedule.gap };
}

export function reportOf(task: Task, all: Task[], program: Program): TaskReport {
  const { name, state, priority, wait, stack, headroom, free } = task;
  return {
    name,
    state,
    priority,
    ...placeOf(task, program),
    waits_for: wait?.object,
    held_by: holderOf(task, all)?.name,
    forever: wait?.isForever,
    stack_bytes: (free ?? headroom) === undefined ? undefined : stack?.size,
    stack_free_bytes: free,
    headroom_bytes: headroom,
  };
}

export function holderOf({ wait }: Task, all: Task[]): Task | undefined {
  return all.find(({ address }) => address === wait?.holder);
}

/** All of the kernel's own threads wait in its switch, so a thread's function says more. */
function placeOf({ frames, state }: Task, program: Program): Place | undefined {
  const own = ownCall(frames, program)?.place;
  if (!own || state === "running" || !isLibrary(own, program)) return own;
  const [entry, outermost] = callsOf(frames, program).map(({ place }) => place).reverse();
  return entry.function === THREAD_ENTRY && outermost || own;
}

function byName(a: Task, b: Task): number {
  return Number(a.isIdle) - Number(b.isIdle) || a.name.localeCompare(b.name, "en");
}

/** A frame may skip part of the fill, so the stack pointer counts too. */
async function measure(
  { start, size = MAX_STACK_BYTES, fill, hasTwin }: TaskStack,
  sp: number = NaN,
  memory: Memory,
): Promise<Pick<Task, "free" | "headroom">> {
  const isOnIt = sp >= start - (hasTwin ? 0 : MAX_OVERRUN_BYTES) && sp <= start + size;
  const free = isOnIt ? sp - start : undefined;
  if (free! <= 0) return { free, headroom: 0 };
  if (fill === undefined) return { free };
  const most = Math.min(free ?? size, MAX_STACK_BYTES);
  for (let done = 0; done < most; done += FILL_STEP_BYTES) {
    const bytes = await memory.bytes(start + done, Math.min(FILL_STEP_BYTES, most - done));
    if (!bytes) return { free };
    const used = bytes.findIndex((byte) => byte !== fill);
    if (used >= 0) return { free, headroom: done + used - used % 4 };
  }
  return { free, headroom: most };
}
