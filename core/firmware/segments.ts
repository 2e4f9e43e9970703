import { Buffer } from "node:buffer";
import { formatAddress } from "../bytes.ts";
import { sha256 } from "../digest.ts";
import { Elf, isElf } from "./elf.ts";
import type { ImageFormat, Segment } from "./image.ts";
import { looksLikeHex, parseHex } from "./intel_hex.ts";
import { invalidImage } from "./invalid.ts";

/** What an image puts where: sorted by load address, with adjacent parts merged. */
export function parseSegments(
  bytes: Uint8Array,
  format: ImageFormat,
  binAddress: number,
): Segment[] {
  if (bytes.length === 0) throw invalidImage("The image is empty. Build it again.");
  const content = isElf(bytes) ? "elf" : looksLikeHex(bytes) ? "hex" : format;
  if (content !== format) {
    const name = content === "elf" ? "an ELF" : "an Intel HEX";
    throw invalidImage(`The image is ${name} file named .${format}. Rename it to .${content}.`);
  }
  if (format === "bin") return [{ address: binAddress, bytes }];
  const parts = format === "elf" ? new Elf(bytes).loadable() : parseHex(bytes);
  if (parts.length === 0) {
    throw invalidImage("The image has nothing to load. Check the linker script.");
  }
  if (parts.reduce((sum, part) => sum + part.bytes.length, 0) > 2 * bytes.length) {
    throw invalidImage("The image's segments overlap in the file. Build it again.");
  }
  return merge(parts);
}

/** The same for two files that load the same program, as after a comment has moved debug lines. */
export function digestOfSegments(segments: Segment[]): string {
  return sha256(segments.map(({ address, bytes }) => `${address}:${sha256(bytes)}`).join());
}

function merge(parts: Segment[]): Segment[] {
  const groups: Segment[][] = [];
  let end = -1;
  for (const part of parts.sort((a, b) => a.address - b.address)) {
    if (part.address < end) {
      const address = formatAddress(part.address);
      throw invalidImage(`Parts of the image overlap at ${address}. Check the linker script.`);
    }
    if (part.address === end) groups[groups.length - 1].push(part);
    else groups.push([part]);
    end = part.address + part.bytes.length;
  }
  return groups.map((group) => {
    if (group.length === 1) return group[0];
    const bytes = new Uint8Array(Buffer.concat(group.map((part) => part.bytes)));
    return { address: group[0].address, bytes };
  });
}
