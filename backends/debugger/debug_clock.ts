/**
 * A debugger has an STM32's DBGMCU keep the clocks on in sleep, but firmware that saves power undoes
 * that. With a Cortex-M3, M4 or M7, most have it among the core's own registers, which never sleep.
 */
import { wordAt } from "../../core/bytes.ts";
import type { ChipMemory } from "../../core/devices/memory.ts";
import type { Sleeper } from "./sleep_guard.ts";

const [CPUID, DBGMCU_IDCODE, DBGMCU_CR] = [0xe000ed00, 0xe0042000, 0xe0042004];
const DBG_SLEEP = 1;
const CORES = [0xc23, 0xc24, 0xc27];

/** False if it was on, or the chip has none there. */
export async function turnOnDebugClock(
  peek: Sleeper["peek"],
  write: ChipMemory["write"],
): Promise<boolean> {
  const word = async (address: number): Promise<number> =>
    wordAt(await peek(address, 4) ?? new Uint8Array(4));
  const isStm32 = CORES.includes(await word(CPUID) >>> 4 & 0xfff) &&
    (await word(DBGMCU_IDCODE) & 0xf00) === 0x400;
  const control = isStm32 && await peek(DBGMCU_CR, 4);
  if (!control || control[0] & DBG_SLEEP) return false;
  await write(DBGMCU_CR, control.with(0, control[0] | DBG_SLEEP));
  return true;
}
