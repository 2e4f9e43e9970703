/** Firmware may keep a copy of a crashed stack for its next boot. That is no task, and must stay whole. */
import type { Architecture } from "../arch/arch.ts";
import type { Program } from "../firmware/program.ts";
import { covers, type Range } from "../firmware/ranges.ts";
import { INNER_BYTES } from "./kernel.ts";
import { banksOf, sectionsOf } from "./ram_layout.ts";

const RECORD = /dump|crash|mortem|snapshot|retain|persist|backup|copy|panic|record|(?<!de)fault/i;
/** As `backup_stack` or `record_pool`, on which a task may well run. */
const STACK = /^(?!.*dump).*(st(ac)?ks?|pool|heap)([._]?\d+)*$/i;
/** A compiler folds a small offset into a label's address, as that of the heap's start. */
const OFFSET_BYTES = 64;

const found = new WeakMap<Program, Range[]>();

export function liesInRecord(at: number, arch: Architecture, program: Program): boolean {
  if (!found.has(program)) found.set(program, [...named(program), ...fixed(arch, program)]);
  return covers(found.get(program)!, at);
}

/** Only such a record is ruled out as a task's stack. */
export function liesInSureRecord(at: number, arch: Architecture, program: Program): boolean {
  const variable = program.symbols.find((it) => it.size > 0 && covers([from(it)], at));
  return !STACK.test(variable?.name ?? "") && liesInRecord(at, arch, program);
}

function named(program: Program): Range[] {
  return [...sectionsOf(program), ...program.symbols.map((it) => ({ ...it, ...from(it) }))]
    .filter(({ name }) => RECORD.test(name));
}

/** What lies in no section, at an address that the code spells out. A heap's blocks have none. */
function fixed(arch: Architecture, program: Program): Range[] {
  const [{ symbols }, sections] = [program, sectionsOf(program)];
  const constants = symbols.filter((it) => it.isFunction && it.size > 0)
    .flatMap((it) => arch.constantsIn!(from(it), program));
  const banks = banksOf(program);
  return [...new Set(constants)].filter((it) =>
    covers(banks, it) && !covers(sections, it) &&
    symbols.every(({ address }) => Math.abs(address - it) > OFFSET_BYTES)
  ).map((address) => from({ address }));
}

/** A label has no size. */
function from({ address, size }: { address: number; size?: number }): Range {
  return { start: address, end: address + (size || INNER_BYTES) };
}
