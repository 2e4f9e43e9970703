import { writeAll } from "../../core/files.ts";
import { CommandEscaper } from "./workflow_commands.ts";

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

/** Why something that was meant for stdout did not get there. */
export let lostOutput: unknown;
let readerMayLeave = false;

/** For output that has no end: a reader that has had enough, as `head` has, is no failure. */
export function letReaderLeave(): void {
  readerMayLeave = true;
}

const escapers = { stdout: new CommandEscaper(), stderr: new CommandEscaper() };

/** All output goes through here. Bytes are asked for unchanged, and stay so outside a GitHub job. */
export function write(stream: Stream, data: string | Uint8Array): boolean {
  const escaper = escapers[stream === Deno.stdout ? "stdout" : "stderr"];
  const safe = typeof data === "string"
    ? escaper.text(data)
    : Deno.env.get("GITHUB_ACTIONS")
    ? escaper.bytes(data)
    : data;
  try {
    if (farTerminal) farTerminal.write(stream, safe);
    else writeAll(stream, safe);
    return true;
  } catch (error) {
    const isExcused = readerMayLeave && error instanceof Deno.errors.BrokenPipe;
    if (stream === Deno.stdout && !isExcused) lostOutput ??= error;
    return false;
  }
}

export function printLines(lines: string[], stream: Stream = Deno.stdout): boolean {
  return write(stream, lines.map((line) => `${line}\n`).join(""));
}

function paint(code: number): Paint {
  return (text) => hasColour() ? `\x1b[${code}m${text}\x1b[0m` : text;
}

export const [bold, dim, red, green, yellow, inverse] = [1, 2, 31, 32, 33, 7].map(paint);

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
