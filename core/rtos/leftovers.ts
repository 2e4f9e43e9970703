/**
 * Start-up code does not clear a heap, so the stack of a task that gave up outlasts a reset. Only
 * where a boot is known to have begun without such a stack does one prove a panic by itself.
 */
import type { Architecture } from "../arch/arch.ts";
import { Memory, type ReadMemory } from "../arch/memory.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Program } from "../firmware/program.ts";
import { covers, joinRanges, type Range, uncovered } from "../firmware/ranges.ts";
import { signsIn } from "./busy_handlers.ts";
import { findFatal } from "./fatal.ts";
import type { Ram, Scene } from "./kernel.ts";
import { LiveRam, PAGE_BYTES, pagesOf, wordsOf } from "./live_ram.ts";
import { mayLeadTo, mayPark } from "./parked.ts";
import { banksOf, sectionsOf, variablesOf } from "./ram_layout.ts";
import { liesInRecord } from "./records.ts";
import { backtraceAt } from "./saved_stack.ts";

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
  for (const at of followsFlash ? erasable : await inListedStacks(erasable, arch, scene)) {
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

/** A copy that firmware keeps for its next boot has the same bytes, but no kernel lists it. */
async function inListedStacks(
  signs: number[],
  arch: Architecture,
  scene: Scene,
): Promise<Set<number>> {
  const found = new Set<number>();
  if (signs.length === 0) return found;
  // Start-up code has yet to clear the variables of the boot that has ended.
  const ram = await LiveRam.read(scene);
  for (const [holder, top] of ram.words) {
    if (!mayLeadTo(top, signs) || !ram.isListed(holder) && !await ram.isSaved(holder)) continue;
    const { frames = [] } = await backtraceAt(top, arch, scene) ?? {};
    if (frames.length < 2 || !findFatal({}, frames, scene.contexts, scene.program)) continue;
    const end = Math.max(...frames.map(({ sp }) => sp ?? top));
    for (const at of signs) if (top <= at && at < end) found.add(at);
  }
  return found;
}
