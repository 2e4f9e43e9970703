import { stripVTControlCharacters } from "node:util";
import { printable } from "./text.ts";

/** A board's text without escape sequences or control characters. */
export function plain(line: string): string {
  return stripVTControlCharacters(line).split("\t").map(printable).join("\t");
}

export function plainLines(text: string): string[] {
  return text.split(/[\r\n]/).map(plain).filter((line) => line.trim());
}
