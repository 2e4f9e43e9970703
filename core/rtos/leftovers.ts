/**
 * Start-up code does not clear a heap, so the stack of a task that gave up outlasts a reset. Only
 * where a boot is known to have begun without such a stack does one prove a panic by itself.
 */
import type { Architecture } from "../arch/arch.ts";
import { Memory, type ReadMemory } from "../arch/memory.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Program } from "../firmware/program.ts";
import { covers, joinRanges, type Range, uncovered } from "../firmware/ranges.ts";
import { findFatal } from "./fatal.ts";
import type { Ram, Scene } from "./kernel.ts";
import { LiveRam, PAGE_BYTES, pagesOf, wordsOf } from "./live_ram.ts";
import { MAX_HANDLER_BYTES, mayLeadTo, mayPark, signsIn } from "./parked.ts";
import { banksOf, sectionsOf, variablesOf } from "./ram_layout.ts";
import { liesInRecord } from "./records.ts";
import { backtraceAt, CONTEXT_WORDS } from "./saved_stack.ts";

/** As `._user_heap_stack` or `.stack_dummy`. Any other section may keep a copy of a crashed stack. */
const SCRATCH_SECTION = /^[._]*(user_|arm_lib_)?(heap|stack)(_?(heap|stack|dummy))?$/i;
/** As `_estack`, `__StackTop` or `_heap_end`. */
const SCRATCH_LABEL = /^_*(e|main_)?(heap|stack)(_?(top|end|limit|start|base))?_*$/i;

export interface Access {
  read: ReadMemory;
  /** Only for a chip that is held in reset. */
  write?(address: number, bytes: Uint8Array): Promise<void>;
  /** A flash loader runs in RAM, so no firmware can count on its heap after one. */
  followsFlash?: boolean;
}

export function mayHaveLeftovers(program: Program): boolean {
  const arch = architectureOf(program.elf);
  return !!arch?.contexts && mayPark(arch, program);
}

/**
 * Zeroes the signs of a handler in each stack that has given up, and resolves to the RAM that then
 * has none.
 */
export async function sweep(
  program: Program,
  { read, write, followsFlash }: Access,
): Promise<Range[]> {
  const arch = architectureOf(program.elf)!;
  // External RAM is out of reach until the firmware has set it up.
  const tryRead: ReadMemory = (address, size) => read(address, size).catch(() => undefined);
  const memory = new Memory(tryRead, arch.isMemory, PAGE_BYTES);
  const scene = { contexts: arch.contexts!, memory, program };
  const { pages, words } = await readUnset(scene);
  const signs = signsIn(words, arch, program);
  const kept = sectionsOf(program).filter(({ name }) => !SCRATCH_SECTION.test(name));
  const erasable = signs.filter((at) =>
    write && !covers(kept, at) && !liesInRecord(at, arch, program)
  );
  const left = new Set(signs);
  const tops = followsFlash
    ? erasable.flatMap((at) => Array.from({ length: CONTEXT_WORDS }, (_, index) => at - 4 * index))
    : await savedPointersBelow(erasable, words, scene);
  for (const at of await inDeadStacks(erasable, tops, words, arch, scene)) {
    await write!(at, new Uint8Array(4)).then(() => left.delete(at), () => {});
  }
  const unswept = [...left].map((start) => ({ start, end: start + 4 }));
  return joinRanges(pages).flatMap((range) => uncovered(range, unswept));
}

/** What start-up code does not set, in order of address. Most of a heap is zeros, which are left out. */
async function readUnset(
  { memory, program }: Ram,
): Promise<{ pages: Range[]; words: Map<number, number> }> {
  const [pages, words]: [Range[], Map<number, number>] = [[], new Map()];
  const ranges = joinRanges(banksOf(program, SCRATCH_LABEL))
    .flatMap((bank) => uncovered(bank, variablesOf(program)));
  for (const range of ranges) {
    for (const start of pagesOf(range)) {
      const found = await wordsOf(start, memory);
      if (found.length === 0) break;
      pages.push({ start, end: start + PAGE_BYTES });
      for (const [at, word] of found) if (word && covers([range], at)) words.set(at, word);
    }
  }
  return { pages, words };
}

/**
 * A copy of a stack has the same bytes, but no control block. One on the heap outlasts its kernel's
 * lists, and of the variables, only their types tell.
 */
async function savedPointersBelow(
  signs: number[],
  unset: Map<number, number>,
  scene: Scene,
): Promise<Set<number>> {
  const found = new Set<number>();
  if (signs.length === 0) return found;
  const ram = await LiveRam.read(scene);
  for (const [at, word] of [...unset, ...ram.words]) {
    if (!mayLeadTo(word, signs)) continue;
    if (!ram.isVariable(at) || await ram.isSaved(at)) found.add(word);
  }
  return found;
}

/** A sign that is in no chain of calls may be a crash's record, which firmware keeps on purpose. */
async function inDeadStacks(
  signs: number[],
  tops: Iterable<number>,
  words: Map<number, number>,
  arch: Architecture,
  scene: Scene,
): Promise<Set<number>> {
  const found = new Set<number>();
  for (const top of tops) {
    const above = signs.filter((at) => top <= at && at < top + MAX_HANDLER_BYTES);
    if (found.has(above[0])) continue;
    const { frames = [] } = await backtraceAt(top, arch, scene) ?? {};
    if (frames.length < 2 || !findFatal({}, frames, scene.contexts, scene.program)) continue;
    const own = frames.map(({ address }) =>
      above.findIndex((at) => words.get(at)! >>> 1 === address >>> 1)
    );
    for (const at of above.slice(0, Math.max(...own) + 1)) found.add(at);
  }
  return found;
}
