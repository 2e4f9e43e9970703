/** Firmware that has given up, in an assert or a panic, is in no fault handler, and may keep busy. */
import { diagnoseSuspect } from "../actions/debug/diagnose.ts";
import { type Condition, type Diagnosis, diagnosisSchema } from "../arch/diagnosis.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { wallClock } from "../clock.ts";
import { type Facts, messageOf } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { blameFor, type Result } from "../result.ts";
import type { Panic } from "./finding.ts";
import { Masks } from "./masks.ts";
import { haltFor, haltsByItself, readerOf, staysSo } from "./reach.ts";
import { missed, type Suspicion, Suspicions } from "./suspicion.ts";
import type { Watch } from "./watch.ts";

/** Between looks. A sound board's timer waits too, though seldom twice, so the first is no pause. */
const PAUSES_MS = [0, 10, 65];
/** Without a diagnosis, a busy interrupt and an idle loop must not pass for a stuck handler by chance. */
const STUCK_PAUSES_MS = [1, 2, 3, 5, 7, 11, 13, 17];
/** A look at a handler may take the PC of another that has preempted it, and so show nothing. */
const HANDLER_PAUSES_MS = [0, 0, 1, 2, 3, 5, 7];
/** An interrupt's storm may show a sign at only every other look, and must not be missed by chance. */
const STORM_PAUSES_MS = Array<number[]>(5).fill(HANDLER_PAUSES_MS).flat();
/** Between looks at a core that is held, and after it is let go, when its work may yet end badly. */
const [HELD_PAUSE_MS, AFTERMATH_MS] = [3, 50];

const WORDS: Partial<Record<Condition, string>> = {
  assert: "failed an assert",
  panic: "panicked",
  stack_overflow: "overflowed a stack",
};
/** A handler whose name hilt does not know looks so, but so does sound work, until it ends. */
const HOLDS: (Condition | undefined)[] = ["masked_spin", "stuck_handler", "interrupt_storm"];

const TRAPPED: Panic = { kind: "trap", what: "is in its trap handler" };
const FROZEN: Panic = { kind: "spin", what: "spins for ever with interrupts masked" };
const HELD: Panic = { kind: "spin", what: "keeps other code from running" };

/** A loop with no way out, in a handler or else with interrupts masked. */
function stuckIn(handler?: string): Panic {
  if (!handler) return FROZEN;
  return { kind: "loop", what: `loops for ever in its ${handler} handler`, places: [handler] };
}

/** One search. The core is halted for a diagnosis only if it stays under suspicion. */
export class PanicSearch {
  /** Why the board may have panicked, if it can neither pass nor be blamed. */
  doubt?: Pick<Result, "summary" | "next_step">;
  /** Unset without an ELF file that has symbols. */
  readonly #suspicions?: Suspicions;
  readonly #masks: Masks;
  #seen: Suspicion = {};
  /** A panic from before the present steps, behind which the search goes on. */
  #old?: Panic;

  /** `debugged` is the image of a debug session, which has halted the core already. */
  constructor(
    private readonly turn: Turn,
    private readonly board: Device<"debugger">,
    private readonly watch: Watch,
    private readonly debugged?: Image,
  ) {
    this.#suspicions = suspicionsOf(turn, board, debugged ?? turn.gate.board(board).lastImage);
    this.#masks = new Masks(turn, board, watch, this.#suspicions);
  }

