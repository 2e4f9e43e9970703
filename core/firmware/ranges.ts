import { formatAddress } from "../bytes.ts";
import type { Segment } from "./image.ts";

/** `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

export function rangeOf({ address, bytes }: Segment): Range {
  return { start: address, end: address + bytes.length };
}

export function overlap(a: Range, b: Range): boolean {
  return Math.max(a.start, b.start) < Math.min(a.end, b.end);
}

export function covers(ranges: Range[], address: number): boolean {
  return ranges.some(({ start, end }) => start <= address && address < end);
}

/** In order of address, with those that meet as one. */
export function joinRanges(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** The parts of `range` that none of `others` covers. */
export function uncovered(range: Range, others: Range[]): Range[] {
  const parts: Range[] = [];
  let { start } = range;
  for (const other of joinRanges(others.filter((other) => overlap(range, other)))) {
    parts.push({ start, end: other.start });
    start = other.end;
  }
  return [...parts, { start, end: range.end }].filter(({ start, end }) => start < end);
}

/** The parts of `segments` that lie in `range`. */
export function within(range: Range, segments: Segment[]): Segment[] {
  return segments.filter((it) => overlap(range, rangeOf(it))).map(({ address, bytes }) => {
    const from = Math.max(range.start, address);
    return { address: from, bytes: bytes.subarray(from - address, range.end - address) };
  });
}

/** All of `range`, with `filler` where no segment lies. */
export function flatten(range: Range, segments: Segment[], filler: number): Uint8Array {
  const all = new Uint8Array(range.end - range.start).fill(filler);
  for (const { address, bytes } of within(range, segments)) all.set(bytes, address - range.start);
  return all;
}

export function formatRange({ start, end }: Range): string {
  return `${formatAddress(start)} to ${formatAddress(end - 1)}`;
}
