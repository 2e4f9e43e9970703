import { onAbort } from "../abort.ts";
import { describeExit, type FirmwareExit } from "../arch/semihosting.ts";
import type { Device } from "../bench/bench.ts";
import type { PortConfig } from "../bench/schema/port.ts";
import { toHex } from "../bytes.ts";
import type { ByteStream, StreamListener } from "../devices/byte_stream.ts";
import { arrivalOn, type Moment, suspensionCheck, timeOn } from "../clock.ts";
import type { Host } from "../devices/host.ts";
import { asHiltError, type HiltError } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import type { Encoding } from "../match/encoding.ts";
import { Inbox } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import { Arrivals } from "./arrivals.ts";
import type { Decoded, Decoder } from "./decoder.ts";

/** A port that never pauses is waited for this many times its `settle_ms`, and no longer. */
const PATIENCE = 25;

/** On a slow line, the time between two characters is no pause. Three characters are. */
const QUIET_BITS = 30;

/** What the watchers of a port need of its session. */
export interface Port {
  name: string;
  device: Device<"uart">;
  link: Link;
  inbox: Inbox;
  encoding: Encoding;
}

interface Settling {
  signal?: AbortSignal;
  isDone?(): boolean;
  anew?: boolean;
  /** The quiet that it takes, where that is not `settleMs`. */
  quietMs?(): number;
}

/** An open stream: what it receives goes to the inbox and the evidence, and wakes whoever waits. */
export class Link implements StreamListener {
  readonly inbox = new Inbox();
  readonly arrivals = new Arrivals();
  /** The quiet after which a burst counts as over. */
  readonly settleMs: number;
  stream!: ByteStream;
  /** Why the stream has ended. */
  failure: HiltError | undefined;
  /** How the current boot has ended. */
  exit: FirmwareExit | undefined;
  /** How many chunks have come. */
  reads = 0;
  /** When the last one came. */
  heardAt = -Infinity;
  /** Where the decoder last found damage. */
  damagedAt: number | undefined;
  readonly #listeners = new Set<Partial<StreamListener>>();
  readonly #sleepers = new Set<() => void>();
  readonly #decoded: Decoded = {
    data: (text) => {
      if (text.length === 0) return;
      const { inbox, stream } = this;
      inbox.append(text);
      const at = stream && arrivalOn(stream.clock, stream.polledAt);
      this.arrivals.add(inbox.end, at, inbox.cursor.at);
      this.#record("rx", text);
      if (this.#decoder.writesLines) this.host.logDecoded?.(text);
      this.#tell((listener) => listener.data?.(text));
    },
    gap: (reason) => {
      this.damagedAt = this.inbox.end;
      this.#addGap(reason);
    },
  };
  #decoder: Decoder = { push: this.#decoded.data };
  #checkSuspension = (): void => {};
  #mutes = 0;
  #drainedAt = -Infinity;

  constructor(private readonly host: Host, { settle_ms, baudrate }: PortConfig) {
    this.settleMs = settle_ms && Math.max(settle_ms, 1000 * QUIET_BITS / baudrate);
  }

  /** For all that comes from now on. Without a decoder, the bytes are the text. */
  decodeWith(make: (into: Decoded) => Decoder | undefined): void {
    this.#decoder = make(this.#decoded) ?? { push: this.#decoded.data };
  }

  attach(stream: ByteStream): void {
    if (!this.stream) this.arrivals.opened(timeOn(stream.clock));
    this.stream = stream;
    this.#checkSuspension = suspensionCheck(stream.clock, (reason) => this.gap(reason));
    if (this.inbox.end > 0) this.heardAt = this.now();
  }

  now(): number {
    return this.stream.clock.now();
  }

  /** When the port counts as quiet, unless more comes. */
  get quietAt(): number {
    return this.heardAt + this.settleMs;
  }

  get isQuiet(): boolean {
    return this.now() >= this.quietAt;
  }

