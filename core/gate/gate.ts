import { Timeline } from "../actions/timeline.ts";
import { type PlanSettings, PlanState } from "../actions/plan_state.ts";
import type { Session, SessionType } from "../devices/session.ts";
import { type Bench, type Device, keyOf } from "../bench/bench.ts";
import { boardOf, devicesOf, findDevice, onSameBoard } from "../bench/devices.ts";
import { LiveBench } from "../bench/live.ts";
import { Board } from "../board/board.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import type { Backends } from "../devices/backends.ts";
import type { ProbeBackend } from "../devices/driver.ts";
import type { BorrowedPort } from "../devices/host.ts";
import { borrow } from "../port/borrow.ts";
import { Link } from "../port/link.ts";
import { portsAmong } from "../port/session.ts";
import { AuditLog } from "../record/audit.ts";
import type { RunObserver, RunRecord } from "../record/run_record.ts";
import type { Outcome, Result } from "../result.ts";
import { boardsWithCatch, takeBackCatch } from "./left_catch.ts";
import { type LockOptions, Locks } from "./locks.ts";
import type { OpenSession, PreflightScope, Request } from "./preflight.ts";
import { DeviceQueue } from "./queue.ts";
import type { Role } from "./role.ts";
import { Station } from "./station.ts";

export interface TurnOptions extends Omit<LockOptions, "runDir"> {
  devices: Device[];
  /** Others whose callers in this process take turns with this one. They are not locked. */
  affected?: Device[];
  record: RunRecord;
}

/** A caller's time with some devices. Only inside one can an action be performed. */
export interface Turn extends TurnOptions, AsyncDisposable {
  gate: Gate;
  timeline: Timeline;
  supervisor?: Supervisor;
}

/** Performs each step of a turn, and may fail it or cut it short. */
export interface Supervisor {
  /** Whether a wait may end at a fault, since nothing can make the plan pass after it. */
  readonly endsAtFault: boolean;
  around(turn: Turn, request: Request, path: number[]): Promise<Result>;
}

/** The one way to the hardware of a bench. It owns the locks, the probes and the sessions. */
export class Gate implements AsyncDisposable {
  readonly live: LiveBench;
  readonly audit: AuditLog;
  readonly #locks: Locks;
  readonly #queue = new DeviceQueue();
  readonly #stations = new Map<string, Station>();
  readonly #boards = new Map<string, Board>();
  readonly #loaded = new Map<string, ProbeBackend | undefined>();

  /** `bench` is as the process started; `live.current` has the permissions of this moment. */
  constructor(
    readonly bench: Bench,
    readonly backends: Backends,
    readonly observer?: RunObserver,
    readonly role: Role = "operate",
  ) {
    this.live = new LiveBench(bench, backends.drivers);
    this.audit = new AuditLog(bench.stateDir);
    this.#locks = new Locks(bench);
  }

  /** What a new request is checked against. */
  scope(settings?: PlanSettings): PreflightScope {
    const plan = new PlanState(settings);
    const { backends } = this;
    return { bench: this.live.current, backends, plan, open: this.open, images: new Map() };
  }

