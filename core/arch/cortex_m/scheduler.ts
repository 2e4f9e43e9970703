// What any scheduler on a Cortex-M does, whichever kernel it belongs to.

import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters } from "../arch.ts";
import { isMasked } from "./masks.ts";

/** First halfwords, and the number of the process stack pointer in the second. */
const [MRS, MSR, PSP] = [0xf3ef, 0xf380, 9];
export const CONTROL_SPSEL = 2;

/** Bare firmware may set the process stack pointer as it starts, or read it after a fault. */
export function switchesStacks(program: Program): boolean {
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

export function isMaskedTask(registers: CoreRegisters): boolean {
  return isMasked(registers) && (registers.control & CONTROL_SPSEL) !== 0;
}
