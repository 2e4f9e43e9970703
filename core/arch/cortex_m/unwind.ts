// Walks a Cortex-M stack: through calls by .debug_frame, and through exceptions by the frame that
// the core itself pushed (ARMv7-M, B1.5.6 to B1.5.8).

import type { FrameRules } from "../../firmware/dwarf/frames.ts";
import { THREAD_ENTRY } from "../../firmware/libraries.ts";
import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters } from "../arch.ts";
import type { Frame as AnyFrame } from "../backtrace_text.ts";
import { callerOf, type Memory, type Registers } from "../memory.ts";
import {
  changesState,
  hasCalleeState,
  isExceptionReturn,
  isSecureFrame,
  NO_FPU_STATE,
  otherStackOf,
  stacksBefore,
  TO_THREAD,
} from "./exc_return.ts";
import { exceptionName, exceptionOf, isFault } from "./faults.ts";
import { unmasksAndReturns } from "./masks.ts";
import { endsWithCall } from "./thumb.ts";

export const REGISTER_NAMES = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc".split(" ");
const [SP, LR, PC] = [13, 14, 15];
const MAX_FRAMES = 48;
const SEARCH_BYTES = 256;
const MAX_CYCLE_CALLS = 16;
const RECURSION_SEARCH_BYTES = 4096;
/** A signature, a reserved word, and r4 to r11. */
const CALLEE_STATE_BYTES = 0x28;
/** The values of EXC_RETURN on a core without TrustZone, for a frame without FPU state. */
const [FROM_HANDLER, FROM_MAIN_STACK, FROM_PROCESS_STACK] = [0xfffffff1, 0xfffffff9, 0xfffffffd];
/** Bits of a stacked xPSR. */
const [REALIGNED, THUMB, RESERVED] = [1 << 9, 1 << 24, 0xf << 20];

export interface Frame extends AnyFrame {
  /** The exception that this code was handling; 0 in thread mode. */
  exception: number;
}

export interface Backtrace {
  frames: Frame[];
  /** Where the frame of an exception should have been, when it could not be used. */
  lostFrameAt?: number;
  /** It ends at an exception because the debugger does not give this stack pointer. */
  lacks?: "process" | "other security state's";
}

export interface Stack {
  memory: Memory;
  program?: Program;
  /** The core reports that it could not push the frame of its fault. */
  stackingFailed: boolean;
  /** A Secure frame with FPU state also holds s16 to s31. */
  hasSecureFpu?: boolean;
}

export async function unwind(core: CoreRegisters, stack: Stack): Promise<Backtrace> {
  const backtrace = await walk(core, stack);
  for (const it of backtrace.frames) if (it.exception) it.handler = exceptionName(it.exception);
  return backtrace;
}

const NO_FRAME: FrameRules = { base: SP, offset: 0, registers: new Map() };

