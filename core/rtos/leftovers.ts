/**
 * Start-up code does not clear a heap, so the stack of a task that gave up outlasts a reset. Only
 * where a boot is known to have begun without such a stack does one prove a panic by itself.
 */
import { architectureOf } from "../arch/mod.ts";
import { wallClock } from "../clock.ts";
import type { Program } from "../firmware/program.ts";
import { joinRanges, type Range, uncovered } from "../firmware/ranges.ts";
import { mayPark, signsIn } from "./parked.ts";
import { banksOf, sectionsOf, variablesOf } from "./ram_layout.ts";

const BLOCK_BYTES = 4096;
/** Any other section or label may keep something for the next boot, such as a crash's record. */
const SCRATCH = /heap|stack|pool/i;

export interface Access {
  read(address: number, size: number): Promise<Uint8Array | undefined>;
  /** Only for a chip that is held in reset. */
  write?(address: number, bytes: Uint8Array): Promise<void>;
}

export function mayHaveLeftovers(program: Program): boolean {
  const arch = architectureOf(program.elf);
  return !!arch?.contexts && mayPark(arch, program);
}

/**
 * Resolves to the RAM that has no sign of a handler, once those on heaps and stacks are erased.
 * It reads for `maxMs` at most.
 */
export async function sweep(
  program: Program,
  { read, write }: Access,
  maxMs: number,
): Promise<Range[]> {
  const words = await readWords(program, read, wallClock.now() + maxMs);
  const kept = sectionsOf(program).filter(({ name }) => !SCRATCH.test(name));
  for (const at of signsIn(words, architectureOf(program.elf)!, program)) {
    const isKept = kept.some(({ start, end }) => start <= at && at < end);
    const isErased = !isKept && await write?.(at, new Uint8Array(4)).then(() => true, () => false);
    if (!isErased) words.delete(at);
  }
  return joinRanges(words.keys().map((start) => ({ start, end: start + 4 })).toArray());
}

async function readWords(
  program: Program,
  read: Access["read"],
  until: number,
): Promise<Map<number, number>> {
  const words = new Map<number, number>();
  const ranges = joinRanges(banksOf(program, SCRATCH))
    .flatMap((bank) => uncovered(bank, variablesOf(program)));
  for (const range of ranges) {
    const [start, end] = [4 * Math.ceil(range.start / 4), range.end - range.end % 4];
    for (let at = start; at < end && wallClock.now() < until; at += BLOCK_BYTES) {
      // External RAM is out of reach until the firmware has set it up.
      const bytes = await read(at, Math.min(BLOCK_BYTES, end - at)).catch(() => undefined);
      if (!bytes) break;
      const block = new Uint32Array(Uint8Array.from(bytes).buffer);
      block.forEach((word, index) => words.set(at + 4 * index, word));
    }
  }
  return words;
}
