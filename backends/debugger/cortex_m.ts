import type { CoreState } from "../../core/devices/probe.ts";

/** The Debug Halting Control and Status Register of every Cortex-M. */
export const DHCSR = 0xe000edf0;

const [S_HALT, S_SLEEP, S_LOCKUP] = [1 << 17, 1 << 18, 1 << 19];

/** Where the program counter of a locked-up core stands, on ARMv6-M and ARMv7-M, and ARMv8-M. */
const LOCKUP_PCS = [0xfffffffe, 0xeffffffe];

export const CORE_REGISTERS = [
  ...Array.from({ length: 13 }, (_, index) => `r${index}`),
  ...["sp", "lr", "pc", "xpsr", "msp", "psp", "control"],
];

export function stateOf(dhcsr: number): CoreState {
  if (dhcsr & S_HALT) return "halted";
  if (dhcsr & S_LOCKUP) return "locked_up";
  return dhcsr & S_SLEEP ? "sleeping" : "running";
}

export function isLockupPc(pc: number): boolean {
  return LOCKUP_PCS.includes(pc);
}

export function wordAt(bytes: Uint8Array, offset: number = 0): number {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getUint32(offset, true);
}