  /** The open sessions, in the order in which their devices were first used. */
  get open(): OpenSession[] {
    return [...this.#stations.values()]
      .flatMap(({ device, sessions }) => [...sessions.keys()].map((type) => ({ type, device })));
  }

  /** Whether a simulator was booted for this process, and not by a flash or a reset. */
  get sawFreshBoot(): boolean {
    return [...this.#stations.values()]
      .some(({ device, hasLaunched }) => hasLaunched && !this.board(device).hasRestarted);
  }

  station(device: Device): Station {
    const station = this.#stations.get(keyOf(device)) ??
      new Station(this.bench, device, this.#loaded, (signal) => this.#lendPort(device, signal));
    this.#stations.set(keyOf(device), station);
    return station;
  }

  /** The board that a device belongs to. A bench without debuggers counts as one. */
  board(device: Device): Board {
    const own = boardOf(this.bench, device);
    const key = own || devicesOf(this.bench, "debugger").length ? keyOf(own ?? device) : "";
    const sessions = (): Session[] =>
      this.sessionsWhere((it) => onSameBoard(this.bench, it, device));
    const board = this.#boards.get(key) ?? new Board(own, this.station(own ?? device), sessions);
    this.#boards.set(key, board);
    return board;
  }

  sessionsWhere(concerns: (device: Device) => boolean): Session[] {
    return [...this.#stations.values()].filter(({ device }) => concerns(device))
      .flatMap(({ sessions }) => [...sessions.values()].map(({ session }) => session));
  }

  /** Waits for earlier callers in this process, then locks the devices against all others. */
  async turn(options: TurnOptions): Promise<Turn> {
    const { devices, affected = [], record, signal } = options;
    await using stack = new AsyncDisposableStack();
    stack.use(await this.#queue.enter([...devices, ...affected].map(keyOf), signal));
    const hold = await this.hold(devices, { ...options, runDir: record.dir });
    for (const station of devices.map((device) => this.station(device))) {
      const previous = station.record;
      station.record = record;
      for (const version of station.versions.values()) station.emit(version);
      // An open port goes on logging between the calls of a server.
      stack.defer(() => void (station.record = previous?.isOpen ? previous : record));
    }
    stack.use(hold);
    // Since the last turn, a board may have restarted unseen.
    for (const it of devices) if (boardOf(this.bench, it)) this.board(it).swept.forget();
    for (const board of boardsWithCatch(this.bench, devices, (it) => this.station(it))) {
      await this.#takeBackCatch(board, options);
    }
    const timeline = stack.use(new Timeline());
    const held = stack.move();
    return { ...options, gate: this, timeline, [Symbol.asyncDispose]: () => held.disposeAsync() };
  }

  /** Keeps devices locked, and their probes alive, across turns. */
  async hold(devices: Device[], options: LockOptions): Promise<AsyncDisposable> {
    for (const config of Object.values(this.bench.file.debuggers)) {
      this.#loaded.set(config.type, await typeOf(this.backends.drivers, config).load?.());
    }
    await using stack = new AsyncDisposableStack();
    stack.use(await this.#locks.acquire(devices, options));
    for (const station of devices.map((device) => this.station(device))) {
      stack.defer(() => --station.users === 0 ? station.idle() : undefined);
      await station.enter(this.backends.keeping);
    }
    return stack.move();
  }

  /** Resolves to undefined when no such session is open. */
  async closeSession(type: SessionType, device: Device): Promise<Outcome | undefined> {
    const { sessions } = this.station(device);
    const open = sessions.get(type);
    if (!open) return undefined;
    sessions.delete(type);
    await using _ = open.hold;
    return await open.session.close();
  }

  /** Closes every session and simulator. */
  async [Symbol.asyncDispose](): Promise<void> {
    for (const { type, device } of closingOrder(this.open)) {
      await this.closeSession(type, device).catch(() => {});
    }
    await Promise.allSettled([...this.#stations.values()].map((station) => station.close()));
    this.audit.close();
  }

  /** Whoever else has the debugger has done this, and may have set a catch of its own. */
  async #takeBackCatch(board: Device<"debugger">, options: TurnOptions): Promise<void> {
    const { devices, label, signal, record } = options;
    const station = this.station(board);
    const isOwn = devices.some((device) => keyOf(device) === keyOf(board));
    if (!isOwn && station.users > 0) return;
    await using hold = await this.hold([board], { label, signal, yields: true }).catch(() => null);
    if (!hold) return;
    station.record = record;
    await takeBackCatch(board, station, signal).catch((error) => {
      // A loss of power ends the catch too.
      if (!devices.some(({ kind }) => kind === "power")) throw error;
    });
  }

  #lendPort({ kind, config }: Device, signal: AbortSignal): BorrowedPort {
    const port = findDevice(this.bench, "uart", kind === "debugger" && config.com_port || "");
    const host = this.station(port);
    const [open] = portsAmong(this.sessionsWhere((it) => keyOf(it) === keyOf(port)));
    const link = open?.link ?? new Link(host, port.config);
    return borrow(link, () => this.backends.openPort(port, link, host, signal));
  }
}

export function closingOrder(open: OpenSession[]): OpenSession[] {
  return open.toReversed().sort((a, b) =>
    Number(!a.type.closesFirst) - Number(!b.type.closesFirst)
  );
}
