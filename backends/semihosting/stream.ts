import { exitOf, exitsPlainlyOnSuccess } from "../../core/arch/semihosting.ts";
import type { Device } from "../../core/bench/bench.ts";
import { isSimulated } from "../../core/bench/devices.ts";
import { lastImage } from "../../core/board/staging.ts";
import { wallClock } from "../../core/clock.ts";
import type { ByteStream, StreamListener } from "../../core/devices/byte_stream.ts";
import type { Host } from "../../core/devices/host.ts";
import { Polling } from "../../core/devices/polling.ts";
import { HiltError } from "../../core/errors.ts";
import { programOf } from "../../core/firmware/program.ts";
import { type Caller, pendingCall, type WithCaller } from "./caller.ts";
import { Console } from "./console.ts";

/** Calls come in bursts, so the pause between two looks grows from nothing up to this. */
const POLL_MS = 10;
const MAX_INPUT_BYTES = 65_536;
const MAX_NOTES = 20;

/** The console of semihosting. The core waits at each call, so nothing is lost while nobody looks. */
export class SemihostStream implements ByteStream {
  readonly clock = wallClock;
  readonly startsAtBoot = true;
  readonly reportsExit = true;
  readonly facts = {};
  /** While hilt has halted the core for itself, no call may let it go. */
  isHeld = false;
  readonly #polling = new Polling();
  #console = new Console();
  #idlePolls = 0;
  #hasExited = false;
  #notes = 0;

  constructor(
    port: Device<"uart">,
    private readonly listener: StreamListener,
    private readonly host: Host,
    private readonly withCaller: WithCaller,
  ) {
    this.#polling.start({
      poll: () => this.#poll(),
      // A simulator's chip is lost with it.
      patienceMs: isSimulated(host.bench, port) ? 0 : 1000 * port.config.open_timeout_s,
      failed: (error) => listener.failed(error),
    });
  }

  get isOpen(): boolean {
    return this.#polling.isOpen;
  }

  write(bytes: Uint8Array): Promise<void> {
    const { input } = this.#console;
    if (input.length + bytes.length > MAX_INPUT_BYTES) {
      const summary = "The firmware does not read its semihosting input.";
      return Promise.reject(
        new HiltError("serial_write_incomplete", summary, { bytes_written: 0 }),
      );
    }
    for (const byte of bytes) input.push(byte);
    return Promise.resolve();
  }

  /** All that was taken from the core has been delivered. */
  drain(): Promise<void> {
    return Promise.resolve();
  }

  confirm(signal?: AbortSignal): Promise<void> {
    return this.#polling.confirm(signal);
  }

  restarting(): Disposable {
    return this.#polling.restarting();
  }

  beginBoot(): void {
    this.#console = new Console();
    this.isHeld = this.#hasExited = false;
  }

  close(): Promise<void> {
    return this.#polling.close();
  }

  async #poll(): Promise<number> {
    const isServed = this.#mayServe && await this.withCaller((caller) => this.#serve(caller));
    this.#idlePolls = isServed ? 0 : this.#idlePolls + 1;
    return Math.min(this.#idlePolls - 1, POLL_MS);
  }

  get #mayServe(): boolean {
    return this.isOpen && !this.isHeld && !this.#hasExited && !this.#polling.isRestarting;
  }

  get #plainStatus(): 0 | undefined {
    const image = lastImage(this.host.folder());
    return image?.format === "elf" && exitsPlainlyOnSuccess(programOf(image)) ? 0 : undefined;
  }

  /** Delivers inside the debugger's turn, so that no cut can come between the call and this. */
  async #serve(caller?: Caller): Promise<boolean> {
    const call = this.#mayServe && await pendingCall(caller);
    if (typeof call !== "object") return false;
    const exit = await exitOf(call, call.memory.read);
    if (exit) {
      // The core stays at the call, which has no return.
      this.#hasExited = true;
      this.listener.exited?.({ ...exit, status: exit.status ?? this.#plainStatus });
      return false;
    }
    const answer = await this.#console.answer(call, call.memory);
    if (!answer) return false;
    await call.finish(answer.result).catch((error) => {
      this.listener.gap("the debugger failed in the middle of a semihosting call");
      throw error;
    });
    if (answer.output) this.listener.data(answer.output);
    if (answer.loss) this.listener.gap(answer.loss);
    if (answer.refusal && this.#notes++ < MAX_NOTES) {
      this.host.emit({ type: "note", text: `The firmware may not ${answer.refusal} on the host.` });
    }
    return true;
  }
}
