/** Whether a core that runs is worth a halt, by what can be seen without one. */
import type { Architecture, Core, CoreRegisters } from "../arch/arch.ts";
import { Memory, type ReadMemory, zeroFilled } from "../arch/memory.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { Program } from "../firmware/program.ts";
import { type BusyHandlers, busyHandlersOf, signsIn } from "../rtos/busy_handlers.ts";
import { hasMasked } from "../rtos/dead_ends.ts";
import { mayBeFatal } from "../rtos/fatal.ts";
import { freertos } from "../rtos/freertos.ts";
import { handlersOf } from "../rtos/handlers.ts";
import { LiveRam, PAGE_BYTES } from "../rtos/live_ram.ts";
import { mayPark } from "../rtos/parked.ts";
import { hasUnknownKernel, kernelOf } from "../rtos/tasks.ts";
import { isZephyrsEnd, isZephyrsIdle, zephyr } from "../rtos/zephyr.ts";
import { codeOnStacks } from "./stacks.ts";

/** A probe's time goes into the bytes, and a simulator's into the round trips. */
const [PROBE_BLOCK, SIMULATOR_BLOCK] = [512, 4096];

export interface Suspicion {
  /** In a loop in which its kernel means to end, which clears it of all else. */
  hasEnded?: boolean;
  /** In an interrupt's handler that has no way out, unless the PC is of another moment. */
  isStuck?: boolean;
  /** The vector of that handler says so, and no PC. */
  isUnhandled?: boolean;
  /** An interrupt waits. */
  isStarved?: boolean;
  /** A handler that has been preempted waits. */
  isNested?: boolean;
  /** In an empty loop, with interrupts masked. */
  isFrozen?: boolean;
  mayBeFrozen?: boolean;
  mayHideFault?: boolean;
  mayHavePanicked?: boolean;
  /** In a task that does not run, and that its kernel does not tell of. */
  mayHaveParked?: boolean;
  /** What could not be checked. */
  gap?: string;
}

export class Suspicions {
  readonly #busy: BusyHandlers;

  constructor(
    private readonly arch: Architecture,
    private readonly program: Program,
    private readonly read: ReadMemory,
  ) {
    this.#busy = busyHandlersOf(arch, program);
  }

