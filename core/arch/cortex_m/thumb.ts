// The little that diagnosis needs to know of Thumb instructions (ARMv7-M, chapter A5).

/** Whether the instruction that begins with this halfword loads or stores. */
export function accessOf(first: number): "reading" | "writing" | undefined {
  const by = (loads: unknown): "reading" | "writing" => loads ? "reading" : "writing";
  if (first >= 0xe800) {
    return [0xe8, 0xec, 0xf8].includes(first >> 8 & 0xfe) ? by(first & 0x10) : undefined;
  }
  if (first >> 11 === 0b01001) return "reading";
  if (first >> 12 === 0b0101) return by((first >> 9 & 7) >= 3);
  const isPushOrPop = (first & 0xf600) === 0xb400;
  return isPushOrPop || [6, 7, 8, 9, 12].includes(first >> 12) ? by(first & 0x800) : undefined;
}

/** Whether two halfwords end with WFI or WFE. */
export function endsWithSleep(first: number | undefined, last: number | undefined): boolean {
  return last === 0xbf30 || last === 0xbf20 ||
    (first === 0xf3af && (last === 0x8003 || last === 0x8002));
}

/** Whether an instruction takes the PC from a register or from memory, as a return does. */
export function jumpsIndirectly(first: number, second: number): boolean {
  // POP, BX or BXNS, and MOV
  if (first >> 8 === 0xbd || first >> 7 === 0x8e || (first & 0xff87) === 0x4687) return true;
  const isTable = (first & 0xfff0) === 0xe8d0 && (second & 0xffe0) === 0xf000;
  const loadsMany = (first & 0xffd0) === 0xe890 && second >> 15 === 1;
  return isTable || loadsMany || (first & 0xff70) === 0xf850 && second >> 12 === 15;
}

/** Whether two halfwords end with BL or BLX. */
export function endsWithCall(first: number, last: number): boolean {
  return (last & 0xff87) === 0x4780 || ((first & 0xf800) === 0xf000 && (last & 0xd000) === 0xd000);
}

/** How far ahead of the aligned PC the constant lies that an LDR or a VLDR loads. */
export function literalOffset(first: number, second: number): number | undefined {
  if (first >> 11 === 0b01001) return 4 * (first & 0xff);
  if (first === 0xf8df) return second & 0xfff;
  return (first & 0xffbf) === 0xed9f ? 4 * (second & 0xff) : undefined;
}
