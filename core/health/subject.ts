/** One board of a plan: whose firmware it runs, who can see it, and the verdict on a boot. */
import { DEBUG_SESSION } from "../actions/debug/session.ts";
import type { Device } from "../bench/bench.ts";
import type { Witness } from "../devices/witness.ts";
import type { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import type { Request } from "../gate/preflight.ts";
import { portsAmong, type PortSession } from "../port/session.ts";
import type { Result } from "../result.ts";
import { findUnasked } from "./doubts.ts";
import { isAmong } from "./finding.ts";
import { awaitLog } from "./held_log.ts";
import { haltsByItself, readerOf } from "./reach.ts";
import { PanicJudge } from "./panic_judge.ts";
import { momentOf } from "./restarts.ts";
import { Watch, type Watched } from "./watch.ts";

/** The steps that get one verdict. */
export interface Steps extends Pick<Watched, "allows" | "when" | "alarm"> {
  /** Whether a restart in them may be caught, to learn which task ran. */
  mayCatch(): boolean;
}

/** A plan's own steps, and a command, count as a case. */
export type Part = "setup" | "case" | "teardown";

/** What the steps that begin have in store for one board. */
interface Outlook {
  flashes: boolean;
  /** A step may flash it, reset it or switch its power before the next verdict. */
  mayRestart: boolean;
  part: Part;
}

export class Subject {
  readonly watch: Watch;
  readonly panics: PanicJudge;
  /** Until then, it runs somebody else's firmware. */
  awaitsFlash = false;
  isOff = false;
  /** Whether hilt has let its core go, and has not stopped it since. */
  runs = false;
  /** Whether the present steps have yet to set, or to clear, its catch of restarts. */
  awaitsCatch = false;
  #part: Part = "case";
  /** Whether trouble from before the present steps may be excused. */
  #mayExcuse = false;
  /** Set from a failure to the end of the teardown that follows it. */
  #failure?: { mayRestart: boolean; isStirred?: boolean };
  #hasFlashed = false;
  /** Whether the latest search of the present boot has found no panic. */
  #wasWell = false;
  /** Set if its log has held back text that `fail_on` might have forbidden. */
  #stuckLog?: HiltError;

  /** It `usesProbe` if a step drives its debugger, or a device that the debugger carries. */
  constructor(
    private readonly turn: Turn,
    readonly board: Device<"debugger">,
    private readonly usesProbe: boolean,
    private readonly steps: Steps,
  ) {
    const mayHalt = haltsByItself(turn, board);
    this.watch = new Watch({
      ...steps,
      board,
      signal: turn.signal,
      allows: (it) => steps.allows(it) || it === "reset" && this.#mayRestartOfOld,
      control: () => turn.gate.board(board),
      mayExcuse: () => this.#mayExcuse,
      witnesses: () => this.#witnesses,
      shouldRun: () => this.runs && !mayHalt && !turn.gate.board(board).isPaused,
    });
    this.panics = new PanicJudge(turn, board, this.watch);
  }

  get ports(): PortSession[] {
    return portsAmong(this.turn.gate.board(this.board).sessions());
  }

  begin({ flashes, mayRestart, part }: Outlook): void {
    [this.#part, this.#mayExcuse] = [part, mayRestart || part === "teardown"];
    [this.awaitsCatch, this.#stuckLog] = [true, undefined];
    if (part !== "teardown") this.#failure = undefined;
    this.awaitsFlash = flashes && !this.#hasFlashed;
    if (this.awaitsFlash) this.watch.stop();
    for (const port of this.ports) this.watch.restarts.listenTo(port);
  }

  async start(since: "boot" | "now"): Promise<void> {
    const { board, watch, usesProbe } = this;
    const { swept } = this.turn.gate.board(board);
    this.#wasWell = swept.outlastsBoot = false;
    // Nobody has counted its restarts until now.
    if (since === "now") swept.forget();
    if (this.#witnesses.length === 0) {
      if (board.config.overSerial) return watch.lacks("Its console was not open all the time.");
      const cannot = `A debugger of type ${board.config.type} cannot tell.`;
      return watch.lacks(usesProbe ? cannot : "No step uses its debugger, so none was attached.");
    }
    if (!board.config.simulated && this.#isDebugged) watch.lacks("A debug session hides restarts.");
    await watch.start(since);
    if (since === "now") this.runs = watch.vitals.isHalted === false;
    await this.settleCatch();
  }

  /** Starts to watch a boot that is under way, before a step acts on it. */
  async join(): Promise<void> {
    const { turn, board, watch } = this;
    await this.start("now");
    // Only a probe that reads the core tells whether it is halted.
    if (!watch.isOn || watch.vitals.isHalted === undefined) return;
    const { swept, lastImage } = turn.gate.board(board);
    if (lastImage && await swept.isDueFor(lastImage)) {
      await swept.sweep(lastImage, { read: readerOf(turn, board) });
    }
  }

  /** Follows a flash, reset or change of power. Resolves to whether a boot of the plan's has begun. */
  async restarted({ flashes }: Request, result: Result): Promise<boolean> {
    this.watch.asked = {};
    if (flashes) [this.awaitsFlash, this.#hasFlashed] = [false, true];
    if (!result.ok || this.awaitsFlash) return false;
    const { reset_after_flash, mode, power, session } = result;
    this.runs = reset_after_flash ?? (mode ? mode === "run" : !session && power !== "off");
    this.watch.restarts.booted(this.ports);
    this.isOff = power === "off";
    if (!this.runs && !session) return false;
    await this.start("boot");
    return true;
  }

  async settleCatch(): Promise<void> {
    const { turn, board, watch } = this;
    this.awaitsCatch = false;
    const mayCatch = this.steps.mayCatch() && !watch.allows("reset") && this.#runsUnderProbe &&
      !haltsByItself(turn, board) &&
      turn.gate.live.current.file.debuggers[board.name].permissions.allow_debug_execution &&
      !this.#isDebugged;
    await (mayCatch ? watch.catchRestart() : watch.stopCatching());
  }

  /** Before each step, learns which panic is from before the steps, or whether such a spin is over. */
  async noteOldPanic(): Promise<void> {
    const { panics, watch, watch: { old }, steps } = this;
    if (!watch.isOn) return;
    if (!this.#mayExcuse || this.#wasWell || steps.allows("fault")) {
      watch.old = [];
    } else if (old === "anything" || old.some(({ kind }) => kind === "spin")) {
      const found = await panics.present(steps.when());
      // A restart during the search has ended them.
      if (watch.old !== old) return;
      watch.old = old === "anything"
        ? found
        : old.filter((it) => it.kind !== "spin" || found.some((now) => isAmong([it], now)));
    }
  }

  /** A step is about to send it something or to flash it, and may be the cause of what follows. */
  stir(): void {
    const failure = this.#failure;
    if (!failure || failure.isStirred) return;
    failure.mayRestart ||= !!this.watch.allowedRestart;
    failure.isStirred = true;
  }

  /** After a failure. Nothing is judged until the next `begin`. */
  async suspend(): Promise<void> {
    const { panics, watch } = this;
    this.#failure = { mayRestart: !!watch.restart || this.steps.allows("reset") };
    panics.forget();
    watch.stop();
    await watch.stopCatching();
    watch.forgive();
  }

  /** Trouble from before the steps is excused in a teardown, and where a restart `mayFollow`. */
  async judge(kind: "thorough" | "last", mayFollow: boolean): Promise<void> {
    const { panics, watch, steps } = this;
    const excusesOld = this.#part === "teardown" || mayFollow && this.#mayExcuse;
    let error: HiltError | undefined = await watch.judge(kind, excusesOld);
    const old = excusesOld ? watch.old : [];
    if (old !== "anything") {
      if (!steps.allows("fault")) error ??= await panics.judge(steps.when(), kind, excusesOld);
      const { panic, standsInPanic } = watch.asked;
      const isAllowed = steps.allows("fault") || steps.allows("spin") || panic || standsInPanic;
      this.#wasWell = !error && !isAllowed && old.length === 0;
    }
    this.turn.gate.board(this.board).swept.outlastsBoot = kind === "thorough" && this.#wasWell;
    error ??= this.#stuckLog;
    if (error) throw error;
  }

  async awaitLog(): Promise<void> {
    const { turn, board, watch, ports } = this;
    if (!this.#runsUnderProbe || ports.length === 0) return;
    // Another image than the plan's own may have another variable in the place of the log's.
    const isGuarded = this.#hasFlashed && ports.some(({ objections }) => objections.forbids);
    this.#stuckLog ??= await awaitLog(turn, board, watch, isGuarded);
  }

  async settleDoubts(): Promise<void> {
    const found = await findUnasked(this.turn, this.board, this.watch);
    if (!found) return;
    const when = momentOf(found);
    const what = `restarted by itself ${when}, and no claim was met by its start-up text`;
    throw this.watch.restartFailure(what, found.task);
  }

  /** A teardown may meet a failed case's reboot loop, or a watchdog that ends its crash. */
  get #mayRestartOfOld(): boolean {
    const failure = this.#failure;
    return !!failure && (!failure.isStirred || failure.mayRestart || this.watch.hasOldCrash);
  }

  get #runsUnderProbe(): boolean {
    return this.watch.isOn && this.runs && this.usesProbe;
  }

  get #isDebugged(): boolean {
    return this.turn.gate.station(this.board).sessions.has(DEBUG_SESSION);
  }

  get #witnesses(): Witness[] {
    const control = this.turn.gate.board(this.board);
    const ofProbe = this.usesProbe ? control.probe.witness : undefined;
    return [ofProbe, ...control.sessions().map(({ witness }) => witness)]
      .filter((witness) => witness !== undefined);
  }
}
