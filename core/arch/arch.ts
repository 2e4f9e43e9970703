/** What hilt needs to know of a kind of core. Each kind is a folder here, and a line in mod.ts. */
import type { Note } from "../firmware/core_file.ts";
import type { ElfSymbol } from "../firmware/elf_symbols.ts";
import type { Program } from "../firmware/program.ts";
import type { Range } from "../firmware/ranges.ts";
import type { FindReferences } from "../firmware/stages.ts";
import type { Frame } from "./backtrace_text.ts";
import type { Diagnosis } from "./diagnosis.ts";
import type { Memory, ReadMemory } from "./memory.ts";
import type { Vitals } from "./vitals.ts";
import type { Trap } from "./trap.ts";

export type CoreState = "running" | "sleeping" | "halted" | "locked_up";

/** By lower-case name. `pc` is always there, and the others where the debugger gives them. */
export type CoreRegisters = Record<string, number>;

/** A core as its debugger reaches it. A read that fails throws. */
export interface Core {
  read(address: number, size: number): Promise<Uint8Array>;
  write(address: number, bytes: Uint8Array): Promise<void>;
  /** Only while it is halted. */
  pc(): Promise<number>;
}

/** A core that is looked at without a halt. Only a simulator gives its registers then. */
export interface RunningCore extends Pick<Core, "read"> {
  registers?(): Promise<CoreRegisters>;
}

export interface HaltedCore {
  /** Before it was halted for this. */
  state: CoreState;
  registers: CoreRegisters;
  read: ReadMemory;
}

/** What happened, and the frame to blame where one is known: "WHAT in FRAME AFTER". */
export interface Finding extends Pick<Diagnosis, "next_step" | "condition"> {
  what: string;
  preposition?: string;
  frame?: Frame;
  after?: string;
  /** An overflow is of a task's stack, and not of the one that handlers use. */
  isOfTask?: boolean;
}

export interface Explanation
  extends Finding, Pick<Diagnosis, "state" | "exception" | "fault" | "note"> {
  frames: Frame[];
}

/** Where a task may go on, and the registers to unwind it from there. */
export interface Resumption {
  frame: Frame;
  registers: CoreRegisters;
}

/** What the readers of kernels, and core dumps, need to know of a kind of core. */
export interface Contexts {
  /** Whether interrupts are masked. False where the debugger does not tell. */
  isMasked(registers: CoreRegisters): boolean;
  /** The same of the code beneath these frames, where a handler can outrank a mask. Unset if unknown. */
  wasMasked?(core: HaltedCore, handlers: Frame[], program: Program): Promise<boolean | undefined>;
  /** For a core that starts so, and whose firmware may only poll: whether that keeps one waiting. */
  delaysInterrupt?(registers: CoreRegisters): boolean;
  /** Whether these registers prove that no mask and no handler keeps an interrupt waiting. */
  takesInterrupts?(registers: CoreRegisters): boolean;
  /** Whether a core with this backtrace may be past the start of its kernel's tasks. */
  runsTasks(registers: CoreRegisters, frames: Frame[], program: Program): boolean;
  /** Whether a program has the code with which any scheduler changes from one stack to another. */
  switchesStacks(program: Program): boolean;
  /** Whether a core may run a scheduler's task with interrupts masked, even beneath a handler. */
  isMaskedTask(registers: CoreRegisters, program: Program): boolean;
  /** Whether a core that stands at an address has gone to sleep there. */
  followsSleep(address: number, program: Program): boolean;
  /** The ways to read the `words` at a saved stack pointer, for any kernel. The innermost is first. */
  resumptionsOf(top: number, words: number[], program: Program): Resumption[];
  /** The register by which unoptimised code finds its frame. */
  framePointer: string;
  /** Whether a function may end by jumping to one that a pointer names. */
  jumpsByPointer(symbol: ElfSymbol, program: Program): boolean;
  /** Whether a task's `saved` registers are those of the code that the core's handler stopped. */
  wasInterrupted(registers: CoreRegisters, saved: CoreRegisters): boolean;
  /** The pointer of the stack that the core had at reset. A heap may grow towards it. */
  mainStack(registers: CoreRegisters): number;
  /** The handlers that tasks raise themselves to switch, however often. */
  switchHandlers: string[];
  /** The one of them in which a kernel without an idle task waits, as ThreadX does. */
  idleHandler?: string;
  /** Whether the core is in that one, and keeps no interrupt waiting there. */
  idlesInSwitch?(core: Pick<HaltedCore, "registers" | "read">, program: Program): Promise<boolean>;
  /** The register that holds a function's first argument. */
  firstArgument: string;
  /** The argument of the trap with which this code called its kernel, if it did. */
  trapArgument(frame?: Frame): number | undefined;
  /** The start of the loop around an address, if it has no way out and does nothing but wait. */
  endlessLoopAt(address: number, program: Program): number | undefined;
  /** Whether the code before an address may be that which masks interrupts. */
  followsMask(address: number, program: Program): boolean;
  /** Whether its function masks interrupts anywhere before an address, and leaves them so. */
  masksEarlier?(address: number, program: Program): boolean;
  /** Whether its function can come back to an address. True if unknown. */
  liesInLoop(address: number, program: Program): boolean;
  /** Whether any way leads from a frame to its function's caller. True if unknown. */
  mayReturn(frame: Frame, program: Program): boolean;
  /** Where none does: the instructions that it can still come to, outside of what it calls. */
  codeAhead(frame: Frame, program: Program): Set<number> | undefined;
  /** The call that ends at an address. It has no `target` where that is in a register. */
  callBefore(address: number, program: Program): { target?: number } | undefined;
  /** Whether a task that stands here has given way by a trap, where that is how tasks do. */
  followsYield?(address: number, program: Program): boolean;
  /** Whether a task was switched out of a fault's handler, which it had entered on its own stack. */
  isHeldByTrap?(
    core: CoreRegisters,
    saved: CoreRegisters,
    memory: Memory,
    program: Program,
  ): Promise<boolean>;
  /** Where the stack starts that the core has at reset, if the image tells. */
  firstStack?(program: Program): number | undefined;
  /** The branches of its function that lead straight to an address. */
  branchesTo(address: number, program: Program): number[];
  unwind(registers: CoreRegisters, memory: Memory, program: Program): Promise<Frame[]>;
  /** The registers of a task that does not run, from its `pxTopOfStack`. */
  ofFreeRtosTask(top: number, memory: Memory, program: Program): Promise<CoreRegisters | undefined>;
  /** The same, from the members of its `k_thread`. */
  ofZephyrThread(
    member: (path: string) => Promise<number | undefined>,
    memory: Memory,
    program: Program,
  ): Promise<CoreRegisters | undefined>;
  /** What makes GDB show these threads in a core file, numbered from 1. */
  coreNotes(threads: CoreRegisters[]): Note[];
}

