import { NEVER } from "../abort.ts";
import { type Device, keyOf } from "../bench/bench.ts";
import type { Gate } from "../gate/gate.ts";
import { lockKeysOf } from "../gate/lock_keys.ts";

/** Keeps each device locked, and its debugger running, from a suite's plan to the next. */
export class SuiteHolds implements AsyncDisposable {
  readonly #usesLeft: Map<string, Device[]>;
  readonly #held = new Map<string, { device: Device; hold: AsyncDisposable }>();

  /** `uses` has a device once for each run that needs it. */
  constructor(private readonly gate: Gate, uses: Device[]) {
    this.#usesLeft = Map.groupBy(uses, keyOf);
  }

  /** Before a plan. A debugger under another name for the same probe must let go of it. */
  async begin(devices: Device[]): Promise<void> {
    for (const device of devices) this.#usesLeft.get(keyOf(device))!.pop();
    const own = new Set(devices.map(keyOf));
    const locks = new Set(devices.flatMap((device) => lockKeysOf(this.gate.bench, device)));
    const twins = [...this.#held.values()].map(({ device }) => device).filter((device) =>
      device.kind === "debugger" && !own.has(keyOf(device)) &&
      lockKeysOf(this.gate.bench, device).some((key) => locks.has(key))
    );
    await this.release(twins);
  }

  /** While a plan has its devices. The last plan on a device is left to release it. */
  async keepIfNeeded(devices: Device[]): Promise<void> {
    for (const device of devices) {
      const key = keyOf(device);
      if (this.#usesLeft.get(key)!.length === 0) await this.release([device]);
      else if (!this.#held.has(key)) {
        const options = { label: "a suite", signal: NEVER };
        this.#held.set(key, { device, hold: await this.gate.hold([device], options) });
      }
    }
  }

  async release(devices: Device[]): Promise<void> {
    await Promise.allSettled(
      devices.map(keyOf).map((key) => {
        const held = this.#held.get(key);
        this.#held.delete(key);
        return held?.hold[Symbol.asyncDispose]();
      }),
    );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release([...this.#held.values()].map(({ device }) => device));
  }
}
