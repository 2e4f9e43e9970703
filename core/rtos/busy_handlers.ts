/** Handlers that may hold the firmware while its core is elsewhere: in a delay, or in another task. */
import type { Architecture, Contexts } from "../arch/arch.ts";
import type { ElfSymbol } from "../firmware/elf_symbols.ts";
import type { Program } from "../firmware/program.ts";
import type { Reference } from "../firmware/stages.ts";
import {
  defaultHandlersOf,
  handlersOf,
  jumpsOf,
  liesInHandler,
  mayReturn,
  plainName,
} from "./handlers.ts";
import { kernelOf } from "./tasks.ts";
import { zephyr } from "./zephyr.ts";

/** Applications define these beside their callers, so the linker may have dropped every copy. */
const INLINED = ["Error_Handler", "vAssertCalled", "assert_failed", "vApplicationMallocFailedHook"];
/** Each task's stack starts with its address, and it masks interrupts. */
const TASK_EXIT = "prvTaskExitError";
/** On Zephyr these end in a trap's handler, which no thread preempts. */
const TRAPS = /^(arch_system_halt|abort|assert_post_action|z_.*|__.*)$/;
const ZEPHYR_HOOK = "k_sys_fatal_error_handler";

const found = new WeakMap<Program, BusyHandlers>();

export function busyHandlersOf(arch: Architecture, program: Program): BusyHandlers {
  if (!found.has(program)) found.set(program, new BusyHandlers(arch, program));
  return found.get(program)!;
}

/** Where RAM has words that point into a handler. They are only a hint. */
export function signsIn(
  words: Map<number, number>,
  arch: Architecture,
  program: Program,
): number[] {
  const busy = busyHandlersOf(arch, program);
  const signs = new Set(
    new Set(words.values()).values()
      .filter((word) => program.codeAt(word - word % 2 - 2, 2) && busy.isSign(word)),
  );
  return words.keys().filter((at) => signs.has(words.get(at)!)).toArray();
}

export class BusyHandlers {
  readonly #contexts: Contexts;
  readonly #functions: ElfSymbol[];
  readonly #mayBeInlined: boolean;
  /** Those that end by jumping to code that may return, and so may leave no frame that tells of them. */
  readonly #frameless: ElfSymbol[];
  #references?: Map<number, Reference[]>;

  constructor(private readonly arch: Architecture, private readonly program: Program) {
    this.#contexts = arch.contexts!;
    const all = handlersOf(program);
    const busy = all.filter((it) => this.#isBusy(it));
    const sequels = busy.flatMap((it) => jumpsOf(it, program));
    this.#functions = [...busy, ...sequels.filter((it) => !mayReturn(it, program))];
    this.#frameless = busy.filter((it) =>
      jumpsOf(it, program).some((to) => mayReturn(to, program))
    );
    const names = all.map(plainName);
    this.#mayBeInlined = busy.some((it) => !/^(__|abort$)/.test(it.name)) ||
      INLINED.some((name) => !names.includes(name) && program.mentions(name));
  }

  /** Most firmware has none, and then its stacks need not be read. */
  get mayExist(): boolean {
    return this.#functions.length > 0 || this.#mayBeInlined;
  }

