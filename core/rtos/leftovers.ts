/**
 * Start-up code does not clear a heap, so the stack of a task that gave up outlasts a reset. Only
 * where a boot is known to have begun without such a stack does one prove a panic by itself.
 */
import type { Architecture } from "../arch/arch.ts";
import { Memory, type ReadMemory } from "../arch/memory.ts";
import { architectureOf } from "../arch/mod.ts";
import { wallClock } from "../clock.ts";
import type { Segment } from "../firmware/image.ts";
import type { Program } from "../firmware/program.ts";
import { joinRanges, type Range, rangeOf, uncovered } from "../firmware/ranges.ts";
import { findFatal } from "./fatal.ts";
import type { Ram, Scene } from "./kernel.ts";
import { PAGE_BYTES } from "./live_ram.ts";
import { MAX_HANDLER_BYTES, mayPark, signsIn } from "./parked.ts";
import { banksOf, sectionsOf, variablesOf } from "./ram_layout.ts";
import { backtraceAt, CONTEXT_WORDS } from "./saved_stack.ts";

/** As `._user_heap_stack` or `.stack_dummy`. Any other section may keep a copy of a crashed stack. */
const SCRATCH_SECTION = /^[._]*(user_|arm_lib_)?(heap|stack)(_?(heap|stack|dummy))?$/i;
/** As `_estack`, `__StackTop` or `_heap_end`. */
const SCRATCH_LABEL = /^_*(e|main_)?(heap|stack)(_?(top|end|limit|start|base))?_*$/i;

export interface Access {
  read: ReadMemory;
  /** Only for a chip that is held in reset. */
  write?(address: number, bytes: Uint8Array): Promise<void>;
}

export function mayHaveLeftovers(program: Program): boolean {
  const arch = architectureOf(program.elf);
  return !!arch?.contexts && mayPark(arch, program);
}

/**
 * Zeroes the signs of a handler in each stack that has given up, and resolves to the RAM that then
 * has none. It reads for `maxMs` at most.
 */
export async function sweep(
  program: Program,
  { read, write }: Access,
  maxMs: number,
): Promise<Range[]> {
  const arch = architectureOf(program.elf)!;
  // External RAM is out of reach until the firmware has set it up.
  const tryRead: ReadMemory = (address, size) => read(address, size).catch(() => undefined);
  const memory = new Memory(tryRead, arch.isMemory, PAGE_BYTES);
  const scene = { contexts: arch.contexts!, memory, program };
  const parts = await readUnset(scene, wallClock.now() + maxMs);
  const words = wordsIn(parts);
  const signs = signsIn(words, arch, program);
  const kept = sectionsOf(program).filter(({ name }) => !SCRATCH_SECTION.test(name));
  const erasable = signs.filter((at) => !kept.some(({ start, end }) => start <= at && at < end));
  const left = new Set(signs);
  for (const at of write ? await inDeadStacks(erasable, words, arch, scene) : []) {
    await write!(at, new Uint8Array(4)).then(() => left.delete(at), () => {});
  }
  const unswept = [...left].map((start) => ({ start, end: start + 4 }));
  return joinRanges(parts.map(rangeOf)).flatMap((range) => uncovered(range, unswept));
}

/** What start-up code does not set, in order of address. */
async function readUnset({ memory, program }: Ram, until: number): Promise<Segment[]> {
  const parts: Segment[] = [];
  const ranges = joinRanges(banksOf(program, SCRATCH_LABEL))
    .flatMap((bank) => uncovered(bank, variablesOf(program)));
  for (const range of ranges) {
    const end = range.end - range.end % 4;
    for (let address = 4 * Math.ceil(range.start / 4); address < end && wallClock.now() < until;) {
      const size = Math.min(PAGE_BYTES - address % PAGE_BYTES, end - address);
      const bytes = await memory.bytes(address, size);
      if (!bytes) break;
      parts.push({ address, bytes });
      address += size;
    }
  }
  return parts;
}

/** All but the zeros, of which most of a heap consists. */
function wordsIn(parts: Segment[]): Map<number, number> {
  const words = new Map<number, number>();
  for (const { address, bytes } of parts) {
    new Uint32Array(bytes.buffer).forEach((word, at) => word && words.set(address + 4 * at, word));
  }
  return words;
}

/** A sign that is in no chain of calls may be a crash's record, which firmware keeps on purpose. */
async function inDeadStacks(
  signs: number[],
  words: Map<number, number>,
  arch: Architecture,
  scene: Scene,
): Promise<Set<number>> {
  const found = new Set<number>();
  for (const sign of signs) {
    for (let top = sign; !found.has(sign) && top > sign - 4 * CONTEXT_WORDS; top -= 4) {
      const { frames = [] } = await backtraceAt(top, arch, scene) ?? {};
      if (frames.length < 2 || !findFatal({}, frames, scene.contexts, scene.program)) continue;
      const above = signs.filter((at) => top <= at && at < top + MAX_HANDLER_BYTES);
      const own = frames.map(({ address }) =>
        above.findIndex((at) => words.get(at)! >>> 1 === address >>> 1)
      );
      for (const at of above.slice(0, Math.max(...own) + 1)) found.add(at);
    }
  }
  return found;
}