  async of(vitals: Vitals): Promise<Suspicion> {
    const { program } = this;
    const { pc, handler, isNested, isHalted, registers } = vitals;
    // A probe samples no PC of a core that a debug session or a semihosting call has halted.
    if (isHalted && pc === undefined) {
      const mayGiveUp = handlersOf(program).length > 0 || this.#busy.mayExist ||
        !!kernelOf(program) || !!handler;
      return { mayHavePanicked: mayGiveUp };
    }
    const spins = (): boolean =>
      pc !== undefined && this.arch.contexts!.endlessLoopAt(pc, program) !== undefined;
    // An empty main loop is usual, and an interrupt may have ended between the two reads.
    const hangs = (): boolean => spins() && program.functionAt(pc!)?.name !== "main";
    if (handler && await this.#isInDefaultHandler()) return { isStuck: true, isUnhandled: true };
    if (handler && hangs()) return { isStuck: true };
    const isStarved = vitals.isStarved ||
      vitals.hasPending && await this.arch.keepsInterruptWaiting?.(this.#core);
    const showsMask = registers && hasMasked(registers, this.arch.contexts!, program);
    // Zephyr gives up inside a trap's handler, and on a stack of its own.
    const mayHavePanicked = pc !== undefined && mayBeFatal(program, pc) ||
      !!handler && kernelOf(program) === zephyr;
    if (spins() && !handler && isZephyrsEnd(pc!, program)) return { hasEnded: true };
    if (spins() && (isStarved || showsMask || this.#followsMask(pc!))) {
      return { isFrozen: true, mayHavePanicked };
    }
    const found = await this.#onStacks(vitals);
    return {
      gap: this.#gap(vitals),
      isStarved,
      isNested,
      mayBeFrozen: spins() && this.arch.contexts!.masksEarlier?.(pc!, program),
      ...found,
      ...mayHavePanicked && { mayHavePanicked },
    };
  }

  /** Under a kernel whose tasks cannot be listed, their stacks may be anywhere. It takes many reads. */
  async ofRam({ registers }: Vitals): Promise<Suspicion> {
    const { arch, program } = this;
    if (!mayPark(arch, program)) return {};
    const memory = new Memory(this.read, arch.isMemory, registers ? SIMULATOR_BLOCK : PAGE_BYTES);
    const ram = await LiveRam.read({ memory, program });
    return {
      mayHaveParked: signsIn(ram.words, arch, program).length > 0,
      ...ram.isPartial && { gap: missed("it uses more RAM than hilt searches for tasks") },
    };
  }

  /**
   * Under a tickless kernel, no interrupt need wait for such a task. FreeRTOS ticks while one runs,
   * bare firmware may poll so for ever, and a kernel sleeps so.
   */
  mayBeMaskedTask(vitals: Vitals): boolean {
    const [{ pc, isHalted, isAsleep }, { program }] = [vitals, this];
    return (kernelOf(program) === zephyr || hasUnknownKernel(program)) && !isHalted && !isAsleep &&
      !this.mayIdleInHandler(vitals) && !(pc !== undefined && this.#idlesAt(pc));
  }

  mayIdleInHandler({ handler }: Vitals): boolean {
    const { arch, program } = this;
    return !!handler && handler === arch.contexts!.idleHandler && hasUnknownKernel(program);
  }

  isMasked(registers: CoreRegisters): boolean {
    return this.arch.contexts!.isMasked(registers) && !this.#idlesAt(registers.pc);
  }

  isMaskedTask(registers: CoreRegisters): boolean {
    return this.arch.contexts!.isMaskedTask(registers, this.program);
  }

  /** On a busy host, each look at a simulator may find a tick that the core is about to take. */
  async takesInterrupts(registers: CoreRegisters | undefined): Promise<boolean> {
    const [contexts, { program, read }] = [this.arch.contexts!, this];
    return !!registers && !!(contexts.takesInterrupts?.(registers) ||
      hasUnknownKernel(program) && await contexts.idlesInSwitch?.({ registers, read }, program));
  }

  #idlesAt(pc: number): boolean {
    const { arch, program } = this;
    return arch.contexts!.followsSleep(pc, program) ||
      kernelOf(program) === zephyr && isZephyrsIdle(pc, program);
  }

  /** A tickless kernel may have no tick due, and a core that runs does not show its mask. */
  #followsMask(pc: number): boolean {
    const [contexts, { program }] = [this.arch.contexts!, this];
    const loop = contexts.endlessLoopAt(pc, program)!;
    return contexts.followsMask(loop, program) && !contexts.callBefore(loop, program);
  }

  async #isInDefaultHandler(): Promise<boolean> {
    const { defaults } = this.#busy;
    return defaults.length > 0 &&
      defaults.includes(await this.arch.activeHandler?.(this.#core) ?? NaN);
  }

  get #core(): Pick<Core, "read"> {
    return zeroFilled(this.read);
  }

  async #onStacks(vitals: Vitals): Promise<Suspicion> {
    const { pc, registers, isAfterTrap } = vitals;
    const [{ arch, program }, busy] = [this, this.#busy];
    if (!busy.mayExist && !isAfterTrap) return {};
    const memory = new Memory(this.read, arch.isMemory, registers ? SIMULATOR_BLOCK : PROBE_BLOCK);
    const scene = { contexts: arch.contexts!, memory, program };
    const kernel = kernelOf(program);
    const { stacks = [], isPartial, trapped, mayHaveTrapped } =
      (busy.mayExist || kernel === freertos) && await kernel?.glance(scene) || {};
    const words = await codeOnStacks(vitals, stacks, scene);
    const isSigned = (): boolean =>
      words.some((word) => busy.isSign(word)) ||
      pc !== undefined && (busy.isSign(pc) || !registers && busy.mayHideBehind(pc));
    return {
      mayHavePanicked: busy.mayExist && isSigned(),
      mayHideFault: !!trapped ||
        isAfterTrap && registers && arch.mayHideFault?.(registers, words, program),
      ...isPartial && { gap: missed("not all of its tasks could be read") },
      ...mayHaveTrapped &&
        { gap: "A trap handler has deleted its task, in this boot or in an earlier one." },
    };
  }

  #gap({ pc, registers }: Vitals): string | undefined {
    const { arch, program } = this;
    if (pc === undefined && handlersOf(program).length > 0) {
      return missed("its core does not show where it runs");
    }
    if (!this.#busy.mayExist) return undefined;
    if (!program.elf.sections.some(({ name }) => name === ".debug_info")) {
      return missed("it was built without -g, which alone names a handler that is inlined");
    }
    if (!registers && !arch.contexts!.firstStack?.(program)) {
      return missed("its image does not tell where the stack is");
    }
  }
}

export function missed(why: string): string {
  return `A panic may have been missed, since ${why}.`;
}
