/** Firmware that has given up, in an assert or a panic, is in no fault handler, and may keep busy. */
import type { AnyAction } from "../actions/action.ts";
import { diagnoseSuspect } from "../actions/debug/diagnose.ts";
import { unlessUnreadable } from "../actions/debug/inspect.ts";
import { sampleRegisters } from "../actions/debug/sample_registers.ts";
import type { CoreRegisters } from "../arch/arch.ts";
import { type Condition, type Diagnosis, diagnosisSchema } from "../arch/diagnosis.ts";
import type { ReadMemory } from "../arch/memory.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { semihostPortsOf } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import { withDeadline } from "../deadline.ts";
import { messageOf } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import type { Result } from "../result.ts";
import { missed, type Suspicion, Suspicions } from "./suspicion.ts";
import type { Watch } from "./watch.ts";

/** Between looks. A sound board's timer waits too, though seldom twice, so the first is no pause. */
const PAUSES_MS = [0, 10, 65];
/** Without a diagnosis, a busy interrupt and an idle loop must not pass for a stuck handler by chance. */
const STUCK_PAUSES_MS = [1, 2, 3, 5, 7, 11, 13, 17];
/** A look at a handler may take the PC of another that has preempted it, and so show nothing. */
const HANDLER_PAUSES_MS = [0, 0, 1, 2, 3, 5, 7];
/** Firmware that sleeps or idles for most of the time is seldom at work at each of these looks. */
const AWAKE_PAUSES_MS = [1, 3, 7, 0];
/** A busy task is often seen in a critical section, but seldom at each of these looks. */
const MASKED_PAUSES_MS = [0, 0, 0, 0, 0, 0, ...STUCK_PAUSES_MS];
/** Between looks at a core that is held, and after it is let go, when its work may yet end badly. */
const [HELD_PAUSE_MS, AFTERMATH_MS] = [3, 50];

const WORDS: Partial<Record<Condition, string>> = {
  assert: "failed an assert",
  panic: "panicked",
  stack_overflow: "overflowed a stack",
};
/** A handler whose name hilt does not know looks so, but so does sound work, until it ends. */
const HOLDS: (Condition | undefined)[] = ["masked_spin", "stuck_handler", "interrupt_storm"];

export interface Panic {
  /**
   * It has called for a halt, has trapped, is in a handler's empty loop, or keeps other code from
   * running in a way that may be meant.
   */
  kind: "fatal" | "trap" | "loop" | "spin";
  /** Completes "The board ...". */
  what: string;
}

const TRAPPED: Panic = { kind: "trap", what: "is in its trap handler" };
const FROZEN: Panic = { kind: "spin", what: "spins for ever with interrupts masked" };
const HELD: Panic = { kind: "spin", what: "keeps other code from running" };

function stuckIn(handler: string): Panic {
  return { kind: "loop", what: `loops for ever in its ${handler} handler` };
}

/** Semihosting halts the core for each call, and for good at `exit`. */
export function haltsByItself({ gate }: Turn, { name }: Device): boolean {
  return semihostPortsOf(gate.bench, name).length > 0;
}

/** One search. The core is halted for a diagnosis only if it stays under suspicion. */
export class PanicSearch {
  /** Unset without an ELF file that has symbols. */
  readonly #suspicions?: Suspicions;
  #seen: Suspicion = {};
  /** Not each sample shows that: a simulator gives the mode and the stack of different moments. */
  #sawMaskedTask = false;

  /** `debugged` is the image of a debug session, which has halted the core already. */
  constructor(
    private readonly turn: Turn,
    private readonly board: Device<"debugger">,
    private readonly watch: Watch,
    private readonly debugged?: Image,
  ) {
    this.#suspicions = suspicionsOf(turn, board, debugged ?? turn.gate.board(board).lastImage);
  }

  /** A core that is held has `patienceMs` to get free. */
  async run(patienceMs: number): Promise<Panic | undefined> {
    const { watch } = this;
    // Only a probe that reads the core tells whether it is halted. A console tells of panics itself.
    if (watch.closeVitals.isHalted === undefined) return undefined;
    let until: number | undefined;
    while (!watch.vitals.crash) {
      const found = await this.#find();
      if (found?.kind === "spin" && watch.allows("spin")) break;
      if (found !== HELD) return found;
      // It has been free in between.
      if (until !== undefined && wallClock.now() >= until) break;
      until ??= wallClock.now() + patienceMs;
      if (await this.#staysHeld(until)) {
        // Slow work may have ended in a panic without letting go.
        const { isFrozen, mayHavePanicked } = this.#seen;
        return (isFrozen || mayHavePanicked) && await this.#find() || HELD;
      }
      await watch.relook(AFTERMATH_MS);
    }
  }

