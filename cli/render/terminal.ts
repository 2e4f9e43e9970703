import { writeAll } from "../../core/files.ts";

type Stream = typeof Deno.stdout;
type Paint = (text: string) => string;

/** The standard streams of a user on another machine. */
export interface FarTerminal {
  write(stream: Stream, data: string | Uint8Array): void;
  hasColour: boolean;
  showsProgress: boolean;
  typed: NodeJS.ReadableStream;
}

/** Set by a server, whose own streams carry its protocol. */
export let farTerminal: FarTerminal | undefined;

export function divertTerminal(terminal: FarTerminal): void {
  farTerminal = terminal;
}

export function hasColour(): boolean {
  return farTerminal?.hasColour ?? (!Deno.noColor && Deno.stdout.isTerminal());
}

export function showsProgress(): boolean {
  return farTerminal?.showsProgress ??
    (Deno.stderr.isTerminal() && Deno.env.get("TERM") !== "dumb");
}

/** A reader that has gone, as `head` does, is no reason to fail. */
export function write(stream: Stream, data: string | Uint8Array): boolean {
  try {
    if (farTerminal) farTerminal.write(stream, data);
    else writeAll(stream, data);
    return true;
  } catch {
    return false;
  }
}

export function printLines(lines: string[], stream: Stream = Deno.stdout): boolean {
  return write(stream, lines.map((line) => `${line}\n`).join(""));
}

/** JSON that is safe on a terminal too: `JSON.stringify` leaves some control characters raw. */
export function toJson(value: unknown, indent: number = 2): string {
  return JSON.stringify(value, (_, part) => typeof part === "bigint" ? String(part) : part, indent)
    .replace(
      /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

function paint(code: number): Paint {
  return (text) => hasColour() ? `\x1b[${code}m${text}\x1b[0m` : text;
}

export const [bold, dim, red, green, yellow] = [1, 2, 31, 32, 33].map(paint);

export function mark(ok: boolean): string {
  return ok ? green("✓") : red("✗");
}

/** Pads each column but the last to its widest cell. */
export function table(rows: string[][]): string[] {
  // deno-lint-ignore no-control-regex
  const widthOf = (cell: string): number => cell.replace(/\x1b\[\d+m/g, "").length;
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => widths[column] = Math.max(widths[column] ?? 0, widthOf(cell)));
  }
  return rows.map((row) =>
    row.map((cell, column) => cell + " ".repeat(widths[column] - widthOf(cell))).join("  ")
      .trimEnd()
  );
}
