/** Looks at one board again and again while a plan runs, and says what is wrong with it. */
import { untilAborted } from "../abort.ts";
import type { Allowance } from "../actions/plan_state.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { Board } from "../board/board.ts";
import type { Device } from "../bench/bench.ts";
import { after, waitFor, wallClock } from "../clock.ts";
import { withDeadline } from "../deadline.ts";
import type { LookKind, Witness } from "../devices/witness.ts";
import { HiltError, messageOf } from "../errors.ts";
import type { HealthRecord } from "../record/health.ts";
import { Catch } from "./catch.ts";
import { isAmong, type Panic } from "./finding.ts";
import { Restarts } from "./restarts.ts";

declare module "../facts.ts" {
  interface Facts {
    /** The board whose health has failed the run. */
    unhealthy?: string;
    /** The RTOS task that ran when it restarted. */
    restarted_in_task?: string;
  }
}

const POLL_MS = 100;
/** A chip in deep sleep does not answer, and each try is a line in the debugger's log. */
const SILENT_POLL_MS = 1000;
/** A handler may recover, reboot or print its report, so a crash counts once it has lasted. */
const GRACE_MS = 500;
const RELOOK_MS = 25;
/** How long a look that is under way gets to end by itself. Aborting it ends the debugger. */
const PARTING_MS = 1000;
/** For clearing the catch of restarts, which may need a new debugger. */
const CLEAR_MS = 10_000;

const MAY_BE_MEANT: Partial<Record<Allowance, string>> = {
  fault: "Read the code at the place of the fault. If it is meant,",
  spin:
    "Read the code that the diagnosis names. If the firmware is meant to stay or to be at work there,",
};

export interface Watched {
  board: Device<"debugger">;
  control(): Board;
  witnesses(): Witness[];
  allows(allowance: Allowance): boolean;
  /** As "in step 3". What `isOld` was so before the present steps. */
  when(isOld?: boolean): string;
  /** Whether a core that stands still has stopped by itself, and not for a debugger's sake. */
  shouldRun(): boolean;
  /** Whether a crash from before the present steps may yet be excused. */
  mayExcuse(): boolean;
  /** Called after a look that found a reason to end the present step. */
  alarm(error: HiltError): void;
  signal: AbortSignal;
}

/** How the plan means the present boot to end, by its breakpoints or by the exit that it claims. */
interface Asked {
  fault?: boolean;
  panic?: boolean;
  /** These three are of the latest breakpoint alone. */
  standsInPanic?: boolean;
  standsInTrap?: boolean;
  standsInLoop?: boolean;
}

export class Watch implements AsyncDisposable {
  readonly restarts = new Restarts();
  /** Whether the present boot is the plan's concern. */
  isOn = false;
  /** From the latest look that was answered. */
  vitals: Vitals = {};
  /** From the latest look that was not a timed one. Those tell less, and come in between. */
  closeVitals: Vitals = {};
  asked: Asked = {};
  /** Since the last timed look. Such a board is not held in a fault, so the next look costs less. */
  hasMetClaim = false;
  /** The panics from before the present steps. Until a search has told, they may be anything. */
  old: Panic[] | "anything" = [];
  /** Whether a panic of the present boot may have been put up with. */
  #mayHoldPanic = false;
  /** `isOld` if the board was so before the plan, or before the present case. */
  #crash?: { what: string; since: number; when: string; isOld?: boolean };
  /** The first crash that the firmware has reported, unless that is allowed. */
  reported?: HiltError;
  /** When the present steps last saw a restart that they allow, as "in step 3". */
  #allowedRestart?: string;
  #lookedAt = 0;
  #silence?: string;
  #hasAnswered = false;
  readonly #gaps = new Set<string>();
  #isSuspected = false;
  #looking: Promise<unknown> = Promise.resolve();
  #cancel = (): void => {};
  #isDue = false;
  readonly #end = new AbortController();

