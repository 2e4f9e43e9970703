/** Checks of an image's segments against a chip. */
import { formatAddress, toHex } from "../../core/bytes.ts";
import { HiltError } from "../../core/errors.ts";
import type { Segment } from "../../core/firmware/image.ts";

/** `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

export function rangeOf({ address, bytes }: Segment): Range {
  return { start: address, end: address + bytes.length };
}

/** Joins the ranges that are at most `gap` bytes apart. */
export function joinRanges(ranges: Range[], gap: number = 0): Range[] {
  const joined: Range[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start - last.end <= gap) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** The refusal for an image that has a byte outside `flash`, if it has one. */
export function outsideFlash(segments: Segment[], flash: Range[]): HiltError | undefined {
  const regions = joinRanges(flash.filter(({ start, end }) => end > start));
  const stray = segments.map(rangeOf)
    .find(({ start, end }) =>
      !regions.some((region) => start >= region.start && end <= region.end)
    );
  if (!stray) return undefined;
  const known = regions.map(formatRange).join(", ") || "none is known";
  return new HiltError(
    "flash_failed",
    `The image covers ${formatRange(stray)}, which is not inside the chip's flash (${known}).`,
  );
}

/** Throws `verify_failed` unless the board's bytes are the segment's. */
export function requireEqual({ address, bytes }: Segment, board: Uint8Array): void {
  const offset = bytes.findIndex((byte, index) => byte !== board[index]);
  if (offset < 0) return;
  const [wanted, found] = [bytes, board].map((all) => toHex(all.subarray(offset, offset + 1)));
  const at = formatAddress(address + offset);
  throw new HiltError("verify_failed", `Flash holds 0x${found} at ${at}, not 0x${wanted}.`);
}

function formatRange({ start, end }: Range): string {
  return `${formatAddress(start)} to ${formatAddress(end - 1)}`;
}
