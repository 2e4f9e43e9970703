/** What hilt needs to know of a kernel. Each is a file here, and an entry in tasks.ts. */
import type { Contexts, CoreRegisters } from "../arch/arch.ts";
import type { TaskState } from "../arch/task_report.ts";
import type { Memory } from "../arch/memory.ts";
import { orUndefined } from "../attempt.ts";
import type { Program } from "../firmware/program.ts";
import { RamObject } from "./object.ts";

/** It ends the walk of a list that has been damaged into a circle. */
export const MAX_TASKS = 128;
/** How much of a stack whose end is unknown counts as its innermost calls. */
export const INNER_BYTES = 2048;

/** A board's memory, and the program that gives it names. */
export interface Ram {
  memory: Memory;
  program: Program;
}

export interface Scene extends Ram {
  contexts: Contexts;
}

export interface Kernel {
  name: string;
  /** A symbol that every program on it has. */
  sign: string;
  /** The variable that counts its ticks. */
  clock: string;
  /** Undefined if the debug information lacks its types. */
  read(scene: Scene): Promise<Schedule | undefined>;
  /** Where the stacks of a core that runs lie, in few reads. They may be changing. */
  glance(scene: Scene): Promise<Glance>;
  /** The name of the task that runs. */
  running(ram: Ram): Promise<string | undefined>;
  /** How to build so that every task is found, and shows how much of its stack it has ever used. */
  toKnowAll: string;
}

export interface Glance {
  /** None until the kernel has started its tasks. */
  stacks: UsedStack[];
  /** Some tasks were not found. */
  isPartial?: boolean;
  /** The address of a task that was switched out of a trap handler, on the handlers' own stack. */
  trapped?: number;
  /** One that was so has since been deleted, or that was in an earlier boot. */
  mayHaveTrapped?: boolean;
}

export interface UsedStack {
  /** As of the last switch away from it. */
  sp: number;
  /** Where it ends, or else far enough to take in the innermost calls. */
  end: number;
  isRunning: boolean;
  /** Its PC and link register, unless those were saved on it. */
  saved?: number[];
}

export interface Schedule {
  tasks: KernelTask[];
  /** Why there may be more of them. */
  gap?: string;
}

export interface KernelTask {
  /** Of its control block. */
  address: number;
  name: string;
  state: TaskState;
  priority?: number;
  isIdle: boolean;
  wait?: Wait;
  stack?: TaskStack;
  /** As of the last switch away from it. */
  saved?: CoreRegisters;
}

export interface Wait {
  object: string;
  isForever: boolean;
  /** The address of the task that holds it, if it is a lock. */
  holder?: number;
}

export interface TaskStack {
  /** Its lowest address. */
  start: number;
  size?: number;
  /** The byte that it was filled with, if it was. */
  fill?: number;
  /** Its task has another one for system calls, so a stack pointer outside of it is no overflow. */
  hasTwin?: boolean;
}

export function variableNamed(name: string, { program, memory }: Ram): RamObject | undefined {
  const found = orUndefined(() => program.variable(name));
  return found?.resolvedFrom === "debug_info"
    ? new RamObject(name, found.address, found.type, memory)
    : undefined;
}

export function allVariables({ program, memory }: Ram): RamObject[] {
  return program.staticVariables().map((it) => new RamObject(it.name, it.address, it.type, memory));
}
