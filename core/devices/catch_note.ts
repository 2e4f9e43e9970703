import { join } from "node:path";
import type { Host } from "./host.ts";

/** A file that exists while a chip may hold hilt's catch of restarts, and so outlasts a kill too. */
export function catchNoteOf(host: Pick<Host, "folder">): string {
  return join(host.folder(), "restart-catch");
}
