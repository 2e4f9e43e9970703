/** A board's private folder: copies of images, which it was last given, and bytes kept for it. */
import { basename, join } from "node:path";
import { formatAddress } from "../bytes.ts";
import type { StagedImage } from "../devices/probe.ts";
import { sha256 } from "../digest.ts";
import { HiltError, messageOf } from "../errors.ts";
import { readJson, removeFile, replaceFile, replaceJson } from "../files.ts";
import { type KeptBytes } from "../firmware/flashing.ts";
import type { Image } from "../firmware/image.ts";
import { parseSegments } from "../firmware/segments.ts";
import { exists, namesIn, stampOf, statOf } from "../paths.ts";
import { FORMAT } from "../version.ts";

interface LastImage extends Omit<StagedImage, "bytes" | "segments" | "files" | "format"> {
  format: number;
  imageFormat: Image["format"];
  address: number;
}

const NOTE = "last-image.json";

/** What this process has last flashed, which it need not read and digest until the note changes. */
let flashed: { folder: string; stamp: string; image: StagedImage } | undefined;

export function stageImage(folder: string, image: Image): StagedImage {
  const stagedPath = join(folder, "staged", `${image.sha256.slice(0, 16)}.${image.format}`);
  try {
    replaceFile(stagedPath, image.bytes);
  } catch (error) {
    const summary = `Cannot make a private copy of ${image.path}: ${messageOf(error)}.`;
    throw new HiltError("audit_unavailable", summary, { side_effect_status: "not_started" });
  }
  return { ...image, stagedPath };
}

/** Notes the image that a board now holds, or that this is unknown, and drops other copies. */
export function setLastImage(folder: string, image: StagedImage | undefined): void {
  const note = join(folder, NOTE);
  flashed = undefined;
  if (!image) return removeFile(note);
  const { bytes: _, files: _files, segments, format: imageFormat, ...rest } = image;
  const last: LastImage = { format: FORMAT, imageFormat, address: segments[0].address, ...rest };
  replaceJson(note, last);
  flashed = { folder, stamp: flashStampOf(folder), image };
  namesIn(join(folder, "staged")).map((name) => join(folder, "staged", name))
    .filter((path) => path !== image.stagedPath).forEach(removeFile);
}

/** Each flash by any hilt process changes it. */
export function flashStampOf(folder: string): string {
  return stampOf(statOf(join(folder, NOTE)));
}

/** Our own memory, which another tool may have outdated: it names symbols, and proves nothing. */
export function lastImage(folder: string): StagedImage | undefined {
  if (flashed?.folder === folder && flashed.stamp === flashStampOf(folder)) return flashed.image;
  try {
    const { imageFormat: format, address, ...last } = readJson<LastImage>(
      join(folder, NOTE),
    )!;
    // The state folder may have been moved since.
    const stagedPath = join(folder, "staged", basename(last.stagedPath));
    const bytes = Deno.readFileSync(stagedPath);
    if (sha256(bytes) !== last.sha256) return undefined;
    return { ...last, stagedPath, format, bytes, segments: parseSegments(bytes, format, address) };
  } catch {
    return undefined;
  }
}

/** One file for each sector. */
export function keptBytesOf(folder: string): KeptBytes {
  const pathOf = (sector: number): string => join(folder, `kept-${formatAddress(sector)}.bin`);
  return {
    get: (sector) => exists(pathOf(sector)) ? Deno.readFileSync(pathOf(sector)) : undefined,
    set: (sector, bytes) => replaceFile(pathOf(sector), bytes),
    delete: (sector) => removeFile(pathOf(sector)),
  };
}