  async #find(): Promise<Panic | undefined> {
    if (this.debugged) await this.#isSuspect();
    else if (
      !await this.#staysSuspect() && !await this.#staysMasked() && !await this.#mayHaveParked()
    ) {
      return undefined;
    }
    const result = await this.#halt(diagnoseSuspect);
    return result.ok
      ? await this.#judge(diagnosisSchema.parse(result), result.core_registers)
      : await this.#judgeUndiagnosed(result.summary);
  }

  async #halt(action: AnyAction): Promise<Pick<Result, "ok" | "summary" | "core_registers">> {
    const { turn, board } = this;
    return turn.gate.bench.file.debug.diagnose
      ? await performBeside(turn, action, board, {})
      : { ok: false, summary: "`debug.diagnose` is off." };
  }

  async #judge(diagnosis: Diagnosis, registers?: CoreRegisters): Promise<Panic | undefined> {
    const { condition, state, endless, handler, backtrace_cut, panic_suspected, summary } =
      diagnosis;
    const [{ watch, debugged }, seen] = [this, this.#seen];
    const [what, isHeld] = [condition && WORDS[condition], HOLDS.includes(condition)];
    if (what) return { kind: "fatal", what };
    if (seen.mayHideFault && state === "faulted") return TRAPPED;
    if (endless) return handler ? stuckIn(handler) : FROZEN;
    if (seen.isUnhandled && (isHeld || state === "halted")) return this.#endlessLoop;
    if (seen.mayHavePanicked && backtrace_cut) {
      watch.suspects("It may have panicked, but its backtrace ends early. Build all code with -g.");
    }
    if (panic_suspected) {
      watch.suspects("A task may have panicked, in this boot or in an earlier one.");
    }
    if (debugged) {
      if (isHeld && !watch.allows("spin")) watch.suspects(`It may have panicked. ${summary}.`);
      return undefined;
    }
    if (isHeld || this.#isStarved && !await this.#suspicions?.takesInterrupts(registers)) {
      return HELD;
    }
    if (state === "faulted" || state === "locked_up") await watch.relook(0);
  }

  async #judgeUndiagnosed(why: string): Promise<Panic | undefined> {
    for (const ms of this.#endlessLoop ? STUCK_PAUSES_MS : []) {
      await this.watch.relook(ms);
      if (!await this.#showsSign()) return undefined;
      if (!this.#endlessLoop) break;
    }
    if (this.#endlessLoop) return this.#endlessLoop;
    this.watch.suspects(`It may have panicked, but was not diagnosed. ${why}`);
    return this.#isStarved ? HELD : undefined;
  }

  /** What the latest look shows by itself. */
  get #endlessLoop(): Panic | undefined {
    const { isStuck, isFrozen, mayHavePanicked } = this.#seen;
    if (isStuck) return stuckIn(this.watch.closeVitals.handler!);
    return isFrozen ? { ...FROZEN, kind: mayHavePanicked ? "loop" : "spin" } : undefined;
  }

  /** A core that is halted keeps its interrupts waiting too. */
  get #isStarved(): boolean {
    return !!this.#seen.isStarved && !this.watch.closeVitals.isHalted;
  }

  #sample(): Promise<CoreRegisters | undefined> {
    const { turn, board } = this;
    const { witness } = turn.gate.board(board).probe;
    return forLook(turn, board, async (signal) => await witness?.sampleRegisters?.(signal));
  }

  async #sampleHalted(): Promise<CoreRegisters | undefined> {
    const { ok, summary, core_registers } = await this.#halt(sampleRegisters);
    if (!ok) this.watch.lacks(`A busy task may keep interrupts masked. ${summary}`);
    return core_registers;
  }

  get #mayBeMaskedTask(): boolean {
    return !this.#seen.hasEnded && !!this.#suspicions?.mayBeMaskedTask(this.watch.closeVitals);
  }

  async #isMasked(): Promise<boolean> {
    const registers = this.#mayBeMaskedTask && (await this.#sample() ?? await this.#sampleHalted());
    if (!registers) return false;
    this.#sawMaskedTask ||= this.#suspicions!.isMaskedTask(registers);
    return this.#suspicions!.isMasked(registers);
  }

  async #holdsOthersBack(): Promise<boolean> {
    const { closeVitals } = this.watch;
    const mayIdle = this.#suspicions?.mayIdleInHandler(closeVitals);
    if (closeVitals.handler && !mayIdle) return true;
    if (!this.#seen.isStarved) return await this.#isMasked();
    const registers = await this.#sample() ?? (mayIdle ? await this.#sampleHalted() : undefined);
    return !await this.#suspicions?.takesInterrupts(registers);
  }

  async #staysHeld(until: number): Promise<boolean> {
    const { watch } = this;
    do {
      await watch.relook(HELD_PAUSE_MS);
      await this.#showsSign();
      const { isHalted, crash } = watch.closeVitals;
      if (crash || isHalted || !await this.#holdsOthersBack()) return false;
    } while (wallClock.now() < until);
    return true;
  }

  async #staysSuspect(): Promise<boolean> {
    return await this.#staysSo(PAUSES_MS, () => this.#isSuspect()) && await this.#isSuspect();
  }

  /** A task that does keeps the others from running, as if their timer's interrupt waited. */
  async #staysMasked(): Promise<boolean> {
    // Only a simulator shows the mask without a halt.
    const isAtWork = this.#mayBeMaskedTask && (this.watch.closeVitals.registers ||
      await this.#staysSo(AWAKE_PAUSES_MS, () => this.#mayBeMaskedTask));
    const isMasked = isAtWork && await this.#staysSo(MASKED_PAUSES_MS, () => this.#isMasked());
    if (!isMasked || !this.#sawMaskedTask) return false;
    await this.#showsSign();
    return this.#seen.isStarved = !this.#seen.hasEnded;
  }

  async #staysSo(pauses: number[], isSo: () => boolean | Promise<boolean>): Promise<boolean> {
    for (const ms of pauses) {
      if (!await isSo()) return false;
      await this.watch.relook(ms);
    }
    return true;
  }

  async #mayHaveParked(): Promise<boolean> {
    return !!(await this.#ask((it, vitals) => it.ofRam(vitals))).mayHaveParked;
  }

  async #isSuspect(): Promise<boolean> {
    const { watch } = this;
    for (const ms of HANDLER_PAUSES_MS) {
      if (await this.#showsSign()) return true;
      if (!watch.closeVitals.handler || watch.closeVitals.isHalted) return false;
      await watch.relook(ms);
    }
    return await this.#showsSign();
  }

  async #showsSign(): Promise<boolean> {
    const { isStarved, mayBeFaulted } = this.watch.closeVitals;
    const seen = await this.#ask((it, vitals) => it.of(vitals));
    if (seen.hasEnded) return (this.#seen = seen, false);
    seen.isStarved ||= isStarved;
    seen.mayHideFault ||= mayBeFaulted;
    this.#seen = seen;
    return Object.values(seen).some(Boolean);
  }

  /** Notes what could not be checked, and gives the rest. */
  async #ask(question: (it: Suspicions, vitals: Vitals) => Promise<Suspicion>): Promise<Suspicion> {
    const { turn, board, watch } = this;
    // A semihosting call may halt the core between two reads of one look.
    const vitals = { ...watch.closeVitals, ...haltsByItself(turn, board) && { isHalted: true } };
    const { gap, ...seen }: Suspicion = !this.#suspicions
      ? { gap: missed("hilt has flashed no ELF file with symbols") }
      : await question(this.#suspicions, vitals).catch((error) => {
        turn.signal.throwIfAborted();
        return { gap: `Its stacks could not be read. ${messageOf(error)}` };
      });
    if (gap) watch.lacks(gap);
    return seen;
  }
}

function suspicionsOf(
  turn: Turn,
  board: Device<"debugger">,
  image: Image | undefined,
): Suspicions | undefined {
  const program = image?.format === "elf" ? programOf(image) : undefined;
  const arch = program && architectureOf(program.elf);
  if (!arch?.contexts || !program?.symbols.length) return undefined;
  return new Suspicions(arch, program, readerOf(turn, board));
}

export function readerOf(turn: Turn, board: Device<"debugger">): ReadMemory {
  const { probe } = turn.gate.board(board);
  return (address, size) =>
    forLook(turn, board, (signal) => unlessUnreadable(probe.readMemory!(address, size, signal)));
}

function forLook<T>(
  { signal }: Turn,
  { name, config }: Device<"debugger">,
  task: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withDeadline(config.timeout_s * 1000, `A look at "${name}"`, signal, task);
}
