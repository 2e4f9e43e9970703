/** probe-rs reads whole words and writes single bytes. Memory takes both, and registers do not. */
import { cortexM } from "../../core/arch/cortex_m/mod.ts";

/** Controllers of external memory have their registers here. The region above often holds SDRAM. */
const SHARED_DEVICES = { start: 0xa0000000, end: 0xc0000000 };

function isMemory(address: number): boolean {
  return cortexM.isMemory(address) &&
    (address < SHARED_DEVICES.start || address >= SHARED_DEVICES.end);
}

/** A read of a register's neighbour may clear a flag or empty a buffer. */
export function canRead(address: number, size: number): boolean {
  return (address | size) % 4 === 0 || isMemory(address);
}

/** A byte for a register may be dropped, fault, or be copied into all four of its bytes. */
export const canWrite: (address: number) => boolean = isMemory;
