import { wallClock } from "../clock.ts";
import { asHiltError, type HiltError } from "../errors.ts";

const CONFIRM_MS = 5;
const RETRY_MS = 250;

interface Polled {
  /** Resolves to the pause before the next one, in milliseconds. */
  poll(): Promise<number>;
  /** For how long polls may fail, outside a restart, before that ends the stream. */
  patienceMs: number;
  failed(error: HiltError): void;
}

/** The loop of a stream that a debugger must fetch from the chip. */
export class Polling {
  /** When the last poll that succeeded began. */
  polledAt = performance.now();
  readonly #closed = new AbortController();
  #loop?: Promise<void>;
  #hasEnded = false;
  #restarts = 0;

  get isOpen(): boolean {
    return !this.#closed.signal.aborted;
  }

  get isRestarting(): boolean {
    return this.#restarts > 0;
  }

  start(polled: Polled): void {
    this.#loop = this.#run(polled).finally(() => this.#hasEnded = true);
  }

  /** Waits for a poll that begins after now: the one under way may have had its answer already. */
  async confirm(signal?: AbortSignal): Promise<void> {
    for (const since = performance.now(); this.polledAt < since && !this.#hasEnded;) {
      await wallClock.wait(CONFIRM_MS, signal);
      signal?.throwIfAborted();
    }
  }

  restarting(): Disposable {
    this.#restarts++;
    return { [Symbol.dispose]: () => void this.#restarts-- };
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#loop;
  }

  async #run({ poll, patienceMs, failed }: Polled): Promise<void> {
    const closed = this.#closed.signal;
    for (let failingSince: number | undefined; this.isOpen;) {
      try {
        const began = performance.now();
        const pauseMs = await poll();
        [this.polledAt, failingSince] = [began, undefined];
        if (pauseMs > 0) await wallClock.wait(pauseMs, closed);
      } catch (error) {
        if (failingSince === undefined || this.isRestarting) failingSince = wallClock.now();
        if (!this.isRestarting && wallClock.now() - failingSince >= patienceMs) {
          return this.isOpen ? failed(asHiltError(error)) : undefined;
        }
        await wallClock.wait(RETRY_MS, closed);
      }
    }
  }
}
