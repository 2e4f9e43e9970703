import { HiltError, messageOf } from "../../core/errors.ts";
import { replaceFile } from "../../core/files.ts";
import { statOf } from "../../core/paths.ts";

/** Replaces one of the operator's own files, which keeps its mode: it may hold secrets. */
export function rewriteFile(path: string, text: string): void {
  try {
    replaceFile(path, text, statOf(path)?.mode ?? undefined);
  } catch (error) {
    throw new HiltError("output_write_failed", `Cannot write ${path}: ${messageOf(error)}.`);
  }
}
