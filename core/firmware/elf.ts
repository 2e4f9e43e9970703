// The container of an ELF file, 32 or 64 bit in either byte order, as the System V gABI defines it.

import { Cursor } from "./cursor.ts";
import type { Segment } from "./image.ts";
import { invalidImage } from "./invalid.ts";

const MAGIC = [0x7f, 0x45, 0x4c, 0x46];
const ET_REL = 1;
const PT_LOAD = 1;

export function isElf(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

interface Table {
  offset: number;
  entrySize: number;
  count: number;
}

export class Elf {
  readonly is64: boolean;
  readonly littleEndian: boolean;
  readonly machine: number;
  readonly #type: number;
  readonly #programs: Table;

  constructor(readonly bytes: Uint8Array) {
    if (!isElf(bytes)) throw invalidImage("The file is not an ELF file. Check the path.");
    const [, , , , width, order] = new Cursor(bytes, true).take(16);
    if ((width !== 1 && width !== 2) || (order !== 1 && order !== 2)) {
      throw invalidImage("The ELF header is damaged. Build the file again.");
    }
    this.is64 = width === 2;
    this.littleEndian = order === 1;
    const header = this.cursor(bytes, 16);
    this.#type = header.u16();
    this.machine = header.u16();
    header.skip(this.is64 ? 12 : 8);
    const [programsAt, sectionsAt] = [this.word(header), this.word(header)];
    header.skip(6);
    this.#programs = { offset: programsAt, entrySize: header.u16(), count: header.u16() };
    // Linkers write the section table last, so a file that was cut short anywhere lacks its end.
    this.cursor(bytes, sectionsAt).skip(header.u16() * header.u16());
  }

  cursor(bytes: Uint8Array, offset: number = 0): Cursor {
    return new Cursor(bytes, this.littleEndian, offset);
  }

  /** A field that is as wide as an address. */
  word(cursor: Cursor): number {
    return this.is64 ? cursor.u64() : cursor.u32();
  }

  /** What a programmer writes: the file's part of each loadable segment, at its load address. */
  loadable(): Segment[] {
    if (this.#type === ET_REL) {
      throw invalidImage("The file is an object file with nothing to load. Name the linked image.");
    }
    const loads = this.#entries(this.#programs).flatMap((entry) => {
      if (entry.u32() !== PT_LOAD) return [];
      if (this.is64) entry.skip(4);
      const [offset, virtual, physical, size] = [0, 1, 2, 3].map(() => this.word(entry));
      return [{ offset, virtual, physical, size }];
    });
    // As in binutils and OpenOCD: some linkers leave every physical address at zero.
    const unset = loads.length > 1 && loads.every((load) => load.physical === 0);
    return loads.filter((load) => load.size > 0).map((load) => ({
      address: unset ? load.virtual : load.physical,
      bytes: this.cursor(this.bytes, load.offset).take(load.size),
    }));
  }

  #entries({ offset, entrySize, count }: Table): Cursor[] {
    const table = this.cursor(this.bytes, offset);
    return Array.from({ length: count }, () => this.cursor(table.take(entrySize)));
  }
}
