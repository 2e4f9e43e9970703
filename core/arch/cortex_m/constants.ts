import type { Program } from "../../firmware/program.ts";
import type { Range } from "../../firmware/ranges.ts";
import { halfword } from "./loops.ts";
import { literalOffset } from "./thumb.ts";

const [MOVW, MOVT] = [0xf240, 0xf2c0];

/** Those that a function loads from its own pool of literals, or builds from two halves. */
export function constantsIn({ start, end }: Range, program: Program): number[] {
  const [found, lowHalves] = [[] as number[], new Map<number, number>()];
  for (let at = start; at < end;) {
    const [first, second] = [halfword(at, program), halfword(at + 2, program)];
    const literal = at + 4 - at % 4 + (literalOffset(first, second) ?? Infinity);
    if (literal < end) {
      found.push(halfword(literal + 2, program) * 0x10000 + halfword(literal, program));
    }

    const register = second >> 8 & 15;
    const half = (first & 15) << 12 | (first & 0x400) << 1 | second >> 4 & 0x700 | second & 0xff;
    if ((first & 0xfbf0) === MOVW) lowHalves.set(register, half);
    if ((first & 0xfbf0) === MOVT) found.push(half * 0x10000 + (lowHalves.get(register) ?? 0));
    at += first >= 0xe800 ? 4 : 2;
  }
  return found;
}
