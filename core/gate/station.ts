import { join } from "node:path";
import type { Session, SessionType } from "../devices/session.ts";
import { type Bench, type Device, keyOf } from "../bench/bench.ts";
import { flashStampOf } from "../board/staging.ts";
import type { ProbeBackend } from "../devices/driver.ts";
import type { DeviceEvent, Host } from "../devices/host.ts";
import { type Keeper, keeperOf, type Keeping, type KeptProbe } from "../devices/kept.ts";
import type { Probe } from "../devices/probe.ts";
import { HiltError, messageOf } from "../errors.ts";
import type { RunRecord } from "../record/run_record.ts";

/** All that this process has going on one device. It is the backend's `Host`. */
export class Station implements Host {
  /** The run that gets this device's log and events. */
  record: RunRecord | undefined;
  /** How many requests and sessions hold the device. */
  users = 0;
  readonly sessions = new Map<SessionType, { session: Session; hold: AsyncDisposable }>();
  /** A debugger reports its version once, but may serve several runs. */
  readonly versions = new Map<string, DeviceEvent>();
  /** Whether this process keeps the simulator for others too, where no other does. */
  shares = false;
  /** Whether a simulator has been started for this process. */
  hasLaunched = false;
  /** Called when a program has been started for the device. */
  onLaunch?: () => void;
  #probe: Probe | undefined;
  #kept: KeptProbe | undefined;
  #keeper: Keeper | undefined;
  #awake = Promise.resolve();
  /** How the note of its simulator's last flash was when this process let go of the lock. */
  #flashStamp?: string;

  constructor(
    readonly bench: Bench,
    readonly device: Device,
    private readonly backends: ReadonlyMap<string, ProbeBackend | undefined>,
    readonly borrowPort: Host["borrowPort"],
  ) {}

  folder(): string {
    try {
      Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new HiltError("audit_unavailable", `Cannot use the state folder: ${messageOf(error)}.`);
    }
    return this.#folder;
  }

  log(data: string | Uint8Array): void {
    this.record?.log(this.device, data);
  }

  logDecoded(text: Uint8Array): void {
    this.record?.logDecoded(this.device, text);
  }

  emit(event: DeviceEvent): void {
    const { kind, config } = this.device;
    this.hasLaunched ||= event.type === "process_started" && kind === "debugger" &&
      !!config.simulated;
    if (event.type === "process_started") this.onLaunch?.();
    if (event.type === "tool_version") this.versions.set(event.name, event);
    this.record?.emit({ ...event, device: this.device.name });
  }

  get probe(): Probe {
    return this.#kept ?? (this.#probe ??= this.#backend.create(this.#debugger, this));
  }

  /** Counts a user, who has the lock. The first joins the simulator, if some process keeps it. */
  enter(keeping: () => Promise<Keeping>): Promise<void> {
    const { device } = this;
    if (this.users++ > 0 || device.kind !== "debugger" || !device.config.simulated) {
      return this.#awake;
    }
    return this.#awake = this.#join(keeping);
  }

  /** Lets go of the hardware before its lock is released. A simulator lives on. */
  async idle(): Promise<void> {
    if (this.device.kind !== "debugger") return;
    if (this.device.config.simulated) {
      this.#flashStamp = flashStampOf(this.#folder);
      return await this.#leave();
    }
    await this.close();
    // Another tool may flash the board now, so all that was known of it goes with its probe.
    if (this.users === 0) this.#probe = undefined;
  }

  async close(): Promise<void> {
    await this.#leave();
    await this.#probe?.close();
    await this.#keeper?.[Symbol.asyncDispose]();
  }

  async #join(keeping: () => Promise<Keeping>): Promise<void> {
    const [{ bench }, device] = [this, this.#debugger];
    if (this.shares && !keeperOf(bench, device)) {
      this.#keeper = (await keeping()).keep(this.#backend, device, this);
    }
    const note = keeperOf(bench, device);
    // Another process has a simulator of its own, but the same flash.
    const isOutdated = this.#flashStamp !== undefined &&
      this.#flashStamp !== flashStampOf(this.#folder);
    if (!note && !isOutdated) return;
    await this.#probe?.close();
    this.#probe = undefined;
    if (!note) return;
    const own = this.#backend.create(device, this);
    this.#kept = await (await keeping()).join(note, own, device, this);
  }

  /** Another process may flash the board now, so all that was known of it goes with its probe. */
  async #leave(): Promise<void> {
    const kept = this.#kept;
    this.#kept = undefined;
    await kept?.leave();
  }

  get #folder(): string {
    return join(this.bench.stateDir, "devices", keyOf(this.device));
  }

  get #debugger(): Device<"debugger"> {
    if (this.device.kind === "debugger") return this.device;
    throw this.#noProbe;
  }

  get #backend(): ProbeBackend {
    const backend = this.backends.get(this.#debugger.config.type);
    if (!backend) throw this.#noProbe;
    return backend;
  }

  get #noProbe(): HiltError {
    return new HiltError("not_supported", `"${this.device.name}" has no probe to drive.`);
  }
}
