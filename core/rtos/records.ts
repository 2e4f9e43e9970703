/** Firmware may keep a copy of a crashed stack for its next boot. That is no task, and must stay whole. */
import type { Architecture } from "../arch/arch.ts";
import type { Program } from "../firmware/program.ts";
import { covers, type Range } from "../firmware/ranges.ts";
import { INNER_BYTES } from "./kernel.ts";
import { banksOf, sectionsOf } from "./ram_layout.ts";

/** Nothing is written to what may be one. */
const RECORD = /dump|crash|mortem|snapshot|retain|persist|backup|copy|panic|record|(?<!de)fault/i;
/** As `core_dump` or `faultInfo`. A task may well run on `backup_mem` or `dump_stack`. */
const SURE_RECORD =
  /(dump|mortem|(crash|(?<!de)fault|panic)_?(record|report|info|log|data))([._]\d+)?$/i;
/** A compiler folds a small offset into a label's address, as that of the heap's start. */
const OFFSET_BYTES = 64;

const found = new WeakMap<Program, Range[]>();

export function liesInRecord(at: number, arch: Architecture, program: Program): boolean {
  if (!found.has(program)) {
    found.set(program, [...named(program, program.symbols, RECORD), ...fixed(arch, program)]);
  }
  return covers(found.get(program)!, at);
}

/** Only such a record is ruled out as a task's stack. What follows a label may be anything. */
export function liesInSureRecord(at: number, program: Program): boolean {
  return covers(named(program, program.symbols.filter(({ size }) => size > 0), SURE_RECORD), at);
}

function named(program: Program, symbols: Program["symbols"], pattern: RegExp): Range[] {
  return [...sectionsOf(program), ...symbols.map((it) => ({ ...it, ...from(it) }))]
    .filter(({ name }) => pattern.test(name));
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
