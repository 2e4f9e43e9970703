/** The RAM that a program uses, found from its variables alone. A heap is mostly unused, and slow to read. */
import type { Memory } from "../arch/memory.ts";
import { covers, type Range } from "../firmware/ranges.ts";
import { savedStackPointers } from "./control_blocks.ts";
import { INNER_BYTES, type Ram } from "./kernel.ts";
import { banksOf, variablesOf } from "./ram_layout.ts";

export const PAGE_BYTES = 1024;
const MAX_BYTES = 512 * 1024;
/** How far a task's control block may reach below and above its link in a list. */
const [BELOW_LINK, ABOVE_LINK] = [64, 320];

export class LiveRam {
  /** By their addresses. */
  readonly words = new Map<number, number>();
  /** There was too much of it. */
  isPartial = false;
  readonly #variables: Range[];
  #links?: number[];
  #saved?: Set<number>;

  private constructor(private readonly source: Ram) {
    this.#variables = variablesOf(source.program);
  }

  /** Reads the variables, and then whatever lies near an address that it has read. */
  static async read({ memory, program }: Ram): Promise<LiveRam> {
    const ram = new LiveRam({ memory, program });
    const banks = banksOf(program);
    const pages = new Set(ram.#variables.flatMap(pagesOf));
    for (const page of pages) {
      ram.isPartial = 4 * ram.words.size >= MAX_BYTES;
      if (ram.isPartial) break;
      for (const [at, word] of await wordsOf(page, memory)) {
        ram.words.set(at, word);
        const bank = banks.find(({ start, end }) => start <= word && word <= end);
        if (!bank) continue;
        const near = {
          start: Math.max(word - INNER_BYTES, bank.start),
          end: Math.min(word + INNER_BYTES, bank.end),
        };
        for (const each of pagesOf(near)) pages.add(each);
      }
    }
    return ram;
  }

  /** Whether the program's types say that a word is the saved stack pointer of a kernel's task. */
  async isSaved(holder: number): Promise<boolean> {
    this.#saved ??= await savedStackPointers(this.source, (at) => this.words.has(at));
    return this.#saved.has(holder);
  }

  /** Whether a word lies in a block on the heap that a list of this boot holds. */
  isListed(holder: number): boolean {
    return this.#listed.some((link) => link - BELOW_LINK <= holder && holder < link + ABOVE_LINK);
  }

  isVariable(address: number): boolean {
    return covers(this.#variables, address);
  }

  get #listed(): number[] {
    return this.#links ??= this.words.keys().filter((at) => this.isVariable(at))
      .flatMap((head) => this.#listAt(head)).filter((link) => !this.isVariable(link)).toArray();
  }

  /** The links of a doubly linked list, if a whole one starts here. It may be a ring. */
  #listAt(head: number): number[] {
    const { words } = this;
    const links: number[] = [];
    for (let at = head;;) {
      const next = words.get(at)!;
      if (next === head || next === 0) return words.get(head + 4) === at ? links : [];
      const back = words.get(next + 4);
      if (!words.has(next) || back !== at && (back !== 0 || at !== head)) return [];
      links.push(at = next);
    }
  }
}

/** By their addresses. There are none where the page cannot be read. */
export async function wordsOf(page: number, memory: Memory): Promise<[number, number][]> {
  const bytes = await memory.bytes(page, PAGE_BYTES);
  return Array.from(
    new Uint32Array(bytes?.buffer ?? new ArrayBuffer()),
    (word, index) => [page + 4 * index, word],
  );
}

export function pagesOf({ start, end }: Range): number[] {
  const first = start - start % PAGE_BYTES;
  return Array.from(
    { length: Math.ceil((end - first) / PAGE_BYTES) },
    (_, index) => first + index * PAGE_BYTES,
  );
}
