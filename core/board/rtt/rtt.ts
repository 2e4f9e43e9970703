import type { Device } from "../../bench/bench.ts";
import { carrierOf, devicesOf, portOption } from "../../bench/devices.ts";
import { withDeadline } from "../../deadline.ts";
import type { ByteStream, StreamListener } from "../../devices/byte_stream.ts";
import type { Host } from "../../devices/host.ts";
import type { ChipMemory, LiveMemory } from "../../devices/memory.ts";
import type { Held } from "../../devices/restart.ts";
import { Elf } from "../../firmware/elf.ts";
import { readSymbols } from "../../firmware/elf_symbols.ts";
import { type Image, unlessDamaged } from "../../firmware/image.ts";
import { markEnded } from "./control_block.ts";
import { Locator } from "./locator.ts";
import { RttStream } from "./stream.ts";

/**
 * RTT over a debugger's memory access. The debuggers' own RTT servers would open a port, and
 * may drop input that does not fit, or keep reading the block of an earlier boot.
 */
export class Rtt {
  /** Whether the bench has an RTT port on this debugger, open or not. */
  readonly #declared: boolean;
  readonly #locator: Locator;
  readonly #timeoutMs: number;
  #powerLosses = 0;

  constructor({ name, config }: Device<"debugger">, host: Host, readonly memory?: LiveMemory) {
    this.#declared = memory !== undefined &&
      devicesOf(host.bench, "uart").some((port) => isRtt(port) && carrierOf(port) === name);
    this.#locator = new Locator(host);
    this.#timeoutMs = config.timeout_s * 1000;
  }

  /** Takes the image if one was just flashed. */
  async endBoot(held: Held, flashed?: Image): Promise<void> {
    if (!this.#declared) return;
    await held.withMemory?.((memory) =>
      flashed
        ? this.#locator.replace(memory, blockAddressIn(flashed))
        : this.#locator.wipeOld(memory)
    );
  }

  /** RAM can outlast a loss of power, so the mark tells any later port whose output it holds. */
  async beforePowerLoss(signal: AbortSignal): Promise<void> {
    if (!this.#declared) return;
    // A board that is off already, or out of the debugger's reach, must still be switched.
    await this.#search(signal, async (memory) => {
      for await (const block of this.#locator.all(memory)) await markEnded(memory, block);
    }).catch(() => signal.throwIfAborted());
  }

  powerLost(): void {
    this.#powerLosses++;
  }

  async open(
    port: Device<"uart">,
    listener: StreamListener,
    signal: AbortSignal,
  ): Promise<ByteStream> {
    const channel = portOption(port, "channel") ?? 0;
    await this.#search(signal, (memory) => this.#locator.find(memory));
    return new RttStream(
      port,
      channel,
      listener,
      (task) =>
        this.memory!.poll(this.#timeoutMs, async (memory) => {
          const block = await this.#locator.find(memory);
          return block && await task(memory, block);
        }),
      () => this.#powerLosses,
    );
  }

  async #search(
    signal: AbortSignal,
    task: (memory: ChipMemory) => Promise<unknown>,
  ): Promise<void> {
    const search = (signal: AbortSignal): Promise<unknown> => this.memory!.use(signal, task);
    await withDeadline(this.#timeoutMs, "The search for RTT", signal, search);
  }
}

export function isRtt({ config }: Device<"uart">): boolean {
  return config.device?.startsWith("rtt:") ?? false;
}

export function blockAddressIn({ format, bytes }: Image): number | undefined {
  if (format !== "elf") return undefined;
  // An image with a damaged symbol table still runs, and RAM can be searched.
  const symbols = unlessDamaged(() => readSymbols(new Elf(bytes)), []);
  return symbols.find(({ name }) => name === "_SEGGER_RTT")?.address;
}