async function walk(core: CoreRegisters, stack: Stack): Promise<Backtrace> {
  let registers: Registers = REGISTER_NAMES.map((name) => core[name]);
  let frame: Frame = { address: core.pc, isReturn: false, exception: exceptionOf(core.xpsr) };
  const frames = [frame];
  let stacks = core;
  while (frames.length < MAX_FRAMES) {
    const { address, isReturn, exception } = frame;
    frame.sp = registers[SP];
    const inside = isReturn ? address - 2 : address;
    if (exception === 0 && stack.program?.functionAt(inside)?.name === THREAD_ENTRY) break;
    // A task often leaves off in a kernel's assembly, as that unmasks interrupts and returns.
    const rules = stack.program?.frameRulesAt(inside) ??
      (!isReturn && stack.program && unmasksAndReturns(address, stack.program)
        ? NO_FRAME
        : undefined);
    // Without rules, all that is known is LR, which holds until the function makes a call.
    const caller = rules ? await callerOf(registers, SP, rules, stack.memory) : registers;
    const link = caller[LR];
    if (link !== undefined && await isReturnAddress(link, stack)) {
      frame = { address: link - 1, isReturn: true, exception };
      registers = rules ? caller.with(LR, undefined) : unknownBut(registers[SP]);
      frames.push(frame);
      // Where the rules of this function were missing, the stack pointer no longer fits any.
      if (rules || wasEvenJump(frames.at(-2)!) || !stack.program?.codeAt(address, 2)) continue;
    }
    if (exception === 0) break;

    const entry = link !== undefined && isExceptionReturn(link)
      ? { code: link, sp: caller[SP], certain: rules !== undefined }
      : await findExceptionReturn(registers[SP], stacks, stack.memory) ??
        (isFault(exception) ? await guessExceptionReturn(registers[SP], stacks, stack) : undefined);
    if (entry?.sp === undefined) break;
    const other = otherStackOf(entry.code, stacks);
    if (other && stacks[other] === undefined) {
      return { frames, lacks: other === "psp" ? "process" : "other security state's" };
    }
    const base = other
      ? stacks[other]
      : entry.certain
      ? entry.sp
      : await findExceptionFrame(entry.sp, entry.code, stack.memory);
    const popped = stack.stackingFailed && isFault(exception)
      ? undefined
      : await pop(base, entry.code, caller, stack);
    if (!popped) return { frames, lostFrameAt: base };
    registers = popped.registers;
    stacks = stacksBefore(entry.code, stacks, entry.sp);
    const interruptedBy = exceptionName(exception);
    // As after a call, the address is behind the `svc`, and may be that of the next line.
    frames.push(frame = { ...popped.frame, interruptedBy, isReturn: interruptedBy === "SVCall" });
  }
  return { frames };
}

/** Nothing has run at an address that lacked the Thumb bit, even if code lies there. */
export function wasEvenJump({ registers }: Frame): boolean {
  return registers !== undefined && !(registers.xpsr & THUMB);
}

/** The call that fills the stack above `start`, if one does: what is left of a runaway recursion. */
export async function findRecursion(start: number, stack: Stack): Promise<Frame | undefined> {
  const seen = new Map<number, number>();
  const aligned = start - start % 4;
  for (let at = aligned; at < aligned + RECURSION_SEARCH_BYTES; at += 4) {
    const word = await stack.memory.word(at);
    if (word === undefined || !stack.program?.codeAt(word - 1, 2)) continue;
    if (!await isReturnAddress(word, stack)) continue;
    seen.set(word, (seen.get(word) ?? 0) + 1);
    if (seen.get(word) !== 3 || !await mayRecur(word, at + 4, stack)) continue;
    return { address: word - 1, isReturn: true, exception: 0 };
  }
}

/** Calls that have returned leave their addresses in each frame too, but lead to no earlier one. */
async function mayRecur(link: number, sp: number, { program, memory }: Stack): Promise<boolean> {
  let registers = unknownBut(sp).with(LR, link);
  for (let calls = 0; calls < MAX_CYCLE_CALLS; calls++) {
    const rules = program?.frameRulesAt(registers[LR]! - 3);
    if (rules?.base !== SP) return calls === 0 || rules !== undefined;
    registers = await callerOf(registers.with(LR, undefined), SP, rules, memory);
    if (registers[LR] === undefined || registers[LR] === link) return registers[LR] === link;
  }
  return false;
}

/** From the ELF file where it has that code, which saves a read. */
export async function halfwordAt(address: number, stack: Stack): Promise<number | undefined> {
  const code = stack.program?.codeAt(address, 2);
  return code ? code[0] | code[1] << 8 : await stack.memory.halfword(address);
}

async function isReturnAddress(link: number, stack: Stack): Promise<boolean> {
  if (link % 2 === 0) return false;
  // FreeRTOS has each task return to the start of this, and the code before it may end in a call.
  const entered = stack.program?.functionAt(link - 1);
  if (entered?.address === link - 1 && entered.name.startsWith("prvTaskExitError")) return false;
  return endsWithCall(
    await halfwordAt(link - 5, stack) ?? 0,
    await halfwordAt(link - 3, stack) ?? 0,
  );
}

function unknownBut(sp: number | undefined): Registers {
  return Array.from({ length: 16 }, (_, index) => index === SP ? sp : undefined);
}