  data(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.reads++;
    if (this.stream) this.heardAt = this.now();
    this.#hear(() => {
      this.host.log(bytes);
      this.#decoder.push(bytes);
    });
  }

  gap(reason: string): void {
    this.#hear(() => {
      this.#decoder.lost?.();
      this.#addGap(reason);
    });
  }

  failed(error: HiltError): void {
    this.failure ??= error;
    this.#hear(() => this.#tell((listener) => listener.failed?.(error)));
  }

  exited(exit: FirmwareExit): void {
    this.exit = exit;
    this.#hear(() => this.note(`The firmware ${describeExit(exit)}.`));
  }

  boot(image: Image | undefined): void {
    this.exit = undefined;
    this.#hear(() => this.#decoder.boot?.(image));
  }

  /** Hears the stream from now on, until disposed. The latest listener is told first. */
  listen(listener: Partial<StreamListener>): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  /** Leaves traffic out of the run's events until disposed. The log is still written. */
  muted(): Disposable {
    this.#mutes++;
    return { [Symbol.dispose]: () => void this.#mutes-- };
  }

  note(text: string): void {
    this.host.emit({ type: "note", text });
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<Moment> {
    if (this.failure) throw this.failure;
    // Recorded first, since the answer may come before the write returns.
    this.#record("tx", bytes);
    const earliest = timeOn(this.stream.clock);
    await this.stream.write(bytes, signal);
    return { earliest, latest: timeOn(this.stream.clock) };
  }

  async drain(): Promise<void> {
    this.#checkSuspension();
    if (!this.failure) await this.stream.drain();
    this.#drainedAt = this.now();
  }

  /** Drains unless that was just done: on a socket it costs a timer. */
  async catchUp(): Promise<void> {
    if (this.now() - this.#drainedAt >= 1) await this.drain();
  }

  /** Calls back after anything has happened on the port and its listeners know, until disposed. */
  onChange(callback: () => void): Disposable {
    this.#sleepers.add(callback);
    return { [Symbol.dispose]: () => void this.#sleepers.delete(callback) };
  }

  wake(): void {
    for (const wake of this.#sleepers) wake();
  }

  /** Waits until the time `until`, or until anything happens on the port. */
  async sleep(until: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const alarm = new AbortController();
    const wake = (): void => alarm.abort("woken");
    using _ = this.onChange(wake);
    const waited = this.stream.clock.wait(Math.max(until - this.now(), 0), alarm.signal);
    await onAbort(signal, wake, waited);
    signal?.throwIfAborted();
  }

  /**
   * Waits until the port is quiet or `isDone`, and resolves to false if it gave up. With `anew`,
   * the quiet before this call does not count.
   */
  async settle({ signal, isDone, anew, quietMs }: Settling): Promise<boolean> {
    const start = this.now();
    const limit = start + PATIENCE * this.settleMs;
    // Draining comes after the time is read: if this process was held up, bytes may be waiting.
    for (let now = start; await this.drain(), !this.failure && !isDone?.(); now = this.now()) {
      const since = Math.max(this.heardAt, anew ? start : -Infinity);
      const quietAt = since + (quietMs?.() ?? this.settleMs);
      if (now >= quietAt) break;
      if (now >= limit) return this.settleMs === 0;
      await this.sleep(Math.min(quietAt, limit), signal);
    }
    return true;
  }

  #addGap(reason: string): void {
    this.inbox.addGap(reason, this.#decoder.writesLines ? LF : undefined);
    this.note(`Gap: ${reason}`);
    this.#tell((listener) => listener.gap?.(reason));
  }

  #record(direction: "rx" | "tx", bytes: Uint8Array): void {
    if (this.#mutes === 0) this.host.emit({ type: "traffic", direction, hex: toHex(bytes) });
  }

  #tell(tell: (listener: Partial<StreamListener>) => void): void {
    [...this.#listeners].reverse().forEach(tell);
  }

  /** An error here must fail the step, and not the backend's read loop. */
  #hear(news: () => void): void {
    try {
      news();
    } catch (error) {
      this.failure ??= asHiltError(error);
    }
    this.wake();
  }
}