  /** A core that is held has `patienceMs` to get free. */
  async run(patienceMs: number): Promise<Panic[]> {
    const found = await this.#search(patienceMs);
    return [this.#old, found].filter((it) => it !== undefined);
  }

  async #search(patienceMs: number): Promise<Panic | undefined> {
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
      const places = await this.#staysHeld(until);
      if (places) {
        // Slow work may have ended in a panic without letting go.
        const { isFrozen, mayHavePanicked } = this.#seen;
        const end = (isFrozen || mayHavePanicked) && await this.#find() || HELD;
        return end === HELD ? { ...HELD, places } : end;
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
    const result = await haltFor(diagnoseSuspect, this.turn, this.board);
    return result.ok
      ? await this.#judge(diagnosisSchema.parse(result), result)
      : await this.#judgeUndiagnosed(result);
  }

  async #judge(
    diagnosis: Diagnosis,
    { core_registers: registers, panic_places: places, core_hold: hold }: Facts,
  ): Promise<Panic | undefined> {
    const { condition, state, endless, handler, backtrace_cut, summary } = diagnosis;
    const [{ watch, debugged }, seen] = [this, this.#seen];
    const [what, isHeld] = [condition && WORDS[condition], HOLDS.includes(condition)];
    this.doubt = doubtOf(diagnosis);
    if (what) return this.#unlessOld({ kind: "fatal", what, places }, hold);
    if (seen.mayHideFault && state === "faulted") return TRAPPED;
    if (endless) return stuckIn(handler);
    if (seen.isUnhandled && (isHeld || state === "halted")) return this.#endlessLoop;
    if (seen.mayHavePanicked && backtrace_cut) {
      watch.suspects(
        "It may have panicked, but its backtrace ends early, in assembly or in code without -g.",
      );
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

  #unlessOld(
    fatal: Panic,
    { condition, endless, handler }: Facts["core_hold"] = {},
  ): Panic | undefined {
    if (!this.watch.isOld(fatal)) return fatal;
    this.#old = fatal;
    if (endless) return stuckIn(handler);
    return HOLDS.includes(condition) && !this.debugged ? HELD : undefined;
  }

  async #judgeUndiagnosed(failed: Result): Promise<Panic | undefined> {
    for (const ms of this.#endlessLoop ? STUCK_PAUSES_MS : []) {
      await this.watch.relook(ms);
      if (!await this.#showsSign()) return undefined;
      if (!this.#endlessLoop) break;
    }
    if (this.#endlessLoop) return this.#endlessLoop;
    const { summary, next_step } = failed;
    if (blameFor(failed) === "bench") {
      this.doubt = { summary: `Its diagnosis failed. ${summary}`, next_step };
    } else this.watch.suspects(`It may have panicked, but was not diagnosed. ${summary}`);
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

  /** Resolves to the places at which it was seen, unless it got free. */
  async #staysHeld(until: number): Promise<string[] | undefined> {
    const [{ watch }, places] = [this, new Set<string>()];
    do {
      await watch.relook(HELD_PAUSE_MS);
      await this.#showsSign();
      const { isHalted, crash, pc } = watch.closeVitals;
      if (crash || isHalted || !await this.#masks.holdsOthersBack(this.#seen)) return undefined;
      places.add(String(pc));
    } while (wallClock.now() < until);
    return [...places];
  }

  async #staysSuspect(): Promise<boolean> {
    return await staysSo(this.watch, PAUSES_MS, () => this.#isSuspect()) && await this.#isSuspect();
  }

  /** A task that does keeps the others from running, as if their timer's interrupt waited. */
  async #staysMasked(): Promise<boolean> {
    if (this.#seen.hasEnded || !await this.#masks.staysMasked()) return false;
    await this.#showsSign();
    return this.#seen.isStarved = !this.#seen.hasEnded;
  }

  async #mayHaveParked(): Promise<boolean> {
    return !!(await this.#ask((it, vitals) => it.ofRam(vitals))).mayHaveParked;
  }

  async #isSuspect(): Promise<boolean> {
    const { watch } = this;
    const mayIdle = this.#suspicions?.mayIdleInHandler(watch.closeVitals);
    for (const ms of mayIdle ? HANDLER_PAUSES_MS : STORM_PAUSES_MS) {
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

function doubtOf({ undated_panic, panic_suspected }: Diagnosis): PanicSearch["doubt"] {
  const either = "but the task's stack does not tell whether in this boot or an earlier one.";
  if (undated_panic) return { summary: `${undated_panic}, ${either}` };
  if (!panic_suspected) return undefined;
  return {
    summary:
      "A stack leads into a panic's handler, and no backtrace tells whether it has returned.",
    next_step: "Build the firmware and its kernel with -g, and have the handler never return. " +
      "If a panic is meant, give a plan `allow: [fault]`, or a command `--allow fault`.",
  };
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
