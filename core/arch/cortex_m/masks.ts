// What keeps interrupts waiting: masks and priorities (ARMv7-M, B1.5.4, B3.2.10 and B3.4).

import { wordAt } from "../../bytes.ts";
import type { ElfSymbol } from "../../firmware/elf_symbols.ts";
import type { Program } from "../../firmware/program.ts";
import type { Core, CoreRegisters, HaltedCore } from "../arch.ts";
import type { Frame } from "../backtrace_text.ts";
import type { ReadMemory } from "../memory.ts";
import { exceptionOf } from "./faults.ts";
import { BX_LR, findReferences, halfword } from "./loops.ts";
import { endsWithCall } from "./thumb.ts";

const [ICSR, AIRCR] = [0xe000ed04, 0xe000ed0c];
const [ICTR, NVIC_ISER, NVIC_ISPR] = [0xe000e004, 0xe000e100, 0xe000e200];
/** A byte for the priority of each exception. The lower outranks. */
const [SHPR, NVIC_IPR] = [0xe000ed18, 0xe000e400];
const [NMI, FIRST_RANKED, FIRST_IRQ] = [2, 4, 16];
const [NOP, CPSID_F, CPSID_I, CPSID_IF, CPSIE_I] = [0xbf00, 0xb671, 0xb672, 0xb673, 0xb662];
/** First and second halfwords. */
const [BARRIER, DSB, ISB] = [0xf3bf, 0x8f4f, 0x8f6f];
const [MSR, PRIMASK, BASEPRI, BASEPRI_MAX, FAULTMASK] = [0xf380, 0x8810, 0x8811, 0x8812, 0x8813];
const MAX_CALL_DEPTH = 3;

export function isMasked({ primask, faultmask, basepri }: CoreRegisters): boolean {
  return Boolean(primask & 1 || faultmask & 1 || basepri);
}

/** With TrustZone, the other security state has masks of its own. */
export function takesInterrupts(registers: CoreRegisters): boolean {
  return registers.primask !== undefined && !("msp_ns" in registers) && !isMasked(registers) &&
    exceptionOf(registers.xpsr) === 0;
}

/** Whether the code before an address ends as ports do that mask interrupts: inline, or by a call. */
export function followsMask(address: number, program: Program): boolean {
  const last = halfword(address - 2, program);
  // At -O0 the port's code ends by storing a local, with `str rN, [r7, #n]`.
  if (last === NOP || (last & 0xf838) === 0x6038) return followsMask(address - 2, program);
  if (endsWithCall(halfword(address - 4, program), last)) return true;
  // The port for early Cortex-M7 cores sets BASEPRI between a CPSID and a CPSIE.
  const end = last === CPSIE_I ? address - 2 : address;
  let at = end;
  const isBarrier = (): boolean =>
    halfword(at - 4, program) === BARRIER && [DSB, ISB].includes(halfword(at - 2, program));
  while (isBarrier()) at -= 4;
  if (at < end && writes([BASEPRI, BASEPRI_MAX], at - 4, program)) return true;
  return end === address && ([CPSID_F, CPSID_I, CPSID_IF].includes(halfword(at - 2, program)) ||
    at < end && writes([PRIMASK, FAULTMASK], at - 4, program));
}

/** Whether the code at an address returns with no more than barriers and changes of a mask. */
export function unmasksAndReturns(address: number, program: Program): boolean {
  for (let at = address;; at += halfword(at, program) >= 0xe800 ? 4 : 2) {
    const code = halfword(at, program);
    const isHarmless = [NOP, CPSID_I, CPSIE_I, BARRIER].includes(code) ||
      writes([PRIMASK, BASEPRI], at, program);
    if (!isHarmless) return code === BX_LR;
  }
}

export function masksEarlier(address: number, program: Program): boolean {
  const start = program.functionAt(address)?.address ?? address;
  for (let at = address - 2; at >= start; at -= 2) {
    const code = halfword(at, program);
    if (code === CPSIE_I || writes([PRIMASK], at, program)) return false;
    if ([CPSID_F, CPSID_I, CPSID_IF].includes(code)) return true;
  }
  return false;
}

function writes(registers: number[], at: number, program: Program): boolean {
  return (halfword(at, program) & 0xfff0) === MSR && registers.includes(halfword(at + 2, program));
}

/** An exception saves no mask, so the present one tells only if no handler has set it. */
export async function wasMasked(
  { registers, read }: HaltedCore,
  handlers: Frame[],
  program: Program,
): Promise<boolean | undefined> {
  const outermost = handlers.findLast(({ interruptedBy }) => interruptedBy)?.registers ?? registers;
  const exception = exceptionOf(outermost.xpsr);
  if (exception === NMI) return isMasked(registers);
  if (!registers.basepri || exception < FIRST_RANKED) return false;
  if (await priorityOf(exception, read) >= registers.basepri) return false;
  const functions = handlers.flatMap(({ address, isReturn }) =>
    program.functionAt(address - (isReturn ? 2 : 0)) ?? []
  );
  return maySetBasepri(functions, program) ? undefined : true;
}

/** Whether the most urgent exception that waits would preempt the handler of another. */
export async function isOutranked(exception: number, core: Pick<Core, "read">): Promise<boolean> {
  const waiting = wordAt(await core.read(ICSR, 4)) >> 12 & 0x1ff;
  if (waiting < FIRST_RANKED) return true;
  const subpriorityBits = (wordAt(await core.read(AIRCR, 4)) >> 8 & 7) + 1;
  return await priorityOf(waiting, core.read) >> subpriorityBits <
    await priorityOf(exception, core.read) >> subpriorityBits;
}

/** The lowest, if it cannot be read. */
async function priorityOf(exception: number, read: ReadMemory): Promise<number> {
  const at = (exception < FIRST_IRQ ? SHPR - FIRST_RANKED : NVIC_IPR - FIRST_IRQ) + exception;
  return (await read(at - at % 4, 4))?.[at % 4] ?? 0xff;
}

/** By their own code, or by what they call. */
function maySetBasepri(functions: ElfSymbol[], program: Program): boolean {
  const depths = new Map(functions.map((it) => [it, 0]));
  for (const [{ address, size }, depth] of depths) {
    for (let at = address; at < address + size; at += 2) {
      if (writes([BASEPRI, BASEPRI_MAX], at, program)) return true;
    }
    if (depth === MAX_CALL_DEPTH) continue;
    for (const { target, isBranch } of findReferences(address, address + size, program)) {
      const callee = isBranch ? program.functionAt(target) : undefined;
      if (callee?.address === target && !depths.has(callee)) depths.set(callee, depth + 1);
    }
  }
  return false;
}

/** A peripheral may well leave one pending that is not enabled. */
export async function keepsInterruptWaiting(core: Pick<Core, "read">): Promise<boolean> {
  const size = 4 * (((await core.read(ICTR, 4))[0] & 15) + 1);
  const [enabled, pending] = [await core.read(NVIC_ISER, size), await core.read(NVIC_ISPR, size)];
  return enabled.some((bits, index) => bits & pending[index]);
}
