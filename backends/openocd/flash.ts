/** Comparing and programming. Except for `glance`, the core must stand where `reset init` left it. */
import { formatAddress } from "../../core/bytes.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { joinRanges, rangeOf } from "../debugger/segments.ts";
import { readMemory } from "./memory.ts";
import type { Openocd } from "./process.ts";
import { tclWord } from "./tcl.ts";

/** No sector is this small, so none can lie unused in such a gap. */
const GAP_BYTES = 32;

/** Up to here, reading flash back is quicker than a reset and a checksum routine on the chip. */
const GLANCE_BYTES = 4096;
const PIECE_BYTES = 512;

/** An image as OpenOCD gets it: `path` is a HEX file of exactly the segments that were checked. */
export interface HexImage {
  path: string;
  segments: Segment[];
}

/**
 * Reads the start of the image back, without disturbing the core. Resolves to whether the flash
 * equals the whole image, or to undefined if that takes `holds` to tell.
 */
export async function glance(
  ocd: Openocd,
  segments: Segment[],
  signal: AbortSignal,
): Promise<boolean | undefined> {
  let left = GLANCE_BYTES;
  for (const { address, bytes } of segments) {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      const wanted = bytes.subarray(at, at + PIECE_BYTES);
      if ((left -= wanted.length) < 0) return undefined;
      const held = await readMemory(ocd, address + at, wanted.length, signal).catch(() => {});
      signal.throwIfAborted();
      if (!held) return undefined;
      if (wanted.some((byte, index) => byte !== held[index])) return false;
    }
  }
  return true;
}

/** Whether the chip's own checksum of its flash is the image's. */
export async function holds(ocd: Openocd, image: HexImage, signal: AbortSignal): Promise<boolean> {
  const from = ocd.lines.length;
  const { ok, text } = await ocd.attempt(`verify_image_checksum ${fileOf(image)}`, signal);
  // A mismatch is an answer here, not a warning.
  if (ocd.alive) ocd.lines.length = from;
  return ok && coversImage(text, image);
}

export async function program(ocd: Openocd, image: HexImage, signal: AbortSignal): Promise<void> {
  // `write_image erase` also writes padding up to the sector's end: 16 KiB or more on an STM32F4.
  // For an image in one piece, erase first and write it bare, as OpenOCD does for GDB's `load`.
  const [{ start, end }, ...others] = joinRanges(image.segments.map(rangeOf), GAP_BYTES);
  if (others.length === 0) {
    await ocd.run(
      `flash erase_address pad ${formatAddress(start)} ${end - start}`,
      signal,
      ["flash_erase_failed", "OpenOCD could not erase the flash."],
    );
  }
  const erase = others.length === 0 ? "" : "erase ";
  const { ok } = await ocd.attempt(`flash write_image ${erase}${fileOf(image)}`, signal);
  if (ocd.lines.some((line) => line.includes("failed erasing sectors"))) {
    throw ocd.failure("flash_erase_failed", "OpenOCD could not erase the flash.");
  }
  if (!ok || ocd.lines.some((line) => line.includes("no flash bank found"))) {
    throw ocd.failure("flash_failed", "OpenOCD could not program the flash.");
  }
  const differs = ["verify_failed", "The flash differs from the image."] as const;
  const verified = await ocd.run(`verify_image ${fileOf(image)}`, signal, differs);
  if (!coversImage(verified, image)) throw ocd.failure(...differs);
}

function fileOf({ path }: HexImage): string {
  return `${tclWord(path)} 0 ihex`;
}

function coversImage(reply: string, { segments }: HexImage): boolean {
  const size = segments.reduce((sum, { bytes }) => sum + bytes.length, 0);
  return reply.includes(`verified ${size} bytes`);
}
