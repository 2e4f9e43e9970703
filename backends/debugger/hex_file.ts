import { join } from "node:path";
import type { Host } from "../../core/devices/host.ts";
import { formatHex } from "../../core/firmware/format_hex.ts";
import type { Segment } from "../../core/firmware/image.ts";

/**
 * Writes the segments that the gate checked as a HEX file, and gives its path. Debuggers differ
 * in what they load from an ELF file and in the HEX files that they accept.
 */
export function writeHexFile(segments: Segment[], host: Host): string {
  const path = join(host.folder(), "image.hex");
  Deno.writeTextFileSync(path, formatHex(segments));
  return path;
}
