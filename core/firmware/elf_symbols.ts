import { type Elf, EM_ARM } from "./elf.ts";

const [STT_NOTYPE, STT_OBJECT, STT_FUNC] = [0, 1, 2];
const [STB_LOCAL, STB_WEAK] = [0, 2];

export interface ElfSymbol {
  name: string;
  address: number;
  size: number;
  isFunction: boolean;
  isLocal: boolean;
  isWeak: boolean;
}

/** The defined functions, objects and labels. A stripped file has none. */
export function readSymbols(elf: Elf): ElfSymbol[] {
  const symbols: ElfSymbol[] = [];
  for (const table = elf.open(".symtab"); !table.done;) {
    const nameAt = table.u32();
    const extent32 = elf.is64 ? undefined : [table.u32(), table.u32()];
    const [info, , section] = [table.u8(), table.u8(), table.u16()];
    const [value, size] = extent32 ?? [table.u64(), table.u64()];
    const [binding, type] = [info >> 4, info & 0xf];
    if (section === 0 || ![STT_NOTYPE, STT_OBJECT, STT_FUNC].includes(type)) continue;
    const isFunction = type === STT_FUNC;
    symbols.push({
      name: elf.open(".strtab", nameAt).string(),
      // The lowest bit of a Thumb function's value is a mark, and no part of its address.
      address: isFunction && elf.machine === EM_ARM ? value - value % 2 : value,
      // A wrong `.size` in assembly can give gigabytes, which no search of the code would survive.
      size: isFunction && size > elf.bytes.length ? 0 : size,
      isFunction,
      isLocal: binding === STB_LOCAL,
      isWeak: binding === STB_WEAK,
    });
  }
  return symbols;
}