  readonly #catch = new Catch(() => this.watched.control());
  /** From when to when a caught restart may have stalled the board. */
  #stall = { from: 0, to: 0 };
  /** The catch is cleared before the core is let go, so the stall outlasts it. */
  #isReleasing = false;

  constructor(private readonly watched: Watched) {}

  get record(): HealthRecord {
    const device = this.watched.board.name;
    const reason = [...this.#gaps].join(" ");
    if (this.#hasAnswered) {
      if (!reason) return { device, status: "checked" };
      return {
        device,
        status: "partly_checked",
        reason,
        ...this.#isSuspected && { suspected: true },
      };
    }
    return { device, status: "not_checked", reason: reason || "No step let its firmware run." };
  }

  /** The crash that has lasted, unless it is allowed. */
  get crash(): HiltError | undefined {
    if (this.reported) return this.reported;
    const crash = this.#unaskedCrash;
    if (!crash || this.#lookedAt - crash.since < GRACE_MS) return undefined;
    return this.failure("target_exception", `${crash.what} ${crash.when}`, "fault");
  }

  get hasOldCrash(): boolean {
    return this.old !== "anything" && this.old.length > 0 || !!this.#crash?.isOld;
  }

  isOld(found: Panic): boolean {
    return this.old === "anything" || isAmong(this.old, found);
  }

  get restart(): HiltError | undefined {
    const { complaint, task } = this.restarts;
    return complaint ? this.restartFailure(complaint, task) : undefined;
  }

  /** It is no failure, but may explain one. */
  get allowedRestart(): string | undefined {
    const { name } = this.watched.board;
    return this.#allowedRestart && `"${name}" restarted ${this.#allowedRestart}, which is allowed.`;
  }

  restartFailure(what: string, task: string | undefined): HiltError {
    const error = this.failure("unexpected_reset", what, "reset");
    return task === undefined ? error : error.with({ restarted_in_task: task });
  }

  failure(
    type: "target_exception" | "unexpected_reset",
    what: string,
    allowance: Allowance,
  ): HiltError {
    const { name } = this.watched.board;
    const next_step = MAY_BE_MEANT[allowance] &&
      `${MAY_BE_MEANT[allowance]} give a plan \`allow: [${allowance}]\`, ` +
        `or a command \`--allow ${allowance}\`.`;
    return new HiltError(type, `"${name}" ${what}.`, {
      unhealthy: name,
      ...next_step && { next_step },
    });
  }

  allows(allowance: Allowance): boolean {
    return this.watched.allows(allowance);
  }

  lacks(reason: string): void {
    this.#gaps.add(reason);
  }

  /** The board may have panicked, and nothing settles it. */
  suspects(reason: string): void {
    this.lacks(reason);
    this.#isSuspected = true;
  }

  async start(since: "boot" | "now"): Promise<void> {
    [this.isOn, this.vitals, this.#crash] = [true, {}, undefined];
    if (since === "boot") this.asked = {};
    [this.#lookedAt, this.old, this.reported] = [wallClock.now(), [], undefined];
    this.#mayHoldPanic = false;
    [this.closeVitals, this.#allowedRestart] = [{}, undefined];
    await this.#inTurn((signal) =>
      Promise.all(this.watched.witnesses().map((witness) => witness.begin(since, signal)))
    );
    if (since === "now") await this.look("often").then(() => this.forgive());
    this.#lookIn(POLL_MS);
  }

  stop(): void {
    this.isOn = false;
    this.#cancel();
  }

  /** Has the next restart halt the core, until a look has read which task ran. */
  async catchRestart(): Promise<void> {
    await this.#inTurn((signal) => this.#catch.set(signal));
  }

  /** It is not cut short with the plan. After a failure, the next call tries again. */
  async stopCatching(): Promise<void> {
    if (!this.#catch.isSet) return;
    await waitFor(this.#looking, PARTING_MS);
    await withDeadline(CLEAR_MS, "The catch", undefined, (signal) => this.#catch.clear(signal))
      .catch(() => {});
  }

  /** Gives a boot that was caught during a delay as much time as it may have lost. */
  async makeUpForStall(since: number): Promise<void> {
    if (this.#catch.isSet || this.#isReleasing) await this.look("often", !this.#crash);
    const { from, to } = this.#stall;
    if (to > since) await wallClock.wait(to - from, this.watched.signal);
  }

  /** The board has answered, so a later spin is another. */
  noteClaim(): void {
    this.hasMetClaim = true;
    if (this.old !== "anything") this.old = this.old.filter(({ kind }) => kind !== "spin");
  }

  /** What has happened so far is not held against the steps to come. */
  forgive(): void {
    this.restarts.forget();
    [this.old, this.reported, this.#allowedRestart] = ["anything", undefined, undefined];
    const when = this.watched.when(true);
    this.#crash &&= { ...this.#crash, since: wallClock.now(), when, isOld: true };
  }

  /** Narrows down when a restart came. No step waits for it, and quick steps share one look. */
  lookSoon(): void {
    if (!this.isOn || this.#isDue) return;
    this.#lookIn(RELOOK_MS);
    this.#isDue = true;
  }

  async look(kind: LookKind, isLively = false): Promise<void> {
    await this.#inTurn(async (signal) => {
      const [began, isCatching] = [wallClock.now(), this.#catch.isSet];
      const all = await Promise.all(
        this.watched.witnesses().map((it) => it.look(kind, signal, isLively)),
      );
      const answers = all.filter((vitals) => vitals !== undefined);
      if (answers.length === 0) return void (this.#silence = "Its debugger was not attached.");
      const vitals = merged(answers);
      if (vitals.restarts && isCatching) await this.#takeCaught(vitals, began, signal);
      else this.#take(vitals, began);
      if (kind !== "often") this.closeVitals = this.vitals;
    });
    this.restarts.review();
  }

  /**
   * Judges the present boot, which is at its end. It takes one look, unless that shows a crash that
   * may yet pass, or the firmware has lately restarted and this is the `last` word.
   */
  async judge(kind: "thorough" | "last", excusesOld: boolean): Promise<HiltError | undefined> {
    const { restarts } = this;
    const isUndecided = (): boolean =>
      this.#unaskedCrash
        ? !this.crash && !(excusesOld && this.#crash!.isOld)
        : kind === "last" && !restarts.isLoop && !this.vitals.isHalted &&
          this.#lookedAt < restarts.watchUntil;
    this.#cancel();
    // A board may crash just after its last claim.
    this.hasMetClaim = false;
    await this.look(kind);
    while (!this.#silence && isUndecided()) await this.relook();
    this.#lookIn(POLL_MS);
    if (this.#silence) this.lacks(`It could not be seen ${this.watched.when()}. ${this.#silence}`);
    await this.stopCatching();
    const isExcused = excusesOld && this.#crash?.isOld;
    return (isExcused ? undefined : this.crash) ?? this.restart;
  }

  /** What follows a doubted line may show it to be the old boot's, so a port must not miss it. */
  async hearOut(): Promise<void> {
    const left = this.restarts.watchUntil - wallClock.now();
    if (!this.restarts.hasDoubts || left <= 0) return;
    await wallClock.wait(left, this.watched.signal);
    this.restarts.review();
  }

  async relook(ms: number = RELOOK_MS): Promise<void> {
    if (ms > 0) await wallClock.wait(ms, this.watched.signal);
    await this.look("thorough");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    this.restarts[Symbol.dispose]();
    const cancel = after(PARTING_MS, () => this.#end.abort(new HiltError("timeout", "Given up.")));
    await this.#looking;
    cancel();
    await this.stopCatching();
    if (this.#catch.isSet) {
      this.lacks("It did not answer at the end, and may halt at its next reset.");
    }
  }

  get #unaskedCrash(): { what: string; since: number; when: string } | undefined {
    return this.asked.fault || this.watched.allows("fault") ? undefined : this.#crash;
  }

  /** The restart counts even if the rest fails. What else was seen is of no boot. */
  async #takeCaught(
    { restarts, reported }: Vitals,
    began: number,
    signal: AbortSignal,
  ): Promise<void> {
    let task: string | undefined;
    this.#isReleasing = true;
    try {
      task = await this.#catch.release(signal);
    } finally {
      this.#isReleasing = false;
      this.#stall = { from: this.#lookedAt, to: wallClock.now() };
      this.#take({ restarts, reported, isHalted: false }, began, task);
    }
  }

  #take(vitals: Vitals, began: number, task?: string): void {
    const { allows, when, shouldRun } = this.watched;
    if (vitals.restarts === undefined && !allows("reset") && this.#gaps.size === 0) {
      this.lacks("Restarts could not be seen for a part of the plan.");
    }
    for (let left = allows("reset") ? 0 : vitals.restarts ?? 0; left > 0; left--) {
      const restart = { after: this.#lookedAt, by: wallClock.now(), crash: this.#crash?.what };
      this.restarts.add({ ...restart, when: when(), task });
    }
    if (vitals.reported && !allows("fault")) {
      this.reported ??= this.failure("target_exception", `${vitals.reported} ${when()}`, "fault");
    }
    this.#mayHoldPanic ||= allows("fault") || !!this.asked.panic;
    if (vitals.restarts) this.#beginOwnBoot();
    const what = vitals.crash ??
      (vitals.isHalted && shouldRun() ? "stopped at a breakpoint instruction" : undefined);
    this.#crash = what ? { since: began, when: when(), ...this.#crash, what } : undefined;
    [this.vitals, this.#lookedAt, this.#hasAnswered] = [vitals, began, true];
  }

  /** The firmware has restarted by itself. */
  #beginOwnBoot(): void {
    const { allows, when, control } = this.watched;
    if (allows("reset")) this.#allowedRestart = when();
    // The new boot must not be blamed for what such a panic has left on the heap.
    if (allows("reset") || this.#mayHoldPanic) control().swept.forget();
    [this.#crash, this.asked, this.old] = [undefined, {}, []];
  }

  #lookIn(ms: number): void {
    this.#cancel();
    this.#isDue = false;
    if (!this.isOn) return;
    this.#cancel = after(ms, async () => {
      const isLively = this.hasMetClaim && !this.#crash;
      this.hasMetClaim = false;
      await this.look("often", isLively).catch(() => {});
      if (!this.isOn) return;
      // A plan that allows a reset may be waiting for a watchdog to end the fault.
      const mayPass = this.allows("reset") || this.#crash?.isOld && this.watched.mayExcuse();
      const crash = mayPass ? this.reported : this.crash;
      const error = crash ?? (this.restarts.isLoop ? this.restart : undefined);
      if (error) this.watched.alarm(error);
      this.#lookIn(this.#silence && !this.#catch.isSet ? SILENT_POLL_MS : POLL_MS);
    });
  }

  /** A board that does not answer is not thereby unhealthy: it may be asleep. */
  #inTurn(task: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
    const { board, signal } = this.watched;
    this.#looking = this.#looking.then(() => {
      this.#silence = undefined;
      const what = `A look at "${board.name}"`;
      return withDeadline(board.config.timeout_s * 1000, what, this.#end.signal, task);
    }).catch((error) => void (this.#silence = messageOf(error)));
    return untilAborted(this.#looking, signal);
  }
}

/** Witnesses of one board see the same restarts. */
function merged(all: Vitals[]): Vitals {
  const counts = all.flatMap(({ restarts }) => restarts ?? []);
  const known = all.map((it) => Object.entries(it).filter(([, value]) => value !== undefined));
  return {
    ...Object.fromEntries(known.flat()),
    ...counts.length > 0 && { restarts: Math.max(...counts) },
  };
}
