/** Live values: a table that redraws itself on a terminal, and lines for a pipe. */
import { stringify } from "csv-stringify/sync";
import { type Cell, numberIn, type Sample } from "../../core/actions/debug/live_values.ts";
import { orUndefined } from "../../core/attempt.ts";
import { clip, count, formatDuration, printable, toJson } from "../../core/text.ts";
import { bold, dim, printLines, table, write, yellow } from "./terminal.ts";

const BARS = "▁▂▃▄▅▆▇█";
const MAX_PLOT = 60;
const MIN_PLOT = 8;
const FRAME_MS = 50;

export interface LiveView extends Disposable {
  show(sample: Sample): boolean;
}

export function jsonLines(): LiveView {
  return {
    show({ ms, cells, isHalted }): boolean {
      const line = { time_s: secondsOf(ms), values: Object.fromEntries(cells) };
      return printLines([toJson({ ...line, halted: isHalted || undefined }, 0)]);
    },
    [Symbol.dispose](): void {},
  };
}

export function csvLines(): LiveView {
  let hasHeader = false;
  const cast = {
    boolean: (value: boolean) => String(Number(value)),
    // The firmware's text must not become a spreadsheet's formula.
    string: (text: string) => ({
      value: printable(text),
      escape_formulas: numberIn(text) === undefined && text !== "-Infinity",
    }),
  };
  return {
    show({ ms, cells }): boolean {
      const rows = [["time_s", ...cells.keys()], [secondsOf(ms), ...cells.values()]];
      const text = stringify(rows.slice(Number(hasHeader)), { cast });
      hasHeader = true;
      return write(Deno.stdout, text);
    },
    [Symbol.dispose](): void {},
  };
}

function secondsOf(ms: number): number {
  return Math.round(ms * 10) / 10_000;
}

interface Row {
  recent: (number | undefined)[];
  low?: Cell;
  high?: Cell;
  /** Columns only grow, so that the plots do not jump. */
  width: number;
}

export class LiveTable implements LiveView {
  readonly #rows = new Map<string, Row>();
  #last: Sample | undefined;
  #drawnAt = -Infinity;
  #drawnLines = 0;

  show(sample: Sample): boolean {
    if (sample.news.length) {
      const news = sample.news.map((it) => `-- ${formatDuration(sample.ms)}: ${it}\n`).join("");
      write(Deno.stdout, `${this.#toTop}\x1b[J${yellow(news)}`);
      [this.#drawnLines, this.#drawnAt] = [0, -Infinity];
    }
    for (const [name, cell] of (this.#last = sample).cells) {
      const row = this.#rows.get(name) ?? { recent: [], width: 0 };
      const number = numberIn(cell);
      row.recent = [...row.recent.slice(1 - MAX_PLOT), number];
      if (number !== undefined && !(number >= Number(row.low))) row.low = cell;
      if (number !== undefined && !(number <= Number(row.high))) row.high = cell;
      row.width = Math.max(row.width, textOf(cell).length);
      this.#rows.set(name, row);
    }
    return performance.now() - this.#drawnAt < FRAME_MS || this.#draw(true);
  }

  /** The last table stays, above the result. */
  [Symbol.dispose](): void {
    if (this.#last) this.#draw(false);
  }

  get #toTop(): string {
    return this.#drawnLines ? `\x1b[${this.#drawnLines}A\r` : "\r";
  }

  /** The status line is last, and the cursor rests on it, so that `^C` moves no line. */
  #draw(isLive: boolean): boolean {
    const size = orUndefined(() => Deno.consoleSize());
    const lines = this.#lines(size?.columns || 80);
    const room = isLive ? Math.max(2, (size?.rows || 24) - 1) : Infinity;
    const { ms, rateHz, isHalted } = this.#last!;
    const status = dim(
      [
        formatDuration(ms),
        rateHz && `${rateHz} samples a second`,
        lines.length > room && `${count(lines.length - room, "row")} hidden`,
        "Ctrl-C ends it",
      ].filter(Boolean).join(" · "),
    ) + (isHalted ? yellow(" · The core is halted") : "");
    const shown = lines.slice(0, room);
    const up = this.#toTop;
    [this.#drawnLines, this.#drawnAt] = [shown.length, performance.now()];
    const text = shown.map((line) => `\x1b[2K${line}\n`).join("");
    return write(Deno.stdout, `${up}\x1b[?7l${text}\x1b[J${isLive ? status : ""}\x1b[?7h`);
  }

  #lines(columns: number): string[] {
    const rows = [...this.#rows];
    const width = Math.max(5, ...rows.map(([, { width }]) => width));
    const cells = [
      ["", "value", "min", "max"],
      ...rows.map(([name, { low, high }]) => [
        clip(printable(name), Math.floor(columns / 3)),
        ...[this.#last!.cells.get(name), low, high].map(textOf),
      ]),
    ];
    const lay = (kept: number): string[] =>
      table(
        cells.map((
          [name, value, ...rest],
        ) => [name, value.padEnd(width), ...rest.slice(0, kept), "|"]),
      )
        .map((line) => line.slice(0, -1));
    // On a narrow screen the plot is worth more than the extremes.
    const [head, ...body] = lay(2)[0].length + MIN_PLOT < columns ? lay(2) : lay(0);
    const room = Math.min(MAX_PLOT, columns - head.length - 1);
    const plots = rows.map(([, { recent }]) => room > 0 ? sparkline(recent.slice(-room)) : "");
    return [bold(head.trimEnd()), ...body.map((line, at) => (line + plots[at]).trimEnd())];
  }
}

function textOf(cell: Cell | undefined): string {
  return cell === undefined ? "" : cell === null ? "-" : clip(printable(String(cell)), 24);
}

function sparkline(values: (number | undefined)[]): string {
  const known = values.filter((value) => value !== undefined);
  const [low, high] = [Math.min(...known) / 2, Math.max(...known) / 2];
  return values.map((value) =>
    value === undefined ? " " : BARS[Math.round((value / 2 - low) / (high - low || 1) * 7)]
  ).join("");
}
