// What a program's RISC-V code says of whether a core can leave the place where it is, and for where.

import type { ElfSymbol } from "../../firmware/elf_symbols.ts";
import type { Program } from "../../firmware/program.ts";
import type { Reference } from "../../firmware/stages.ts";
import type { Frame } from "../backtrace_text.ts";
import { type Instruction, instructionAt, isIdle, isReturn, targetOf } from "./instructions.ts";

const [MAX_IDLE_BYTES, MAX_FOLLOWED] = [16, 4096];

export function endlessLoopAt(address: number, program: Program): number | undefined {
  const firstBusy = (from: number): [number, Instruction] | undefined =>
    instructionsIn(from, from + MAX_IDLE_BYTES, program).find(([, it]) => !isIdle(it));
  const [end, last] = firstBusy(address) ?? [];
  const start = last?.kind === "jump" ? last.target : undefined;
  return start !== undefined && start <= address && firstBusy(start)?.[0] === end
    ? start
    : undefined;
}

/** It follows the code, since a handler in assembly has no symbol that gives its end. */
export function liesInLoop(address: number, program: Program): boolean {
  const reached = new Set([address]);
  for (const at of reached) {
    const it = instructionAt(at, program);
    const target = targetOf(it);
    if (!it || reached.size > MAX_FOLLOWED) return true;
    if (it.kind === "jump" && target === undefined && !isReturn(it)) return true;
    for (const next of [target ?? [], it.kind === "jump" ? [] : at + it.size].flat()) {
      if (next === address) return true;
      reached.add(next);
    }
  }
  return false;
}

export function codeAhead(frame: Frame, program: Program): Set<number> | undefined {
  const startsFunction = (at: number): boolean => program.functionAt(at)?.address === at;
  if (frame.isReturn && startsFunction(frame.address)) return new Set();
  const reached = new Set([frame.address]);
  for (const at of reached) {
    const it = instructionAt(at, program);
    const target = targetOf(it);
    if (!it || reached.size > MAX_FOLLOWED) return undefined;
    if (it.kind === "jump" && target === undefined) return undefined;
    if (target !== undefined) reached.add(target);
    const ends = it.kind === "jump" || it.kind === "call" && startsFunction(at + it.size);
    if (!ends) reached.add(at + it.size);
  }
  return reached;
}

export function jumpsByPointer({ address, size }: ElfSymbol, program: Program): boolean {
  return instructionsIn(address, address + size, program)
    .some(([, it]) => it.kind === "jump" && it.target === undefined && !isReturn(it));
}

export function branchesTo(address: number, program: Program): number[] {
  const { address: start = 0, size = 0 } = program.functionAt(address) ?? {};
  const all = instructionsIn(start, start + size, program).toArray();
  // What ends just before the straight code that leads to the address
  const [at, last] =
    all.findLast(([at, { kind, size }]) =>
      at + size <= address && ["jump", "call", "branch"].includes(kind)
    ) ?? [];
  const entry = last ? at! + last.size : start;
  const leading = all.filter(([at, it]) => {
    const target = targetOf(it);
    return at !== address && target !== undefined && entry <= target && target <= address;
  });
  return [...last?.kind === "branch" ? [at!] : [], ...leading.map(([at]) => at)];
}

export function findReferences(start: number, end: number, program: Program): Reference[] {
  const uppers = new Map<number, number | undefined>();
  return instructionsIn(start, end, program).flatMap(([at, it]): Reference[] => {
    if ("target" in it && it.target !== undefined) {
      return [{ at, target: it.target, isBranch: true, isCall: it.kind === "call" }];
    }
    const upper = it.kind === "add" ? uppers.get(it.from) : undefined;
    if ("to" in it) uppers.set(it.to, it.kind === "other" ? it.value : undefined);
    if (it.kind !== "add" || upper === undefined) return [];
    return [{ at, target: upper + it.offset >>> 0, isBranch: false }];
  }).toArray();
}

function* instructionsIn(
  start: number,
  end: number,
  program: Program,
): Generator<[number, Instruction]> {
  for (let at = start, it; at < end && (it = instructionAt(at, program)); at += it.size) {
    yield [at, it];
  }
}