export interface Architecture {
  /** As debuggers call it. */
  name: string;
  /** Of its ELF files. */
  machine: number;
  /** Where RAM starts, if nothing better is known. */
  usualRam: number;
  /** False where peripherals may lie, which a read can change. */
  isMemory(address: number): boolean;
  /** A GDB that was built without this architecture refuses them. */
  gdbSettings: string[];
  /** Those to ask a debugger for, spelt as in the architecture's manual. */
  registers: string[];
  /** Names the registers of a simulator, which keeps them by number and by bank. */
  nameRegisters(kept: CoreRegisters): CoreRegisters;
  /** Of a core that its debugger takes to be running. It may use up the sign of a restart. */
  stateOf(core: Pick<Core, "read"> & { sawRestart?(): void }): Promise<CoreState>;
  /** None of these disturbs a running core. */
  vitals: {
    ofFirmware(core: RunningCore): Promise<Vitals>;
    /** What only a chip has, and no simulator. */
    ofDebugUnit(core: Pick<Core, "read">): Promise<Vitals>;
    samplePc(core: Pick<Core, "read">): Promise<number | undefined>;
  };
  /** Whether a core that stands here was halted out of a lockup. */
  isLockupPc(pc: number): boolean;
  atResetVector(core: Pick<Core, "read" | "pc">): Promise<boolean>;
  /** While it is on, a reset of any cause halts the core at its vector. */
  catchRestart?(core: Pick<Core, "read" | "write">, isOn: boolean): Promise<void>;
  /** Throws unless a halting reset took place: debuggers report one even over an unwired line. */
  confirmReset(core: Core, again: () => Promise<unknown>): Promise<void>;
  /** Whether a running core is handling a fault. Does not disturb it. */
  isFaulted(core: RunningCore): Promise<boolean>;
  /** Whether words from a running core's stacks hint at a fault whose cause a trap has overwritten. */
  mayHideFault?(registers: CoreRegisters, words: number[], program: Program): boolean;
  /** Whether its status still shows a fault of this boot, though the handler may have returned. */
  hasFaulted?(core: Pick<Core, "read">): Promise<boolean>;
  /** Where the handler starts that a running core is in. */
  activeHandler?(core: Pick<Core, "read">): Promise<number>;
  /** Whether a peripheral's interrupt is enabled and pending. */
  keepsInterruptWaiting?(core: Pick<Core, "read">): Promise<boolean>;
  /** Where the handlers start that only a fault leads to. */
  faultHandlers?(core: Pick<Core, "read">): Promise<number[]>;
  explain(core: HaltedCore, program?: Program): Promise<Explanation>;
  /** The instructions that the one at an address makes conditional, and itself if there are any. */
  conditionalAt?(address: number, program: Program): number[];
  findReferences?: FindReferences;
  /** The addresses and other words that a function's code spells out. */
  constantsIn?(code: Range, program: Program): number[];
  semihosting?: Trap;
  /** Without them there are no tasks and no core dumps. */
  contexts?: Contexts;
}
