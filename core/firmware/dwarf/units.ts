// The units of .debug_info, in DWARF 2 to 5. Entries are read when asked for and not kept.

import type { Elf } from "../elf.ts";
import { damagedElf } from "../invalid.ts";
import { Entry } from "./entry.ts";
import { type Encoding, IMPLICIT_CONST, openUnit } from "./forms.ts";
import { At } from "./names.ts";

const [UT_COMPILE, UT_PARTIAL] = [1, 3];

export interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  attributes: { name: number; form: number; constant?: number }[];
}

export function readUnits(elf: Elf): Unit[] {
  const units: Unit[] = [];
  for (const section = elf.open(".debug_info"); !section.done;) {
    const start = section.offset;
    const { body, offsetSize } = openUnit(section);
    const version = body.u16();
    if (version < 2 || version > 5) continue;
    if (version === 5 && ![UT_COMPILE, UT_PARTIAL].includes(body.u8())) continue;
    const early = version === 5 ? body.u8() : undefined;
    const abbreviationsAt = body.uint(offsetSize);
    const encoding = { version, offsetSize, addressSize: early ?? body.u8() };
    if (![2, 4, 8].includes(encoding.addressSize)) throw damagedElf();
    const extent = { start, rootAt: body.offset, end: section.offset, abbreviationsAt };
    units.push(new Unit(elf, units, encoding, extent));
  }
  return units;
}

export class Unit {
  /** Where the entries with children end, once seen. LLVM does not write that down. */
  readonly ends = new Map<number, number>();
  #root?: Entry;
  #abbreviations?: Map<number, Abbreviation>;

  constructor(
    readonly elf: Elf,
    readonly all: Unit[],
    readonly encoding: Encoding,
    readonly extent: { start: number; rootAt: number; end: number; abbreviationsAt: number },
  ) {}

  get root(): Entry {
    return this.#root ??= new Entry(this, this.extent.rootAt);
  }

  abbreviation(code: number): Abbreviation {
    const found = (this.#abbreviations ??= this.#readAbbreviations()).get(code);
    if (!found) throw damagedElf();
    return found;
  }

  /** An entry of the unit's table in .debug_addr. */
  addressAt(index: number): number {
    const { addressSize } = this.encoding;
    const base = this.root.number(At.addressesBase) ?? 0;
    return this.elf.open(".debug_addr", base + index * addressSize).uint(addressSize);
  }

  stringAt(index: number): string {
    const { offsetSize } = this.encoding;
    const base = this.root.number(At.stringsBase) ?? 0;
    const offset = this.elf.open(".debug_str_offsets", base + index * offsetSize).uint(offsetSize);
    return this.elf.open(".debug_str", offset).string();
  }

  #readAbbreviations(): Map<number, Abbreviation> {
    const table = new Map<number, Abbreviation>();
    const from = this.elf.open(".debug_abbrev", this.extent.abbreviationsAt);
    for (let code = from.uleb(); code !== 0; code = from.uleb()) {
      const entry: Abbreviation = { tag: from.uleb(), hasChildren: from.u8() > 0, attributes: [] };
      for (;;) {
        const [name, form] = [from.uleb(), from.uleb()];
        if (form === 0) break;
        const constant = form === IMPLICIT_CONST ? from.sleb() : undefined;
        entry.attributes.push({ name, form, constant });
      }
      table.set(code, entry);
    }
    return table;
  }
}
