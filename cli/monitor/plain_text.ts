/** A board's text as a terminal may be shown it: without escape sequences or control characters. */
import { stripVTControlCharacters } from "node:util";
import { printable } from "../../core/text.ts";

export function plain(line: string): string {
  return stripVTControlCharacters(line).split("\t").map(printable).join("\t");
}

export function plainLines(text: string): string[] {
  return text.split(/[\r\n]/).map(plain).filter((line) => line.trim());
}
