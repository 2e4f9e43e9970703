import type { Device } from "../../core/bench/bench.ts";
import { carrierOf, devicesOf, isSemihost, portOption } from "../../core/bench/devices.ts";
import { wallClock } from "../../core/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import { HiltError } from "../../core/errors.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { FlashFile } from "./flash_file.ts";
import { coreState } from "./inspect.ts";
import { Jumps, rebootJumpsIn } from "./jumps.ts";
import type { QemuDevice } from "./keys.ts";
import { launch, type Launched } from "./launch.ts";
import { type Machine, machineNamed } from "./machines.ts";
import type { Qemu } from "./process.ts";
import { callsIn, CallStub } from "./semihosting.ts";
import type { TraceLog } from "./trace.ts";
import { Uart } from "./uart.ts";

/** How long a boot that nobody asked for may take to reach its first sleep. */
const SETTLE_MS = 300;

/** The simulated board: its flash, its UARTs, and the QEMU that runs it. */
export class Board {
  readonly flash: FlashFile;
  /** A GDB client would not survive a new QEMU. */
  debugged = false;
  /** Set while QEMU halts at semihosting calls. */
  calls?: CallStub;
  /** Set while QEMU halts where the firmware reboots by a jump. */
  jumps?: Jumps;
  /** Set while each QEMU is to log what it runs. */
  traceLog?: TraceLog;
  #hasSemihostPort = false;
  readonly #machine: Machine;
  readonly #uarts = new Map<number, Uart>();
  #launched?: Launched;
  #stub?: CallStub;
  /** The single bytes that the next QEMU writes to RAM at each reset. */
  #marks: Segment[] = [];

  constructor(
    readonly device: QemuDevice,
    readonly host: Host,
    private readonly onStop: () => void,
  ) {
    this.#machine = machineNamed(device.config.machine);
    this.flash = new FlashFile(device.config.machine, this.#machine, host);
    for (const port of devicesOf(host.bench, "uart")) {
      if (carrierOf(port) !== device.name) continue;
      if (isSemihost(port)) this.#hasSemihostPort = true;
      else this.uartOf(port);
    }
  }

  /** Its QEMU, unless that has yet to start or was killed. A locked-up one counts. */
  get qemu(): Qemu | undefined {
    const qemu = this.#launched?.qemu;
    return qemu?.alive || qemu?.lockedUp ? qemu : undefined;
  }

  uartOf(port: Device<"uart">): Uart {
    const { console, uarts, usarts } = this.#machine;
    const number = portOption(port, "uart") ?? console;
    if (number < 1 || number > uarts) {
      const summary = `Port "${port.name}" names UART ${number}; the machine has 1 to ${uarts}.`;
      throw new HiltError("config_invalid", summary);
    }
    if (!this.#uarts.has(number)) this.#uarts.set(number, new Uart(number, usarts?.[number - 1]));
    return this.#uarts.get(number)!;
  }

  /** Boots the board if this command has not yet. `settle` lets the firmware start up first. */
  async poweredOn(signal: AbortSignal, { settle = false } = {}): Promise<Qemu> {
    if (this.qemu) return this.qemu;
    const qemu = await this.relaunch(signal);
    await qemu.ask("cont", {}, signal);
    for (const end = wallClock.now() + SETTLE_MS; settle && wallClock.now() < end;) {
      if (await coreState(qemu, signal) !== "running") break;
      await wallClock.wait(5, signal);
    }
    return qemu;
  }

  /** Ends the current boot, delivers all its output, and leaves the core at its reset vector. */
  async holdInReset(marks: Segment[], signal: AbortSignal): Promise<Qemu> {
    const qemu = this.qemu;
    // A new QEMU would lose what the firmware retains, so marks alone do not start one.
    this.#marks = marks;
    if (!qemu) return await this.relaunch(signal);
    await qemu.ask("stop", {}, signal);
    await this.#hearOut(qemu, signal);
    let inputLeft = false;
    for (const uart of this.#uarts.values()) inputLeft ||= await uart.mayHoldInput(qemu, signal);
    // A reset keeps RAM, as on a chip, but QEMU would feed the old boot's input to the new one.
    if (!qemu.alive || inputLeft && !this.debugged) {
      return await this.relaunch(signal);
    }
    await qemu.ask("system_reset", {}, signal);
    qemu.restarts = 0;
    for (const uart of this.#uarts.values()) uart.startBoot();
    return qemu;
  }

  /** Starts a new QEMU on the flash file, with the core at its reset vector. */
  async relaunch(signal: AbortSignal): Promise<Qemu> {
    // Open ports must hear of a QEMU that has died, or they would take the new boot for the old.
    if (this.#launched?.qemu.alive === false) await this.#launched.silent;
    await this.powerOff();
    if (this.flash.isBlank) this.flash.rewrite([]);
    const uarts = [...this.#uarts.values()];
    for (const uart of uarts) uart.startBoot();
    const launched = await launch(this.device, this.flash, uarts, this.#marks, signal);
    this.#launched = launched;
    launched.silent.then(() => this.#launched === launched && this.#report(launched.qemu));
    await this.traceLog?.start(launched.qemu, signal);
    await this.setBreakpoints(launched.qemu, signal);
    return launched.qemu;
  }

  /** With the port on the bench, a call waits for it to open, as on a chip under its debugger. */
  async setBreakpoints(qemu: Qemu, signal: AbortSignal): Promise<void> {
    const { flash } = this;
    const jumps = rebootJumpsIn(flash);
    if (!this.#hasSemihostPort && jumps.length === 0) return;
    const calls = this.#hasSemihostPort ? callsIn(flash) : [];
    const stub = await this.stubOf(qemu, signal);
    for (const address of [...calls, ...jumps]) await stub.setBreakpoint(address, true, signal);
    if (this.#hasSemihostPort) this.calls = stub;
    if (jumps.length > 0) [this.jumps, qemu.onStop] = [new Jumps(qemu, stub, jumps), this.onStop];
  }

  /** The core must be stopped. */
  async stubOf(qemu: Qemu, signal: AbortSignal): Promise<CallStub> {
    return this.#stub ??= await CallStub.attach(qemu, this.#machine.cpu.architecture, signal);
  }

  /** QEMU has only one, which a debug session takes. */
  forgetStub(): void {
    this.#stub = this.calls = this.jumps = undefined;
  }

  async powerOff(): Promise<void> {
    const launched = this.#launched;
    this.#launched = undefined;
    this.forgetStub();
    this.debugged = false;
    await launched?.qemu.close();
    await launched?.silent;
  }

  /** Output that QEMU sent before a reply has reached us by the end of the next exchange. */
  async #hearOut(qemu: Qemu, signal: AbortSignal): Promise<void> {
    const received = (): number =>
      [...this.#uarts.values()].reduce((sum, uart) => sum + uart.received, 0);
    for (let quiet = 0; quiet < 2;) {
      const before = received();
      await qemu.ask("query-status", {}, signal);
      quiet = received() === before ? quiet + 1 : 0;
    }
  }

  /** A lockup only silences the board, as on silicon. Any other end is the bench's fault. */
  #report(qemu: Qemu): void {
    if (qemu.lockedUp) return this.host.emit({ type: "note", text: "The core locked up." });
    const error = qemu.failure("QEMU ended unexpectedly.");
    for (const uart of this.#uarts.values()) {
      for (const listener of uart.listeners) {
        uart.listeners.delete(listener);
        listener.failed(error);
      }
    }
  }
}
