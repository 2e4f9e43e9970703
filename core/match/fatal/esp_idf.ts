/** What ESP-IDF's panic handler and watchdogs print, and what the chip's ROM says at a restart. */
import { clip } from "../../text.ts";

/** Its groups are the reason for the restart, and the boot mode. */
export const ROM_BANNER = /rst:0x[\da-f]+ \((\w+)\), ?boot:0x[\da-f]+ \((\w*)/;

export interface EspReport {
  kind: "exception" | "abort" | "assert" | "stack_overflow" | "watchdog" | "brown_out";
  /** Completes "The board ...". */
  what: string;
  exception?: string;
  task?: string;
  /** What else it said, in its words. */
  details: string[];
  /** Of the core that failed, in lower case. */
  registers: Record<string, number>;
  backtrace: number[];
  /** The words of the stack, by address. */
  stack: Map<number, number>;
  /** Where `abort()` was called. */
  caller?: number;
  /** The start of the running program's ELF file's digest. */
  elfSha256?: string;
  /** Nothing more belongs to it. */
  isOver: boolean;
}

type Opening = Pick<EspReport, "kind" | "what"> & Partial<EspReport>;

// deno-fmt-ignore
const OPENINGS: [RegExp, (found: string[]) => Opening][] = [
  [/Guru Meditation Error: Core +\d panic'ed \((.{1,80}?)\)(?:\.|$)/, ([, exception]) =>
    ({ kind: /wdt/i.test(exception) ? "watchdog" : "exception", what: `panicked (${exception})`, exception })],
  [/Guru Meditation Error(: Core +\d panic'ed| of type)/, () => ({ kind: "exception", what: "panicked" })],
  [/abort\(\) was called at PC (0x[\da-f]{8})/, ([, pc]) =>
    ({ kind: "abort", what: "called abort()", caller: Number(pc) })],
  [/^assert failed: (?:.{1,200} \S{1,200}:\d+ \(.*|0x[\da-f]{8}|<cached disabled>.*)$/, ([line]) =>
    ({ kind: "assert", what: "failed an assert", details: [line] })],
  [/\*{3}ERROR\*{3} A stack overflow in task (.{1,40}) has been detected/, ([, task]) =>
    ({ kind: "stack_overflow", what: "overflowed a stack", task })],
  [/^Stack smashing protect failure!/, () => ({ kind: "abort", what: "overwrote a stack frame" })],
  [/task_wdt: Task watchdog got triggered/, () => ({ kind: "watchdog", what: "starved its task watchdog" })],
  [/Brownout detector was triggered/, () => ({ kind: "brown_out", what: "had a brown-out" })],
];

/** These come shortly before the report that they explain. */
const PRELUDE = /^(ESP_ERROR_CHECK failed: |expression: |CORRUPT HEAP: |assertion ".*" failed)/;
const DETAIL = /^(?:Debug exception reason|Detected in task|Stack (?:pointer|bounds):).*/;
const STARVING = /task_wdt: +- (.+)/;
const RUNNING = /task_wdt: CPU (\d): (.+)/;
const OWN_TASK = /Detected in task "(.+?)"|Stack canary watchpoint triggered \((.+?)\)/;
const REGISTER = /\b([A-Z][A-Z\d]{1,7})(?:\/FP)? *: (0x[\da-f]{8})/g;
const STACK_ROW = /^([\da-f]{8}): ((?:0x[\da-f]{8} ?)+)$/;
const DUMP = /^(Core +\d register dump|Backtrace:)/;
const DIGEST = /^ELF file SHA256: +([\da-f]{8,64})/;
const END = /^(Rebooting\.\.\.|CPU halted\.|Entering gdb stub now)/;

const MAX_PRELUDE_AGE = 6;
const MAX_REPORT_LINES = 200;
const MAX_DETAILS = 8;
const MAX_LINE_CHARS = 4000;

export class EspFatal {
  /** The latest. It grows as its lines come. */
  report: EspReport | undefined;
  readonly lastWords = undefined;
  #prelude: { line: string; at: number }[] = [];
  /** The latest lines that belong to no report. */
  #strays: string[] = [];
  #lines = 0;
  #openedAt = 0;
  #dumps = 0;
  #aborts = false;

  get particulars(): string[] {
    if (!this.report) return [];
    const { what, kind, task, details, caller, registers: { pc, mepc } } = this.report;
    const place = kind === "exception" ? pc ?? mepc : caller;
    return [task, details[0], place && `at 0x${place.toString(16)}`]
      .flatMap((it) => it ? `${what}: ${it}` : []);
  }

  /** Returns the cause on the line that opens a report. */
  read(whole: string): string | undefined {
    const line = whole.slice(0, MAX_LINE_CHARS);
    this.#lines++;
    const { report } = this;
    const opening = openingIn(line);
    if (report && (END.test(line) || ROM_BANNER.test(line))) report.isOver = true;
    if (report && this.#lines - this.#openedAt > MAX_REPORT_LINES) report.isOver = true;
    // A task watchdog may end in an abort of its own, which is no new cause.
    const isSequel = this.#aborts && !report?.isOver && opening?.kind === "abort";
    this.#aborts ||= line.endsWith("task_wdt: Aborting.");
    if (opening && !isSequel) return this.open(opening).what;
    if (PRELUDE.test(line)) this.#prelude = [...this.#prelude.slice(-2), { line, at: this.#lines }];
    else if (report && !report.isOver) this.#add(report, line);
    else return this.#readStray(line);
  }

  /** `esp_system_abort` opens with its caller's words. Only a panic names the digest after a dump. */
  #readStray(line: string): string | undefined {
    if (this.#strays.push(line) > MAX_REPORT_LINES) this.#strays.shift();
    const start = DIGEST.test(line) ? this.#strays.findIndex((it) => DUMP.test(it)) : -1;
    if (start < 0) return undefined;
    const [before, dump] = [this.#strays.slice(0, start), this.#strays.slice(start)];
    const report = this.open({
      kind: "abort",
      what: "aborted",
      details: before.filter(Boolean).slice(-1),
    });
    for (const each of dump) this.#add(report, each);
    return report.what;
  }

  open({ details = [], ...opening }: Opening): EspReport {
    const before = this.#prelude.splice(0).filter(({ at }) => this.#lines - at <= MAX_PRELUDE_AGE);
    [this.#openedAt, this.#dumps, this.#aborts, this.#strays] = [this.#lines, 0, false, []];
    return this.report = {
      details: [...before.map(({ line }) => line), ...details].map((line) => clip(line, 240)),
      registers: {},
      backtrace: [],
      stack: new Map(),
      isOver: false,
      ...opening,
    };
  }

  #add(report: EspReport, line: string): void {
    const [starving, running, row] = [STARVING, RUNNING, STACK_ROW].map((it) => it.exec(line));
    const detail = starving
      ? `${starving[1]} did not feed it in time`
      : running
      ? `CPU ${running[1]} was running ${running[2]}`
      : DETAIL.exec(line)?.[0];
    if (detail && report.details.length < MAX_DETAILS) report.details.push(clip(detail, 240));
    report.task ??= OWN_TASK.exec(line)?.slice(1).find(Boolean);
    report.elfSha256 ??= DIGEST.exec(line)?.[1];
    if (/^Core +\d register dump/.test(line)) this.#dumps++;
    // The other core's registers and backtrace may follow.
    if (this.#dumps > 1 || report.backtrace.length > 0) return;
    if (line.startsWith("Backtrace:")) {
      report.backtrace = [...line.matchAll(/(0x[\da-f]{8}):0x[\da-f]{8}/gi)].map(([, pc]) => +pc);
      // A task watchdog that does not panic says no more.
      report.isOver = report.kind === "watchdog" && !report.exception && !this.#aborts;
    } else if (row) {
      const start = parseInt(row[1], 16);
      row[2].split(" ").forEach((word, at) => report.stack.set(start + 4 * at, Number(word)));
    } else if (this.#dumps === 1) {
      for (const [, name, value] of line.matchAll(REGISTER)) {
        report.registers[name.toLowerCase()] ??= Number(value);
      }
    }
  }
}

function openingIn(line: string): Opening | undefined {
  for (const [pattern, open] of OPENINGS) {
    const found = pattern.exec(line);
    if (found) return open(found);
  }
}
