/** Start-up code wipes what led to a restart, so the core is stopped before it, for one read. */
import { unlessUnreadable } from "../arch/memory.ts";
import type { Board } from "../board/board.ts";
import { toHex } from "../bytes.ts";
import { type Program, programOf } from "../firmware/program.ts";
import { kernelOf, runningTaskName } from "../rtos/tasks.ts";

export class Catch {
  /** Whether a restart would now halt the core. */
  isSet = false;
  #sha256?: string;
  #program?: Program;
  #ticks?: string;

  constructor(private readonly boardOf: () => Board) {}

  /** Does nothing unless the board is known to hold a kernel. */
  async set(signal: AbortSignal): Promise<void> {
    const board = this.boardOf();
    const { probe, verified } = board;
    if (this.isSet || !probe.catchRestartSafely) return;
    if (this.#sha256 !== verified) {
      const image = board.lastImage;
      const isHeld = image?.format === "elf" && image.sha256 === verified;
      [this.#sha256, this.#program] = [verified, isHeld ? programOf(image) : undefined];
    }
    if (!this.#program) return;
    this.#ticks = await this.#readTicks(signal);
    if (this.#ticks !== undefined) this.isSet = await probe.catchRestartSafely(signal);
  }

  async clear(signal: AbortSignal): Promise<void> {
    if (!this.isSet) return;
    this.isSet = false;
    await this.boardOf().probe.catchRestart!(false, signal).catch((error) => {
      this.isSet = true;
      throw error;
    });
  }

  /** After a restart, lets the core go. Resolves to the task that ran, if that is certain. */
  async release(signal: AbortSignal): Promise<string | undefined> {
    const core = this.boardOf().probe.core!;
    const isCaught = await core.state(signal) === "halted";
    try {
      const task = isCaught ? await this.#task(signal) : undefined;
      // The end of a plan may have let the core go meanwhile.
      return this.isSet ? task : undefined;
    } finally {
      await this.clear(signal);
      if (isCaught) await core.resume(signal);
    }
  }

  async #task(signal: AbortSignal): Promise<string | undefined> {
    // A boot that never got to its start-up code has left the tasks of the one before in RAM.
    if ((await this.#readTicks(signal) ?? this.#ticks) === this.#ticks) return undefined;
    return await runningTaskName(this.#program!, (at, size) => this.#read(at, size, signal));
  }

  /** By its symbol, so that a green plan need not read the debug information. */
  async #readTicks(signal: AbortSignal): Promise<string | undefined> {
    const kernel = kernelOf(this.#program!);
    const clock = kernel && this.#program!.symbols.find(({ name }) => name === kernel.clock);
    const bytes = clock && await this.#read(clock.address, clock.size, signal);
    return bytes && toHex(bytes);
  }

  #read(address: number, size: number, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return unlessUnreadable(this.boardOf().probe.readMemory!(address, size, signal));
  }
}
