import type { Device } from "../../bench/bench.ts";
import { escapePattern } from "../../match/pattern.ts";

const LINE_ENDINGS = { lf: "\n", crlf: "\r\n", cr: "\r", none: "" };

/** Such as `uart:~$`, `msh />` or `[root@board ~]#`. An arrow after a word belongs to an answer. */
const PROMPT = String.raw`(?:\S+ (?![-=]>))?\S*[>$#%] *`;

/** Ends a command as its port wants, unless it has a line end already. */
export function withLineEnding(text: string, { config }: Device<"uart">): string {
  return /[\r\n]$/.test(text) ? text : text + LINE_ENDINGS[config.line_ending];
}

/** For each line of a command, a pattern for its echo, maybe after a prompt. */
export function echoesOf(text: string): string[] {
  return text.split(/[\r\n]/).map((line) => line.trim()).filter(Boolean)
    .map((line) => String.raw`^[ \t]*(?:${PROMPT})?${escapePattern(line)}[ \t]*$`);
}
