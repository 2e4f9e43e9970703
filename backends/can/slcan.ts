import { NEVER } from "../../core/abort.ts";
import type { BusConfig } from "../../core/bench/schema/bus.ts";
import { portSchema } from "../../core/bench/schema/port.ts";
import type { CanFrame } from "../../core/can/frame.ts";
import { type Backends } from "../../core/devices/backends.ts";
import type { ByteStream } from "../../core/devices/byte_stream.ts";
import type { BusListener, CanBus } from "../../core/devices/can_bus.ts";
import { wallClock } from "../../core/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import { type ErrorType, type Facts, HiltError } from "../../core/errors.ts";
import { Turns } from "../debugger/turns.ts";
import { openPort } from "../serial/mod.ts";
import { Answer } from "./answer.ts";
import { formatLine, parseLine } from "./slcan_line.ts";

/** S7 is 800 kbit/s on Lawicel's adapters and 750 kbit/s on the CANable. */
// deno-fmt-ignore
const BITRATES: Record<number, string> = {
  10_000: "S0", 20_000: "S1", 50_000: "S2", 100_000: "S3", 125_000: "S4", 250_000: "S5",
  500_000: "S6", 750_000: "S7", 800_000: "S7", 1_000_000: "S8", 83_300: "S9", 83_333: "S9",
};
// deno-fmt-ignore
const DATA_BITRATES: Record<number, string> = {
  1_000_000: "Y1", 2_000_000: "Y2", 4_000_000: "Y4", 5_000_000: "Y5",
};

/** The CANable's firmware passes over another command in silence, and keeps the rate that it had. */
const SILENT_DATA_BITRATES = [2_000_000, 5_000_000];

const REFUSAL = "\x07";
const VERSION = /^V[\da-f]{4}| /i;
const REPLY = /^([zZ]?|F[\da-fA-F]{2})$/;
const MAX_LINE = 256;
/** Long enough for an Arduino, which restarts when its port is opened. */
const GREETING_MS = 2000;
/** Bits of the reply to `F`. */
const [LOST_FRAMES, ERROR_WARNING, ERROR_PASSIVE, BUS_ERROR] = [0x09, 0x04, 0x20, 0x80];

export const open: Backends["openBus"] = async ({ name, config }, listener, host, { signal }) => {
  const setup = [commandFor(config.bitrate, BITRATES)];
  if (config.fd && config.data_bitrate) setup.push(commandFor(config.data_bitrate, DATA_BITRATES));
  const bus = new SlcanBus(config, listener);
  await bus.open(name, setup, host, signal);
  return bus;
};

function commandFor(rate: number, commands: Record<number, string>): string {
  if (commands[rate]) return commands[rate];
  const summary = `slcan has no rate of ${rate} bit/s, only ${Object.keys(commands).join(", ")}.`;
  throw new HiltError("not_supported", summary);
}

/** An adapter that acknowledges nothing cannot refuse a rate, so it is refused here. */
function requireSilentRates({ channel, bitrate, fd, data_bitrate }: BusConfig, version = ""): void {
  const refusal = (key: string, rate: number, offered: string): HiltError =>
    new HiltError("not_supported", `The adapter on ${channel} has no \`${key}\` of ${rate}.`, {
      next_step: `Use ${offered}, or another adapter.`,
    });
  if (fd && data_bitrate && !SILENT_DATA_BITRATES.includes(data_bitrate)) {
    throw refusal("data_bitrate", data_bitrate, SILENT_DATA_BITRATES.join(" or "));
  }
  if (bitrate === 800_000 && /canable/i.test(version)) {
    throw refusal("bitrate", bitrate, "750000 or 1000000");
  }
}

class SlcanBus implements CanBus {
  readonly clock = wallClock;
  facts: Facts = {};
  readonly #turns = new Turns();
  #stream!: ByteStream;
  #partial = "";
  #answer = new Answer<string>();
  #phase: "greeting" | "setup" | "open" | "ended" = "greeting";
  /** Lawicel's adapters answer every command. The CANable's firmware answers only `V`. */
  #answers = false;
  #hasStatus = false;

  constructor(readonly config: BusConfig, readonly listener: BusListener) {}

