// What a program's Thumb code says of whether a core can leave the place where it is.

import type { ElfSymbol } from "../../firmware/elf_symbols.ts";
import type { Program } from "../../firmware/program.ts";
import type { FindReferences, Reference } from "../../firmware/stages.ts";
import type { Frame } from "../backtrace_text.ts";
import { conditionalAt } from "./conditional.ts";
import { endsWithCall, endsWithSleep, jumpsIndirectly, literalOffset } from "./thumb.ts";

const [NOP, WFE, WFI] = [0xbf00, 0xbf20, 0xbf30];
export const BX_LR = 0x4770;
const MAX_IDLE_BYTES = 16;

const literals = new WeakMap<ElfSymbol, Set<number>>();

/** The start of the loop around an address, if it has no way out and does nothing but wait. */
export function endlessLoopAt(address: number, program: Program): number | undefined {
  const isIdle = (at: number): boolean => [NOP, WFE, WFI].includes(halfword(at, program));
  let end = address;
  while (isIdle(end) && end < address + MAX_IDLE_BYTES) end += 2;
  if (halfword(end, program) >> 11 !== 0b11100) return undefined;
  const start = branchTarget(end, program)!;
  for (let at = start; at < address; at += 2) if (!isIdle(at)) return undefined;
  return start <= address ? start : undefined;
}

/** Whether a later branch of its function leads back to an address or before it. True if unknown. */
export function liesInLoop(address: number, program: Program): boolean {
  const symbol = program.functionAt(address);
  if (!symbol?.size) return true;
  for (let at = address; at < symbol.address + symbol.size; at += 2) {
    const target = branchTarget(at, program);
    if (target !== undefined && target >= symbol.address && target <= address) return true;
    if (halfword(at, program) >= 0xe800) at += 2;
  }
  return false;
}

/** `depth` is how far it looks into calls, after which the compiler may have put other code. */
export function codeAhead(
  frame: Frame,
  program: Program,
  depth: number = 1,
): Set<number> | undefined {
  const symbol = program.functionAt(frame.address - (frame.isReturn ? 2 : 0));
  if (!symbol?.size) return undefined;
  const [start, end] = [symbol.address, symbol.address + symbol.size];
  const returns = (address?: number): boolean =>
    address === undefined || depth === 0 ||
    !codeAhead({ address, isReturn: false }, program, depth - 1);
  if (frame.isReturn && !returns(callBefore(frame.address, program)?.target)) return new Set();
  const [reached, conditional] = [new Set([frame.address]), new Set<number>()];
  for (const at of reached) {
    if (at >= end || literalsOf(symbol, program).has(at)) continue;
    const [first, second] = [halfword(at, program), halfword(at + 2, program)];
    if (jumpsIndirectly(first, second)) return undefined;
    for (const each of conditionalAt(at, program)) conditional.add(each);
    const target = cbzTarget(at, first) ?? targetOf(at, first, second);
    if (target !== undefined && start <= target && target < end) reached.add(target);
    else if (target !== undefined && returns(target)) return undefined;
    const call = calledAt(at, first, second);
    // On ARMv6-M, BL also serves as a long jump.
    if (call !== undefined && start < call && call < end) return undefined;
    const ends = target === undefined ? !returns(call) : isAlways(first, second);
    if (!ends || conditional.has(at)) reached.add(at + (first >= 0xe800 ? 4 : 2));
  }
  return reached;
}

/** Where a function loads constants from. They may follow a call that never returns. */
function literalsOf(symbol: ElfSymbol, program: Program): Set<number> {
  if (literals.has(symbol)) return literals.get(symbol)!;
  const found = new Set<number>();
  for (let at = symbol.address; at < symbol.address + symbol.size;) {
    const first = halfword(at, program);
    if (!found.has(at)) {
      const offset = literalOffset(first, halfword(at + 2, program));
      if (offset !== undefined) found.add(at - at % 4 + 4 + offset);
    }
    at += found.has(at) || first >= 0xe800 ? 4 : 2;
  }
  literals.set(symbol, found);
  return found;
}

/** BX of any register but LR, or a linker's veneer. */
export function jumpsByPointer({ address, size }: ElfSymbol, program: Program): boolean {
  for (let at = address; at < address + size; at += 2) {
    const code = halfword(at, program);
    if ((code & 0xff87) === 0x4700 && code !== BX_LR) return true;
    if ((code & 0xff7f) === 0xf85f && halfword(at + 2, program) >> 12 === 15) return true;
  }
  return false;
}

