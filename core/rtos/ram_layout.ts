/** Where a program's RAM lies, by its sections and labels. */
import type { Program } from "../firmware/program.ts";
import type { Range } from "../firmware/ranges.ts";
import { isSetAtStartUp } from "../firmware/start_up.ts";

/** A label that lies further above a section is in another memory. */
const MAX_HEAP_BYTES = 0x100000;

export function sectionsOf({ elf }: Program): (Range & { name: string })[] {
  return elf.sections.filter((it) => it.allocated && it.writable && it.size > 0)
    // GNU ld marks it writable when an .init_array goes into it.
    .filter(({ name }) => name !== ".text")
    .map(({ name, address, size }) => ({ name, start: address, end: address + size }));
}

/** Those sections that start-up code sets. */
export function variablesOf(program: Program): Range[] {
  return sectionsOf(program).filter(({ start }) => isSetAtStartUp(program, start));
}

/** A heap may have no section, but a label marks its end, or the stack above it. */
export function banksOf(program: Program, label: RegExp = /./): Range[] {
  const labels = program.symbols.filter(({ name }) => label.test(name));
  return sectionsOf(program).map(({ start, end }) => ({
    start,
    end: labels.reduce(
      (top, { address }) => address > top && address <= end + MAX_HEAP_BYTES ? address : top,
      end,
    ),
  }));
}