/** A handler that makes calls has pushed EXC_RETURN. */
async function findExceptionReturn(
  sp: number | undefined,
  stacks: CoreRegisters,
  memory: Memory,
): Promise<{ code: number; sp: number; certain: false } | undefined> {
  for (let at = sp ?? NaN; at < sp! + SEARCH_BYTES; at += 4) {
    const code = await memory.word(at);
    if (code === undefined || !isExceptionReturn(code)) continue;
    // Small negative numbers look the same, so a frame must follow unless it is on a task's stack.
    const other = otherStackOf(code, stacks);
    const plausible = other && !changesState(code)
      ? [0xfd, 0xed, 0xbc, 0xac].includes(code & 0xff)
      : await looksLikeFrame(other ? stacks[other] : at + 4, code, memory);
    if (plausible) return { code, sp: at + 4, certain: false };
  }
}

/** A fault's handler that never returns need not keep EXC_RETURN. Then only the frame itself tells. */
async function guessExceptionReturn(
  sp: number | undefined,
  { psp }: CoreRegisters,
  { memory, program }: Stack,
): Promise<{ code: number; sp: number; certain: true } | undefined> {
  const fits = async (at: number, code: number): Promise<boolean> =>
    await looksLikeFrame(at, code, memory) && ((await memory.word(at + 28))! & THUMB) !== 0 &&
    !!program?.codeAt((await memory.word(at + 24))!, 2);
  for (let at = sp ?? NaN; at < sp! + SEARCH_BYTES; at += 4) {
    for (const code of psp ? [FROM_HANDLER] : [FROM_MAIN_STACK, FROM_HANDLER]) {
      if (await fits(at, code)) return { code, sp: at, certain: true };
    }
  }
  if (sp !== undefined && psp && await fits(psp, FROM_PROCESS_STACK)) {
    return { code: FROM_PROCESS_STACK, sp, certain: true };
  }
}

/** Passes over what a handler without rules has pushed. */
async function findExceptionFrame(sp: number, code: number, memory: Memory): Promise<number> {
  for (let at = sp; at < sp + SEARCH_BYTES; at += 4) {
    if (await looksLikeFrame(at, code, memory)) return at;
  }
  return sp;
}

async function looksLikeFrame(base: number, code: number, memory: Memory): Promise<boolean> {
  const at = base + (hasCalleeState(code) ? CALLEE_STATE_BYTES : 0);
  const [pc, xpsr] = [await memory.word(at + 24), await memory.word(at + 28)];
  if (pc === undefined || xpsr === undefined || pc % 2 !== 0 || xpsr & RESERVED) return false;
  if ((exceptionOf(xpsr) === 0) !== Boolean(code & TO_THREAD)) return false;
  // A jump to an even address stacks a clear Thumb bit, but then LR shows the call.
  return (xpsr & THUMB) !== 0 || (await memory.word(at + 20) ?? 0) % 2 === 1;
}

async function pop(
  base: number,
  code: number,
  handler: Registers,
  { memory, hasSecureFpu }: Stack,
): Promise<{ registers: Registers; frame: Frame } | undefined> {
  const start = base + (hasCalleeState(code) ? CALLEE_STATE_BYTES : 0);
  const registers = [...handler];
  for (let at = base + 8, index = 4; at < start; at += 4) {
    registers[index++] = await memory.word(at);
  }
  for (const [slot, index] of [0, 1, 2, 3, 12, LR, PC].entries()) {
    registers[index] = await memory.word(start + slot * 4);
  }
  const [address, xpsr] = [registers[PC], await memory.word(start + 28)];
  if (registers[0] === undefined || address === undefined || xpsr === undefined) return undefined;
  const fpuBytes = code & NO_FPU_STATE ? 0 : hasSecureFpu && isSecureFrame(code) ? 0x88 : 0x48;
  registers[SP] = start + 0x20 + fpuBytes + (xpsr & REALIGNED ? 4 : 0);
  const named: CoreRegisters = { xpsr };
  registers.forEach((value, index) =>
    value !== undefined && (named[REGISTER_NAMES[index]] = value)
  );
  const frame = { address, isReturn: false, exception: exceptionOf(xpsr), registers: named };
  return { registers, frame };
}
