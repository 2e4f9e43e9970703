import { type AccessSize, fromLanes, toLanes } from "../dap/bus.ts";
import { type Device, watchesOn } from "./devices.ts";
import { DBGMCU_CONTROL } from "./memory_map.ts";

const DBG_SLEEP = 1 << 0, DBG_STOP = 1 << 1;

/** DBGMCU's control and freeze registers. Only a loss of power clears them. */
export class DebugClock implements Device {
  readonly watches = watchesOn(DBGMCU_CONTROL);
  readonly #words = new Map<number, number>();

  constructor(private readonly hasSleepBit = true) {}

  /** Whether the debugger keeps its clock while the core sleeps so. */
  runsIn(sleep: "sleep" | "stop"): boolean {
    if (sleep === "sleep" && !this.hasSleepBit) return false;
    return (this.read(DBGMCU_CONTROL.base, 4) & (sleep === "stop" ? DBG_STOP : DBG_SLEEP)) !== 0;
  }

  owns(address: number): boolean {
    return DBGMCU_CONTROL.has(address);
  }

  read(address: number, size: AccessSize): number {
    return fromLanes(this.#words.get(address - address % 4) ?? 0, address, size);
  }

  write(address: number, _size: AccessSize, value: number): void {
    this.#words.set(address - address % 4, toLanes(value, address));
  }

  reset(): void {}
}
