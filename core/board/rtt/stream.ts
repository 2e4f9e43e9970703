import type { Device } from "../../bench/bench.ts";
import type { ByteStream, StreamListener } from "../../devices/byte_stream.ts";
import { wallClock } from "../../clock.ts";
import type { ChipMemory } from "../../devices/memory.ts";
import { Polling } from "../../devices/polling.ts";
import { type Facts, HiltError } from "../../errors.ts";
import { type ControlBlock, isEnded, isUnread, put, take } from "./control_block.ts";

const POLL_MS = 5;
const RECENT_MS = 100;
const DRAIN_MS = 1000;

/** Runs `task` on the firmware's control block. Gives undefined while there is none. */
export type WithBlock = <T>(
  task: (memory: ChipMemory, block: ControlBlock) => Promise<T>,
) => Promise<T | undefined>;

/** One RTT channel, both ways. Its offsets live in the chip, so a new debugger carries on. */
export class RttStream implements ByteStream {
  readonly clock = wallClock;
  readonly startsAtBoot = true;
  readonly facts: Facts;
  readonly #polling = new Polling();
  /** How many losses of power came before the boot that is being read. */
  #boot: number;
  #hasFoundBoot = false;

  constructor(
    readonly port: Device<"uart">,
    readonly channel: number,
    readonly listener: StreamListener,
    readonly withBlock: WithBlock,
    readonly powerLosses: () => number,
  ) {
    this.#boot = powerLosses();
    this.facts = { rtt_channel: channel };
    this.#polling.start({
      poll: async () => await withBlock((memory, block) => this.#hear(memory, block)) ? 0 : POLL_MS,
      patienceMs: 1000 * port.config.open_timeout_s,
      failed: (error) => listener.failed(error),
    });
  }

  get polledAt(): number {
    return this.#polling.polledAt;
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    const { open_timeout_s, write_timeout_s } = this.port.config;
    let since = wallClock.now();
    for (let sent = 0; sent < bytes.length;) {
      signal.throwIfAborted();
      const count = await this.withBlock((memory, block) => {
        if (this.channel < block.downs) {
          return put(memory, block, this.channel, bytes.subarray(sent));
        }
        const summary = `The firmware has no RTT down channel ${this.channel}.`;
        throw new HiltError("serial_write_failed", summary, {
          next_step: "Give the firmware that channel, or name another in the bench file.",
        });
      });
      const [limit, cause] = count === 0
        ? [write_timeout_s, "does not read its RTT input"]
        : [open_timeout_s, "has set up no RTT control block"];
      if (count) [sent, since] = [sent + count, wallClock.now()];
      else if (wallClock.now() - since > 1000 * limit) {
        throw new HiltError("serial_write_incomplete", `The firmware ${cause}.`, {
          bytes_written: sent,
          next_step: "Check that the firmware runs, and that it initialises and reads RTT.",
        });
      } else await wallClock.wait(POLL_MS, signal);
    }
  }

  /** A poll hands over its bytes at once, but after a pause of hilt the last one is old. */
  async drain(): Promise<void> {
    const since = performance.now() - RECENT_MS;
    const limit = wallClock.now() + DRAIN_MS;
    // A restart holds the debugger, and drains from inside its turn.
    while (this.polledAt < since && !this.#polling.isRestarting && wallClock.now() < limit) {
      if (!this.#polling.isOpen) return;
      await wallClock.wait(POLL_MS);
    }
  }

  confirm(signal?: AbortSignal): Promise<void> {
    return this.#polling.confirm(signal);
  }

  restarting(): Disposable {
    return this.#polling.restarting();
  }

  close(): Promise<void> {
    return this.#polling.close();
  }

  /** Delivers inside the debugger's turn, so that no cut can come between the read and this. */
  async #hear(memory: ChipMemory, block: ControlBlock): Promise<boolean> {
    if (!this.#polling.isOpen || this.channel >= block.ups) return false;
    // RAM can outlast a short loss of power, with the old boot's last words in it.
    const boot = this.powerLosses();
    const isNext = boot !== this.#boot;
    if ((isNext || !this.#hasFoundBoot) && await isEnded(memory, block)) return false;
    if (isNext && !await isUnread(memory, block, this.channel)) return false;
    [this.#boot, this.#hasFoundBoot] = [boot, true];
    const { bytes, loss } = await take(memory, block, this.channel);
    if (boot !== this.powerLosses()) return false;
    if (bytes.length > 0) this.listener.data(bytes);
    if (loss) this.listener.gap(loss);
    return bytes.length > 0;
  }
}