  /** Those for interrupts that have no handler. The vector of the active one is their only sign. */
  get defaults(): number[] {
    const { program } = this;
    return defaultHandlersOf(program)
      .filter((it) => this.#calls(it) && !mayReturn(it, program))
      .map(({ address }) => address);
  }

  /** Whether a PC, or a word from a stack, lies in one or follows a call of one. */
  isSign(word: number): boolean {
    const { program } = this;
    const address = word - word % 2;
    const call = this.#contexts.callBefore(address, program);
    const starting = program.functionAt(address);
    const isStart = starting?.address === address;
    if (isStart && plainName(starting) === TASK_EXIT) return false;
    if (this.#functions.some((it) => it.address === call?.target)) return true;
    if (call?.target !== undefined && this.#jumpsToFrameless(call.target)) return true;
    // A pointer to a Thumb function is odd, and a saved PC is even.
    if (isStart && word % 2) return false;
    return this.#liesInOne(address, !!call && !isStart);
  }

  /**
   * Whether one may have called the code at `pc`, and have left no sign but in the link register.
   * That takes a handler that was inlined or jumped to, and a callee that calls nothing.
   */
  mayHideBehind(pc: number): boolean {
    const leaf = this.program.functionAt(pc);
    if (!leaf || this.#calls(leaf)) return false;
    const entries = new Set([leaf.address]);
    for (const entry of entries) {
      for (const { at, isBranch, isCall } of this.#referencesTo(entry)) {
        const caller = isBranch ? this.program.functionAt(at) : undefined;
        if (caller && !isCall) entries.add(caller.address);
        else if (caller && this.#liesInOne(at) && !this.#leavesSign(caller, at)) return true;
      }
    }
    return false;
  }

  /** Whether any code calls a function by its name, as none does a task's own. */
  isCalled({ address }: ElfSymbol): boolean {
    return this.#referencesTo(address).some(({ isCall }) => isCall);
  }

  #jumpsToFrameless(address: number): boolean {
    const called = this.#frameless.length > 0 && this.program.functionAt(address);
    return !!called && jumpsOf(called, this.program).some((it) => this.#frameless.includes(it));
  }

  #leavesSign(caller: ElfSymbol, at: number): boolean {
    const ways = this.#referencesTo(caller.address);
    return this.#functions.includes(caller) && ways.length > 0 &&
      ways.every(({ isCall }) => isCall) && !!this.program.frameRulesAt(at)?.registers.size;
  }

  #liesInOne(address: number, isReturn: boolean = false): boolean {
    const { program } = this;
    const at = address - (isReturn ? 2 : 0);
    if (this.#functions.some((it) => it.address <= at && at < it.address + it.size)) return true;
    // This spares the debug information for all but a main loop.
    return this.#mayBeInlined && !this.#contexts.mayReturn({ address, isReturn }, program) &&
      liesInHandler(at, program);
  }

  /** One that masks interrupts and spins shows in every sample of the PC. */
  #isBusy(handler: ElfSymbol): boolean {
    const { program } = this;
    const [name, kernel] = [plainName(handler), kernelOf(program)];
    // Only a RISC-V core can switch threads inside a trap's handler.
    const isTrap = TRAPS.test(name) ||
      name === ZEPHYR_HOOK && (handler.isWeak || !this.arch.mayHideFault);
    if (name === TASK_EXIT || kernel === zephyr && isTrap) return false;
    if (this.#calls(handler) || jumpsOf(handler, program).length > 0) return true;
    const has = (test: (at: number) => boolean): boolean => placesIn(handler).some(test);
    // One that works in place would show in the PC too, but a copy that was inlined has another name.
    const isQuiet = has((at) => this.#contexts.followsMask(at, program)) &&
      has((at) => this.#contexts.endlessLoopAt(at - 2, program) !== undefined);
    return !isQuiet && !mayReturn(handler, program);
  }

  #calls(symbol: ElfSymbol): boolean {
    return placesIn(symbol).some((at) => this.#contexts.callBefore(at, this.program));
  }

  #referencesTo(address: number): Reference[] {
    const { arch, program } = this;
    this.#references ??= Map.groupBy(
      program.elf.sections.filter(({ executable }) => executable)
        .flatMap((it) => arch.findReferences?.(it.address, it.address + it.size, program) ?? []),
      ({ target }) => target,
    );
    return this.#references.get(address) ?? [];
  }
}

/** The address after each halfword. */
function placesIn({ address, size }: ElfSymbol): number[] {
  return Array.from({ length: size >> 1 }, (_, index) => address + 2 * index + 2);
}
