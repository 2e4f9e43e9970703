// What any scheduler on a RISC-V core does, whichever kernel it belongs to.

import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters, Resumption } from "../arch.ts";
import { followsCall } from "./instructions.ts";
import { isMasked } from "./traps.ts";

/** The masks and the bits of `lw sp, n(r)` and of `c.lwsp sp, n`. */
const [LW_MASK, LW_SP, C_LW_MASK, C_LW_SP] = [0x7fff, 0x2103, 0xef83, 0x4102];
/** All registers, with those of an FPU. */
const MAX_CONTEXT_BYTES = 320;

/** Data may look like such a load, so it must lie in a function or beside a label. */
export function switchesStacks(program: Program): boolean {
  const entry = program.functionAt(program.elf.entry);
  const isData = (at: number): boolean =>
    program.symbols.some((it) => !it.isFunction && it.address <= at && at < it.address + it.size);
  return program.elf.sections.some(({ address, size, executable }) => {
    const code = executable && program.codeAt(address, size) || [];
    for (let at = 0; at < code.length; at += 2) {
      const low = code[at] | code[at + 1] << 8;
      if ((low & LW_MASK) !== LW_SP && (low & C_LW_MASK) !== C_LW_SP) continue;
      const owner = program.functionAt(address + at);
      if (
        owner
          ? owner !== entry && startsAt(address + at, owner.address, program)
          : !isData(address + at)
      ) return true;
    }
  });
}

/** The second half of an instruction may look like a whole one. */
function startsAt(address: number, from: number, program: Program): boolean {
  while (from < address) from += (program.codeAt(from, 1)![0] & 3) === 3 ? 4 : 2;
  return from === address;
}

/** The core starts masked, and a kernel enables its interrupts as it starts its tasks. */
export function isMaskedTask(registers: CoreRegisters): boolean {
  return isMasked(registers) && !!registers.mie;
}

/** Each kernel saves the registers in an order of its own, so their end is unknown. */
export function resumptionsOf(top: number, words: number[], program: Program): Resumption[] {
  return words.flatMap((address, index) => {
    if (!followsCall(address, program)) return [];
    return Array.from({ length: MAX_CONTEXT_BYTES / 4 - index }, (_, above) => ({
      frame: { address, isReturn: true },
      registers: { pc: address - 2, sp: top + 4 * (index + 1 + above) },
    }));
  });
}
