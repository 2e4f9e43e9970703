/** Ways in which real chips hide from a debugger. Each stands before the system bus. */
import { type Bus, BusFault } from "../dap/bus.ts";
import type { Core } from "./core.ts";
import type { DebugClock } from "./debug_clock.ts";
import { DBGMCU_IDCODE, DHCSR, PRIVATE_PERIPHERALS, Region, SCR } from "./memory_map.ts";

const S_SLEEP = 1 << 18, SLEEPDEEP = 1 << 2;

/**
 * A core in WFI shows S_SLEEP. Unless DBGMCU keeps the debug clock on, memory then reads as zero
 * with no error, and in a deep sleep nothing answers.
 */
export function withSleep(bus: Bus, core: Core, clock: DebugClock): Bus {
  async function requireClock(address: number): Promise<void> {
    if (clock.runsIn("stop") || !await core.isAsleep()) return;
    if (await bus.read(SCR, 4) & SLEEPDEEP) throw new BusFault(address);
  }
  return {
    async read(address, size) {
      await requireClock(address);
      const needsClock = !PRIVATE_PERIPHERALS.has(address) && !clock.runsIn("sleep");
      if (needsClock && await core.isAsleep()) return 0;
      const sleepFlag = address === DHCSR && await core.isAsleep() ? S_SLEEP : 0;
      return (await bus.read(address, size) | sleepFlag) >>> 0;
    },
    async write(address, size, value) {
      await requireClock(address);
      await bus.write(address, size, value);
    },
  };
}

/** The stimulus ports, the priorities and CFSR. */
const BYTE_ACCESSIBLE = [
  new Region(0xe0000000, 0x400),
  new Region(0xe000e400, 0x1f0),
  new Region(0xe000ed18, 12),
  new Region(0xe000ed28, 4),
];

/**
 * ARMv7-M leaves other narrow accesses to the private peripheral bus unpredictable, and DBGMCU
 * takes only words. Here they fault, so that nothing can come to depend on them.
 */
export function withWordRegisters(bus: Bus): Bus {
  function requireWord(address: number, size: number): void {
    if (size === 4 || !PRIVATE_PERIPHERALS.has(address)) return;
    if (!BYTE_ACCESSIBLE.some((region) => region.has(address))) throw new BusFault(address);
  }
  return {
    read: (address, size) => (requireWord(address, size), bus.read(address, size)),
    write: (address, size, value) => (requireWord(address, size), bus.write(address, size, value)),
  };
}

/** As on an STM32L0 or F7, the chip's id reads as zero while NRST is low. */
export function withNoIdInReset(bus: Bus, core: Core): Bus {
  return {
    read: (address, size) =>
      address === DBGMCU_IDCODE && core.state === "in-reset" ? 0 : bus.read(address, size),
    write: (address, size, value) => bus.write(address, size, value),
  };
}
