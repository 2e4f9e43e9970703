/** Judges the boards of a plan beside its claims: none may crash, or restart by itself. */
import { readSymbol } from "../actions/debug/read_symbol.ts";
import { DEBUG_SESSION } from "../actions/debug/session.ts";
import { delay } from "../actions/delay.ts";
import type { Allowance } from "../actions/plan_state.ts";
import { LOCKED_UP } from "../arch/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { boardOf, carrierOf } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import { asHiltError, nextStepOf } from "../errors.ts";
import type { Supervisor, Turn } from "../gate/gate.ts";
import { perform } from "../gate/perform.ts";
import { distinct, type Request } from "../gate/preflight.ts";
import { tailFacts } from "../port/quoting.ts";
import { portAt, type PortSession } from "../port/session.ts";
import { healthGaps } from "../record/health.ts";
import { blameFor, failure, PLAN_TOOL, type Result } from "../result.ts";
import { readWhileStarting } from "./read_ahead.ts";
import { Restarts } from "./restarts.ts";
import { StallRisk } from "./stall.ts";
import { type Part, type Steps, Subject } from "./subject.ts";

/** What a plan's last stimulus gets to take effect, if no claim has waited for that. */
const EFFECT_MS = 50;

export class Health implements Supervisor, AsyncDisposable {
  readonly #subjects = new Map<string, Subject>();
  /** Ports and buses of no known board. */
  readonly #strays: Device[];
  readonly #performed = new Set<string>();
  #moment = "before the first step";
  #step = "";
  #settlesAt = 0;
  #alarm = new AbortController();
  /** The latest turn, and its twin that the alarm also stops. */
  #twins?: [Turn, Turn];
  #isOn = false;
  #allowed: Allowance[] = [];
  #part: Part = "case";
  readonly #stallRisk = new StallRisk();
  /** Whether a restart in the present steps may be caught, to learn which task ran. */
  #mayCatch = false;

  /** Supervises the turn until it is disposed. `requests` are all that it may perform. */
  constructor(private readonly turn: Turn, private readonly requests: Request[]) {
    const { gate } = turn;
    turn.supervisor = this;
    const devices = distinct(requests.flatMap(({ devices }) => devices));
    this.#strays = devices.filter((it) => it.kind !== "power" && !boardOf(gate.bench, it));
    const steps: Steps = {
      allows: (allowance) => this.#allowed.includes(allowance),
      when: (isOld) => this.#when(isOld),
      mayCatch: () => this.#mayCatch,
      alarm: (error) => this.#alarm.abort(error),
    };
    for (const board of distinct(devices.flatMap((it) => boardOf(gate.bench, it) ?? []))) {
      const own = this.#on(board, requests);
      const reads = own.filter(({ action }) => action === readSymbol);
      gate.board(board).isRead = reads.length > 0;
      gate.board(board).readBy = [...new Set(reads.flatMap(({ firmware }) => firmware ?? []))];
      const subject = new Subject(turn, board as Device<"debugger">, own.some(usesProbe), steps);
      this.#subjects.set(board.name, subject);
    }
  }

  get endsAtFault(): boolean {
    return this.#isOn && this.#allowed.every((it) => it === "spin");
  }