export function callBefore(address: number, program: Program): { target?: number } | undefined {
  const [first, last] = [halfword(address - 4, program), halfword(address - 2, program)];
  return endsWithCall(first, last) ? { target: calledAt(address - 4, first, last) } : undefined;
}

export function followsSleep(address: number, program: Program): boolean {
  return endsWithSleep(halfword(address - 4, program), halfword(address - 2, program));
}

/** Compilers share the tail of like calls, so only these tell which lines may have led there. */
export function branchesTo(address: number, program: Program): number[] {
  const { address: start = 0, size = 0 } = program.functionAt(address) ?? {};
  const branches: [at: number, target: number][] = [];
  // Where the straight code that ends at the address begins, and the branch that falls into it.
  let [entry, falling]: [number, number[]] = [start, []];
  for (let at = start, next; at < start + size; at = next) {
    const [first, second] = [halfword(at, program), halfword(at + 2, program)];
    next = at + (first >= 0xe800 ? 4 : 2);
    const target = cbzTarget(at, first) ?? branchTarget(at, program);
    if (target !== undefined && at !== address) branches.push([at, target]);
    const leaves = first >> 8 === 0xbd || first === BX_LR ||
      first >= 0xf000 && endsWithCall(first, second);
    if (at >= address || target === undefined && !leaves) continue;
    [entry, falling] = [next, leaves || isAlways(first, second) ? [] : [at]];
  }
  return [
    ...falling,
    ...branches.filter(([, to]) => entry <= to && to <= address).map(([at]) => at),
  ];
}

/** It takes each halfword for an instruction, so most of what it finds leads to no function. */
export const findReferences: FindReferences = (start, end, program) => {
  const found: Reference[] = [];
  const code = program.codeAt(start, end - start) ?? [];
  for (let at = start, index = 0; index < code.length; at += 2, index += 2) {
    const first = code[index] | code[index + 1] << 8;
    const second = code[index + 2] | code[index + 3] << 8;
    const called = calledAt(at, first, second);
    const target = called ?? targetOf(at, first, second);
    if (target !== undefined) found.push({ at, target, isBranch: true, isCall: target === called });
    if (at % 4 === 0 && first & 1) {
      found.push({ at, target: second * 0x10000 + first - 1, isBranch: false });
    }
  }
  return found;
};

/** BL differs from the longest B in one bit. */
function calledAt(at: number, first: number, second: number): number | undefined {
  const isCall = first >> 11 === 0b11110 && (second & 0xd000) === 0xd000;
  return isCall ? targetOf(at, first, second ^ 0x4000) : undefined;
}

function cbzTarget(at: number, first: number): number | undefined {
  return (first & 0xf500) === 0xb100 ? at + 4 + (first >> 3 & 0x40 | first >> 2 & 0x3e) : undefined;
}

/** Of a branch. */
function isAlways(first: number, second: number): boolean {
  return first >> 11 === 0b11100 || first >= 0xf000 && (second & 0x1000) !== 0;
}

function branchTarget(at: number, program: Program): number | undefined {
  return targetOf(at, halfword(at, program), halfword(at + 2, program));
}

/** Of the four encodings of B (ARMv7-M, A7.7.12). */
function targetOf(at: number, first: number, second: number): number | undefined {
  const by = (halfwords: number, bits: number): number =>
    at + 4 + 2 * (halfwords << 32 - bits >> 32 - bits);
  if (first >> 12 === 0b1101) return (first >> 9 & 7) === 7 ? undefined : by(first, 8);
  if (first >> 11 === 0b11100) return by(first, 11);
  if (first >> 11 !== 0b11110 || second >> 14 !== 0b10) return undefined;
  const [sign, j1, j2, low] = [first >> 10 & 1, second >> 13 & 1, second >> 11 & 1, second & 0x7ff];
  if (second & 0x1000) {
    const top = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
    return by(top << 21 | (first & 0x3ff) << 11 | low, 24);
  }
  if ((first >> 7 & 7) === 7) return undefined;
  return by(sign << 19 | j2 << 18 | j1 << 17 | (first & 0x3f) << 11 | low, 20);
}

export function halfword(address: number, program: Program): number {
  const [low, high] = program.codeAt(address, 2) ?? [0, 0];
  return low | high << 8;
}
