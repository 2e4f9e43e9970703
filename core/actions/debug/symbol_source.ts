/** The ELF file that gives a board's memory its names, and the check that the board holds it. */
import * as z from "zod";
import { formatAddress } from "../../bytes.ts";
import { HiltError } from "../../errors.ts";
import type { Image, Segment } from "../../firmware/image.ts";
import { programOf } from "../../firmware/program.ts";
import type { Context, Preflight } from "../action.ts";
import { readBoard } from "./inspect.ts";

/** A probe reads some tens of kilobytes a second. */
const SAMPLE = { windows: 8, bytes: 512 };

export const elfPathSchema = z.string().min(1).describe("The firmware's ELF file.");

export function checkElf(check: Preflight<"debugger">, path: string): Image {
  const image = check.image(path, check.device);
  if (image.format === "elf") return image;
  throw new HiltError("artifact_validation_failed", `${image.path} has no symbols.`, {
    field: "image_path",
    next_step: "Name the ELF file that it was made from.",
  });
}

/** The ELF image that is named, or else the one that hilt last flashed, if the board holds it. */
export async function heldElf(
  context: Context,
  named?: Image,
  options?: { quick: boolean },
): Promise<Image> {
  const image = named ?? context.board().lastImage;
  if (!image) {
    const summary = `hilt knows of no ELF file on "${context.device.name}".`;
    throw new HiltError("symbol_source_not_available", summary);
  }
  await requireHeld(context, requireElf(image), options);
  return image;
}

export function requireElf(flashed: Image): Image {
  if (flashed.format === "elf") return flashed;
  const summary = `The image last flashed, ${flashed.path}, has no symbols.`;
  throw new HiltError("symbol_source_not_available", summary);
}

/**
 * Throws `symbol_source_changed` unless the board's code and constants are the image's. Only
 * samples are read of one that is known to be there, and with `quick` of the last one flashed.
 */
export async function requireHeld(
  context: Context,
  image: Image,
  { quick } = { quick: false },
): Promise<void> {
  const described = programOf(image).fixedContent();
  const content = described.length > 0 ? described : image.segments;
  const board = context.board();
  const trusted = board.verified === image.sha256 ||
    quick && board.lastImage?.sha256 === image.sha256;
  const parts = trusted ? content.flatMap(sample) : content;
  for (const { address, bytes } of parts) {
    const held = await readBoard(context, address, bytes.length);
    const index = bytes.findIndex((byte, at) => byte !== held[at]);
    if (index < 0) continue;
    const where = formatAddress(address + index);
    const summary = `The board does not hold ${image.path}: they differ at ${where}.`;
    throw new HiltError("symbol_source_changed", summary);
  }
  if (!trusted) board.verified = image.sha256;
}

/** Windows spread evenly from the first byte to the last. Any code that moves shows in them. */
function sample(segment: Segment): Segment[] {
  const { address, bytes } = segment;
  if (bytes.length <= SAMPLE.windows * SAMPLE.bytes) return [segment];
  return Array.from({ length: SAMPLE.windows }, (_, index) => {
    const start = Math.round(index * (bytes.length - SAMPLE.bytes) / (SAMPLE.windows - 1));
    return { address: address + start, bytes: bytes.subarray(start, start + SAMPLE.bytes) };
  });
}
