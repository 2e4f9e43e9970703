// What any scheduler on a Cortex-M does, whichever kernel it belongs to.

import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters, HaltedCore } from "../arch.ts";
import { zeroFilled } from "../memory.ts";
import { exceptionOf } from "./faults.ts";
import { followsSleep, halfword } from "./loops.ts";
import { isMasked, isOutranked, keepsInterruptWaiting } from "./masks.ts";
import { vitals } from "./vitals.ts";

/** First halfwords, and the numbers of the two stack pointers in the second. */
const [MRS, MSR, MSP, PSP] = [0xf3ef, 0xf380, 8, 9];
const [SP, PC] = [13, 15];
const PENDSV = 14;
/** r4 to r11 in a list of registers, but for r9, which a platform may reserve. */
const CALLEE_SAVED = 0x0df0;
/** How far into its function a switch may load the next stack pointer. */
const MAX_SWITCH_BYTES = 512;
export const CONTROL_SPSEL = 2;

export function switchesStacks(program: Program): boolean {
  return switchesProcessStack(program) || switchesOwnStack(program);
}

/** Bare firmware may set the process stack pointer as it starts, or read it after a fault. */
function switchesProcessStack(program: Program): boolean {
  const entry = program.functionAt(program.elf.entry);
  let [reads, writes] = [false, false];
  for (const { address, size, executable } of program.elf.sections) {
    const code = executable && program.codeAt(address, size) || new Uint8Array();
    for (let at = code.indexOf(PSP, 2); at >= 0; at = code.indexOf(PSP, at + 1)) {
      if (at % 2 || code[at + 1] >> 4 !== 8) continue;
      const first = code[at - 2] | code[at - 1] << 8;
      reads ||= first === MRS;
      if ((first & 0xfff0) !== MSR) continue;
      const writer = program.functionAt(address + at);
      writes ||= !writer || writer !== entry && writer.name !== "main";
    }
  }
  return reads && writes;
}

/** Whether a function leaves the stack that it runs on for another, as tasks on the main stack need. */
function switchesOwnStack(program: Program): boolean {
  return program.elf.sections.some(({ address, size, executable }) => {
    const code = executable && program.codeAt(address, size) || [];
    for (let at = 0; at < code.length; at += 2) {
      const [first, second] = [code[at] | code[at + 1] << 8, code[at + 2] | code[at + 3] << 8];
      const setsSp = loadsSp(first, second) || movesToSp(first);
      if (setsSp && endsSwitch(address + at, program)) return true;
    }
  });
}

/**
 * A switch first saves the stack pointer and all registers that a call preserves. A boot loader
 * and `longjmp` save neither, and a compiler only sets the stack pointer within a frame of its own.
 */
function endsSwitch(address: number, program: Program): boolean {
  let at = program.functionAt(address)?.address ?? -Infinity;
  if (address - at > MAX_SWITCH_BYTES) return false;
  let [hasRead, hasSaved, hasFrame] = [false, false, false];
  while (at < address) {
    const [first, second] = [halfword(at, program), halfword(at + 2, program)];
    hasRead ||= readsSp(first, second);
    hasSaved ||= savesRegisters(first, second);
    hasFrame ||= setsFramePointer(first) || movesToSp(first) && !hasSaved;
    at += first >= 0xe800 ? 4 : 2;
  }
  const isOwnFrame = hasFrame && (halfword(at, program) & 0xfff0) !== MSR;
  return at === address && hasRead && hasSaved && !isOwnFrame;
}

/** By MSR, or by an LDR of anything but a constant. */
function loadsSp(first: number, second: number): boolean {
  return (first & 0xfff0) === MSR && second === (0x8800 | MSP) ||
    (first & 0xff70) === 0xf850 && (first & 15) !== PC && second >> 12 === SP;
}

/** Not from r7, as every function does without optimisation. */
function movesToSp(first: number): boolean {
  return (first & 0xff87) === 0x4685 && first !== 0x46bd;
}

/** By MOV, MRS or STR. */
function readsSp(first: number, second: number): boolean {
  return (first & 0xff78) === 0x4668 || first === MRS && (second & 0xf0ff) === (0x8000 | MSP) ||
    (first & 0xff70) === 0xf840 && second >> 12 === SP;
}

/** By PUSH or STM. ARMv6-M must first move r11 to a low register. */
function savesRegisters(first: number, second: number): boolean {
  return [0xe880, 0xe900].includes(first & 0xffd0) && (second & CALLEE_SAVED) === CALLEE_SAVED ||
    (first & 0xfff8) === 0x4658;
}

/** ADD or MOV from SP to r7. */
function setsFramePointer(first: number): boolean {
  return first >> 8 === 0xaf || first === 0x466f;
}

/** A kernel masks interrupts to go to sleep, and takes them as it wakes. */
export async function idlesInSwitch(
  { registers, read }: Pick<HaltedCore, "registers" | "read">,
  program: Program,
): Promise<boolean> {
  if (exceptionOf(registers.xpsr) !== PENDSV) return false;
  const core = zeroFilled(read);
  if (!(await vitals.ofFirmware(core)).isStarved && !await keepsInterruptWaiting(core)) return true;
  return (!isMasked(registers) || followsSleep(registers.pc, program)) &&
    await isOutranked(PENDSV, core);
}

/** A handler does not show which stack the code beneath it uses. */
export function isMaskedTask(registers: CoreRegisters, program: Program): boolean {
  return isMasked(registers) && ((registers.control & CONTROL_SPSEL) !== 0 ||
    exceptionOf(registers.xpsr) !== 0 || switchesOwnStack(program));
}