  /** A sentence for each board that may have panicked. A plan's report has its own. */
  get suspicions(): string[] {
    const records = [...this.#subjects.values()].map(({ watch }) => watch.record);
    return healthGaps(records.filter(({ suspected }) => suspected));
  }

  /** Announces steps that get one verdict, such as those of a case. */
  begin(requests: Request[], allowed: Allowance[] = [], part: Part = "case"): void {
    [this.#isOn, this.#allowed, this.#part] = [true, allowed, part];
    this.#mayCatch = !this.#stallRisk.isIn(requests) && this.#isPlan &&
      this.turn.gate.bench.file.debug.diagnose;
    for (const subject of this.#subjects.values()) {
      const ahead = this.#on(subject.board, part === "setup" ? this.requests : requests);
      subject.begin({
        flashes: this.#on(subject.board, requests).some(({ flashes }) => flashes),
        mayRestart: ahead.some(({ effect }) => effect === "restart"),
        part,
      });
    }
    for (const device of this.turn.devices) this.#tellPort(device);
  }

  /** Starts to watch boards that ought to be running, as one that has just answered. */
  async joinRunning(): Promise<void> {
    for (const subject of this.#subjects.values()) {
      await subject.start("now");
      subject.runs = true;
    }
  }

  async around(turn: Turn, request: Request, path: number[]): Promise<Result> {
    const { action, device } = request;
    if (!this.#isOn) return await perform(turn, request);
    const subject = this.#subjects.get(boardOf(turn.gate.bench, device)?.name ?? "");
    try {
      if (subject) await this.#before(subject, request, path);
      for (const each of this.#subjects.values()) {
        await each.noteOldPanic();
        if (request.flashes || request.effect === "stimulus" && action !== delay) each.stir();
      }
    } catch (error) {
      return failure(action.tool, asHiltError(error).with({ side_effect_status: "not_started" }));
    }
    this.#step = path.join(".");
    this.#moment = `in step ${this.#step}`;
    const began = wallClock.now();
    const port = this.#portOf(device);
    const from = port?.inbox.cursor.at;
    if (port) this.#tellPort(device);
    using _ = readWhileStarting(turn, request);
    const result = await perform(mayBeCutShort(request) ? this.#alarmed(turn) : turn, request);
    if (result.unhealthy) {
      const said = port && tailFacts(port.inbox, port.encoding, from!);
      const isClaim = port && action.claims && (this.#isPlan || request.effect !== "stimulus");
      return { ...result, ...said, ...isClaim && { expected: request.label } };
    }
    if (!subject || turn.signal.aborted) return result;
    return await this.#after(subject, request, result, began).catch(() => result);
  }

  /** Lets the boards print what their logs hold back, before their ports are judged. */
  async awaitLogs(): Promise<void> {
    // Whatever stops this stops the next wait too.
    for (const subject of this.#subjects.values()) await subject.awaitLog().catch(() => {});
  }

  /** Judges the boards as the announced steps have left them. Resolves to a failure, if any. */
  async conclude(): Promise<Result | undefined> {
    this.#moment = `by the end of the ${this.#part === "teardown" ? "teardown" : "steps"}`;
    const watched = [...this.#subjects.values()].filter(({ watch }) => watch.isOn);
    try {
      // A captured boot has no later step, and its text may come before its line has even ended.
      const left = this.#isPlan ? this.#settlesAt - wallClock.now() : 2 * EFFECT_MS;
      if (left > 0 && watched.length > 0) await wallClock.wait(left, this.turn.signal);
      for (const subject of watched) await subject.judge("last", false);
      for (const subject of this.#subjects.values()) await subject.settleDoubts();
    } catch (error) {
      const result = failure(PLAN_TOOL, error);
      this.turn.record.emit({ type: "aborted", result });
      return result;
    }
    for (const { watch } of watched) watch.forgive();
  }

  /** After a failure nothing is judged until the next `begin`, so that a teardown can do its work. */
  async suspend(): Promise<void> {
    this.#isOn = false;
    for (const subject of this.#subjects.values()) await subject.suspend();
    this.#rearm();
  }

  /** Stops looking, and notes in the run how much of each board was seen. */
  async [Symbol.asyncDispose](): Promise<void> {
    const { gate, record } = this.turn;
    [this.#isOn, this.turn.supervisor] = [false, undefined];
    for (const subject of this.#subjects.values()) {
      await subject.watch[Symbol.asyncDispose]();
      Object.assign(gate.board(subject.board), { isRead: false, readBy: [] });
      record.emit({ type: "health", ...subject.watch.record });
    }
    for (const { name: device } of this.#strays.splice(0)) {
      const reason = "The bench file gives it no debugger.";
      record.emit({ type: "health", device, status: "not_checked", reason });
    }
    this.#subjects.clear();
  }

  get #isPlan(): boolean {
    return this.turn.record.header.kind === "plan";
  }

  /** Whoever gives a single command has written no steps. */
  #when(isOld = false): string {
    return !this.#isPlan ? "during the command" : isOld ? "from before these steps" : this.#moment;
  }

  #on(board: Device, requests: Request[]): Request[] {
    const { bench } = this.turn.gate;
    return requests.filter(({ device }) => boardOf(bench, device)?.name === board.name);
  }

  async #before(subject: Subject, request: Request, path: number[]): Promise<void> {
    const { watch } = subject;
    const { effect, action } = request;
    const debugs = action.session?.type === DEBUG_SESSION ? action.session.use : undefined;
    const closed = action.session?.use === "closes" ? this.#portOf(request.device) : undefined;
    // A loss of power is often meant to come in the middle of some work.
    const isReset = effect === "restart" && request.device.kind !== "power" &&
      subject.ports.some(({ engaged }) => engaged) && !this.#allowed.includes("spin");
    if (closed || isReset || debugs === "opens") await subject.awaitLog();
    if (closed) subject.panics.noteExit();
    if (closed && watch.isOn && watch.restarts.mayDoubt(closed)) {
      await watch.look("often");
      await watch.hearOut();
    }
    if (effect === "restart" || debugs === "closes" || closed?.witness) {
      this.#moment = `before step ${path.join(".")}`;
      if (watch.isOn) await subject.judge(effect === "restart" ? "thorough" : "last", true);
      await watch.hearOut();
      if (request.flashes) await subject.settleDoubts();
      watch.stop();
      await watch.stopCatching();
      this.#rearm();
    } else if (watch.isOn && debugs === "opens" && !this.#allowed.includes("fault")) {
      this.#moment = `before step ${path.join(".")}`;
      await subject.panics.lookBeforeHalt(this.#when());
    } else if (!watch.isOn && debugs !== "opens" && (effect === "stimulus" || action.claims)) {
      this.#moment = `before step ${path.join(".")}`;
      if (!subject.awaitsFlash && !subject.isOff) await subject.join();
      else if (subject.awaitsFlash && action.claims) watch.lacks("It is judged from its flash on.");
    }
    if (subject.awaitsCatch) await subject.settleCatch();
    if (debugs) subject.runs = false;
  }

  async #after(subject: Subject, request: Request, result: Result, began: number): Promise<Result> {
    const { watch } = subject;
    const { restarts } = watch;
    const { effect, action, device } = request;
    const port = this.#portOf(device);
    if (port && action.session?.use === "opens") restarts.listenTo(port);
    if (effect === "restart") {
      const isWatched = await subject.restarted(request, result);
      const isUnproven = subject.runs && !result.claimed;
      if (isWatched) this.#settlesAt = isUnproven ? wallClock.now() + EFFECT_MS : 0;
      return result;
    }
    if (action.session?.type === DEBUG_SESSION && action.session.use === "opens" && result.ok) {
      if (!watch.isOn && !subject.awaitsFlash) await subject.start("now");
    }
    // The boot is the plan's own, and it could not be heard until now.
    const isNewWitness = action.session?.use === "opens" && !!port?.witness;
    if (isNewWitness && !watch.isOn && subject.runs) await subject.start("boot");
    if (!watch.isOn) return result;

    if (action === delay && result.ok) await watch.makeUpForStall(began);
    if (effect === "stimulus") restarts.stimulated(began, port);
    if (result.claimed) this.#settlesAt = 0;
    else if (effect === "stimulus") this.#settlesAt = wallClock.now() + EFFECT_MS;
    // A lockup ends a simulator, and that is no fault of the bench.
    if (result.error_type === "memory_read_failed") {
      await watch.look("often");
      if (watch.vitals.crash === LOCKED_UP) {
        const error = watch.failure("target_exception", `${LOCKED_UP} ${this.#when()}`, "fault");
        return failure(action.tool, error);
      }
    }
    if (blameFor(result) === "firmware") {
      await watch.look("often");
      if (watch.reported) return { ...result, ...failure(action.tool, watch.reported) };
      const { restart, allowedRestart } = watch;
      if (!restart && !allowedRestart) return result;
      const summary = `${result.summary} ${restart?.message ?? allowedRestart}`;
      if (!restart) return { ...result, summary };
      const { restarted_in_task } = restart.facts;
      return { ...result, summary, next_step: nextStepOf(restart.type), restarted_in_task };
    }
    if (result.claimed && (result.breakpoint_id !== undefined || result.cases)) {
      await watch.look("often");
      if (Restarts.speaksForRestarts(result)) restarts.excuseLatest();
      watch.asked.fault ||= !result.cases && !!watch.vitals.crash;
      if (watch.asked.fault) this.#rearm();
      if (!result.cases) subject.panics.stoppedAtBreakpoint(result);
    }
    if (result.claimed && port) {
      // To learn whether a command's answer is start-up text, hilt would have to reset the board.
      if (this.#isPlan || effect !== "stimulus") restarts.claimed(result, port);
      watch.noteClaim();
      // Only a look before the next command tells a version that was asked for from a banner.
      if (restarts.seemsToBegin(port)) await watch.look("often", !watch.vitals.crash);
    }
    if (effect === "none" && !this.#performed.has(this.#step)) {
      this.#performed.add(this.#step);
      watch.lookSoon();
    }
    return result;
  }

  /** A port that carries unit tests hears of crashes by itself. */
  #tellPort(device: Device): void {
    const port = this.#portOf(device);
    if (port) port.allowsFaults = this.#allowed.includes("fault");
  }

  #portOf(device: Device): PortSession | undefined {
    return portAt(this.turn.gate.station(device));
  }

  #alarmed(turn: Turn): Turn {
    if (this.#twins?.[0] !== turn) {
      this.#twins = [turn, { ...turn, signal: AbortSignal.any([turn.signal, this.#alarm.signal]) }];
    }
    return this.#twins[1];
  }

  #rearm(): void {
    if (this.#alarm.signal.aborted) [this.#alarm, this.#twins] = [new AbortController(), undefined];
  }
}

function usesProbe({ action, device }: Request): boolean {
  return action.kind === "debugger" || carrierOf(device) !== undefined;
}

/** A debugger's own work is left to finish, since ending it ends the debugger. */
function mayBeCutShort({ action, effect }: Request): boolean {
  return action.kind !== "debugger" && effect !== "restart" &&
    (action.session?.use ?? "needs") === "needs";
}
