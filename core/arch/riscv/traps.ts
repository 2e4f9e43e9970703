// What the machine-mode CSRs say of the latest trap (the privileged manual, "Machine-Level CSRs").

import type { CoreRegisters } from "../arch.ts";

const [MIE, MPIE, MPP] = [1 << 3, 1 << 7, 3 << 11];
const INTERRUPT = 0x80000000;
/** A CLIC keeps more in the upper bits of `mcause`. */
const CODE_MASK = 0xfff;
export const ECALL = "ecall";

export interface Cause {
  name: string;
  isFault: boolean;
  /** What the core was doing at the address in `mtval`. */
  during?: "jumping to" | "reading" | "writing";
}

/** Code 0, a misaligned jump, cannot happen with compressed instructions. A reset leaves it. */
const FAULTS: Record<number, [name: string, during?: Cause["during"]]> = {
  1: ["Instruction access fault", "jumping to"],
  2: ["Illegal instruction"],
  3: ["Breakpoint instruction"],
  4: ["Misaligned load", "reading"],
  5: ["Load access fault", "reading"],
  6: ["Misaligned store", "writing"],
  7: ["Store access fault", "writing"],
  12: ["Instruction page fault", "jumping to"],
  13: ["Load page fault", "reading"],
  15: ["Store page fault", "writing"],
};
const ECALLS = [8, 9, 11];
const INTERRUPTS: Record<number, string> = {
  3: "MachineSoft",
  7: "MachineTimer",
  11: "MachineExternal",
};

/** Undefined before the first trap. It stays after the handler has returned. */
export function causeOf({ mcause }: CoreRegisters): Cause | undefined {
  const code = mcause & CODE_MASK;
  if (mcause >= INTERRUPT) return { name: INTERRUPTS[code] ?? `IRQ ${code}`, isFault: false };
  if (code === 0) return undefined;
  if (ECALLS.includes(code)) return { name: ECALL, isFault: false };
  const [name, during] = FAULTS[code] ?? [`Exception ${code}`];
  return { name, isFault: true, during };
}

/**
 * No register says that a handler is active. But a trap masks interrupts and notes the mode that it
 * came from, and MRET leaves MPIE set and that mode at user. Undefined where only the code can tell:
 * after a trap from user mode, or once interrupts are unmasked again without MRET.
 */
export function isInHandler(registers: CoreRegisters): boolean | undefined {
  if (!causeOf(registers)) return false;
  const hasNotReturned = (registers.mstatus & (MPP | MPIE)) !== MPIE;
  return hasNotReturned === isMasked(registers) ? hasNotReturned : undefined;
}

export function isMasked({ mstatus }: CoreRegisters): boolean {
  return mstatus !== undefined && !(mstatus & MIE);
}

/** Cores with an interrupt controller of another kind read zero in both registers. */
export function masksEach({ mie, mip }: CoreRegisters): boolean {
  return mie === 0 && !!mip;
}

export function delaysInterrupt(registers: CoreRegisters): boolean {
  return isMasked(registers) && (registers.mip & registers.mie) !== 0;
}

/** Where the core went at the latest trap. */
export function entryOf({ mtvec, mcause }: CoreRegisters): number {
  const isVectored = mtvec % 4 === 1 && mcause >= INTERRUPT;
  return mtvec - mtvec % 4 + (isVectored ? 4 * (mcause & CODE_MASK) : 0);
}

/** The handler's first instruction traps, and so does for ever. */
export function lacksHandler(registers: CoreRegisters): boolean {
  return !!causeOf(registers)?.isFault && registers.mepc === entryOf(registers) &&
    isInHandler(registers) === true;
}