  async open(name: string, setup: string[], host: Host, signal: AbortSignal): Promise<void> {
    const { channel, baudrate, listen_only } = this.config;
    const config = portSchema.parse({ device: channel, baudrate });
    this.#stream = await openPort(
      { kind: "uart", name, config },
      {
        data: (bytes) => this.#hear(bytes),
        gap: (reason) => this.#fail(`${channel} was interrupted: ${reason}.`),
        failed: ({ message }) => this.#fail(message),
      },
      host,
      signal,
    );
    try {
      // The first CR ends half a command. The version comes after any answers to the other two.
      const version = await this.#ask("\rC\rV", GREETING_MS, signal);
      this.#answers &&= version !== undefined;
      this.#phase = "setup";
      if (listen_only && !this.#answers) {
        const summary = `The adapter on ${channel} does not acknowledge commands, so it cannot ` +
          "confirm listen-only mode.";
        throw new HiltError("can_listen_only_unconfirmed", summary);
      }
      if (!this.#answers) requireSilentRates(this.config, version);
      for (const line of setup) await this.#command(line, "can_adapter_open_failed", signal);
      this.#phase = "open";
      if (listen_only) await this.#command("L", "can_listen_only_unsupported", signal);
      else await this.#command("O", "can_adapter_open_failed", signal);
      this.#hasStatus = this.#answers && (await this.#ask("F", GREETING_MS, signal))?.[0] === "F";
      this.facts = { listen_only, acknowledges: this.#answers };
      if (version === undefined) {
        this.facts.warnings = [`Nothing on ${channel} answered as an slcan adapter does.`];
      }
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async send(frame: CanFrame, signal: AbortSignal): Promise<void> {
    await this.#turns.take(() => this.#command(formatLine(frame), "can_send_failed", signal));
  }

  drain(): Promise<void> {
    return this.#turns.take(async () => {
      if (this.#phase !== "open") return;
      await this.#stream.drain();
      if (this.#hasStatus) await this.#readStatus().catch(({ message }) => this.#fail(message));
      else if (this.#partial) await wallClock.wait(20).then(() => this.#stream.drain());
    });
  }

  async close(): Promise<void> {
    const onBus = this.#phase === "open";
    this.#phase = "ended";
    if (onBus) await this.#write("C").catch(() => {});
    await this.#stream.close();
  }

  async #readStatus(): Promise<void> {
    const reply = await this.#command("F", "can_read_failed");
    const status = parseInt(reply.slice(1), 16);
    if (status & LOST_FRAMES) this.listener.gap("the adapter's receive buffer overflowed");
    if (status & ERROR_WARNING) {
      this.listener.trouble("the controller reached its error warning level");
    }
    if (status & ERROR_PASSIVE) this.listener.trouble("the controller went error-passive");
    if (status & BUS_ERROR) this.listener.trouble("there were errors on the wire");
  }

  async #command(line: string, failure: ErrorType, signal?: AbortSignal): Promise<string> {
    if (!this.#answers) return await this.#write(line, signal).then(() => "");
    const { channel, timeout_s } = this.config;
    const reply = await this.#ask(line, timeout_s * 1000, signal);
    if (reply === REFUSAL) {
      throw new HiltError(failure, `The adapter on ${channel} refused "${line}".`);
    }
    if (reply !== undefined) return reply;
    // A late answer would be taken for the next command's.
    const summary = `The adapter on ${channel} did not answer "${line}" within ${timeout_s} s.`;
    this.#fail(summary);
    throw new HiltError("can_adapter_timeout", summary);
  }

  async #ask(line: string, ms: number, signal?: AbortSignal): Promise<string | undefined> {
    const answer = this.#answer = new Answer();
    await this.#write(line, signal);
    return await answer.within(ms, signal);
  }

  #write(line: string, signal: AbortSignal = NEVER): Promise<void> {
    return this.#stream.write(new TextEncoder().encode(`${line}\r`), signal);
  }

  #hear(bytes: Uint8Array): void {
    const text = this.#partial + new TextDecoder("latin1").decode(bytes);
    // A refusal has no line end of its own.
    const lines = text.replaceAll("\n", "").replaceAll(REFUSAL, `${REFUSAL}\r`).split("\r");
    this.#partial = lines.pop()!.slice(-MAX_LINE);
    for (const line of lines) this.#handle(line);
  }

  #handle(line: string): void {
    const isReply = line === REFUSAL || REPLY.test(line);
    if (this.#phase === "greeting") {
      this.#answers ||= isReply;
      if (VERSION.test(line)) this.#answer.give(line);
    } else if (isReply) {
      this.#answer.give(line);
      if (line === REFUSAL && !this.#answers) {
        this.listener.trouble("the adapter refused a command");
      }
    } else if (this.#phase === "open") {
      const frame = parseLine(line);
      if (frame) this.listener.frame(frame);
      else if (/^[trdb]/i.test(line) || line.length > 4) {
        this.listener.gap("a line from the adapter was garbled");
      }
    }
  }

  #fail(summary: string): void {
    if (this.#phase === "ended") return;
    const error = new HiltError("can_read_failed", summary);
    this.#answer.fail(error);
    this.listener.failed(error);
  }
}
