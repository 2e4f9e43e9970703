/**
 * A `unit_tests` step takes one run. This hears all that its port prints, so that neither another
 * run's failure nor a crash goes unnoticed. Without frameworks, it hears only the crashes.
 */
import { type ErrorType, type Facts, HiltError } from "../errors.ts";
import { ANY_LINE } from "../match/claim.ts";
import { type FatalReader, fatalReaders } from "../match/fatal/mod.ts";
import type { Place } from "../match/inbox.ts";
import { type Found, Scanner } from "../match/scanner.ts";
import { type Framework, FRAMEWORKS } from "../match/unit_tests/frameworks.ts";
import {
  describeTotals,
  type TestCase,
  type TestRun,
  totalsOf,
  UNNAMED,
} from "../match/unit_tests/test_run.ts";
import { printable } from "../text.ts";
import type { Timeouts } from "./expectations.ts";
import type { Port } from "./link.ts";
import { tailFacts } from "./quoting.ts";

declare module "../facts.ts" {
  interface Facts {
    framework?: string;
    cases?: TestCase[];
    passed?: number;
    failed?: number;
    skipped?: number;
  }
}

/** How long after a summary a crash, or the start of another run, is waited for. */
const LINGER_MS = 300;
/** The defect of a run without a summary. */
const CUT_SHORT = "cut short";

export class TestWatch {
  readonly #lines: Scanner;
  readonly #runs = new Map<Framework, TestRun>();
  readonly #allFatalReaders = fatalReaders();
  /** The first failure, and where the line that told of it starts. */
  #failure: { error: HiltError; at: number } | undefined;
  #summaryAt = -Infinity;
  readonly #heard = new Set<string>();

  /** It lets the `known` defects pass, which are another watch's `finalDefects`. */
  constructor(
    private readonly port: Port,
    private readonly timeouts: Timeouts,
    private readonly allowsFaults: () => boolean,
    private readonly known: Set<string>,
    from: Place = port.link.inbox.cursor,
  ) {
    this.#lines = new Scanner(ANY_LINE, port.encoding, from);
    for (const framework of timeouts.keys()) this.#runs.set(framework, new FRAMEWORKS[framework]());
  }

  get #fatalReaders(): FatalReader[] {
    return this.allowsFaults() ? [] : this.#allFatalReaders;
  }

  /** When nothing more will be heard. */
  finalDefects(): string[] {
    this.lastObjection();
    const begun = [...this.#runs.values()].filter((run) => run.hasBegun);
    return [...this.#heard, ...begun.flatMap((run) => [CUT_SHORT, ...failuresOf(run)])];
  }

  advance(): void {
    const lines = this.#lines;
    while (lines.advance(this.port.link.inbox), lines.settled) {
      this.#read(lines.found!);
      lines.resume();
    }
  }

  /** The error for a failed run or a crash on a line that starts before this offset. */
  objection(before = Infinity): HiltError | undefined {
    return this.#failure && this.#failure.at < before ? this.#failure.error : undefined;
  }

  /** The same when nothing more will be heard, so that what is unfinished counts too. */
  lastObjection(): HiltError | undefined {
    const rest = !this.#failure && this.port.link.isQuiet && this.#lines.peek("closed");
    if (rest) this.#read(rest);
    const cause = this.#fatalReaders.map((reader) => reader.lastWords).find(Boolean);
    const isNew = cause && this.#hears([`crash ${cause}`]);
    return this.objection() ?? (isNew ? this.#crash(cause) : undefined);
  }

  /** The same when the port's boot is over, so that a failed case needs no summary. */
  finalObjection(): HiltError | undefined {
    const objection = this.lastObjection();
    const failed = [...this.#runs].find(([, run]) => run.hasFailed && this.#hears(failuresOf(run)));
    return objection ?? (failed && this.#failedRun(...failed));
  }

  /** Hears out what follows the latest summary, with any run that has begun, and judges it. */
  async conclude(signal?: AbortSignal): Promise<void> {
    const { link } = this.port;
    await this.#until(this.#summaryAt + LINGER_MS, () => false, signal);
    const begun = [...this.#runs].filter(([, run]) => run.hasBegun);
    for (const [framework, run] of begun) {
      const deadline = link.now() + this.timeouts.get(framework)! * 1000;
      await this.#until(deadline, () => run.isOver, signal);
    }
    const objection = this.finalObjection();
    if (objection) throw objection;
    const [framework, run] =
      begun.find(([, run]) => !run.isOver && this.#hears([CUT_SHORT, ...failuresOf(run)])) ?? [];
    if (!run) return;
    const text = `started another run of unit tests, and printed no summary of it.`;
    throw link.failure ??
      this.#error("unit_tests_incomplete", text, { framework, cases: run.cases });
  }

  async #until(deadline: number, isDone: () => boolean, signal?: AbortSignal): Promise<void> {
    const { link } = this.port;
    while (!this.#failure && !link.failure && !isDone() && link.now() < deadline) {
      await link.sleep(deadline, signal);
    }
    await link.drain();
  }

  #read({ match, from: at }: Found): void {
    const line = match.text.trim();
    const { link } = this.port;
    for (const reader of this.#fatalReaders) {
      for (const cause of [reader.read(line), ...reader.particulars ?? []]) {
        if (!cause || !this.#hears([`crash ${cause}`])) continue;
        this.#failure ??= { error: this.#crash(cause), at };
      }
    }
    for (const [framework, run] of this.#runs) {
      run.read(line);
      if (!run.isOver) continue;
      if (run.hasFailed && this.#hears(failuresOf(run))) {
        this.#failure ??= { error: this.#failedRun(framework, run), at };
      }
      this.#runs.set(framework, new FRAMEWORKS[framework]());
      // A simulator may print before its stream is attached.
      if (link.stream) this.#summaryAt = link.now();
    }
  }

  /** Notes defects, and tells whether any is not known. */
  #hears(defects: string[]): boolean {
    for (const it of defects) this.#heard.add(it);
    return defects.some((it) => !this.known.has(it));
  }

  #crash(cause: string): HiltError {
    return this.#error("target_exception", `reported a fatal error: ${printable(cause)}.`, {
      next_step: "Fix the cause of the fault. If it is provoked on purpose, " +
        "give a plan `allow: [fault]`, or a command `--allow fault`.",
    });
  }

  #failedRun(framework: Framework, { cases, causes }: TestRun): HiltError {
    const totals = totalsOf(cases);
    const text = `printed a failed run of unit tests: ${describeTotals(totals)}.`;
    const facts = { framework, ...totals, cases };
    return this.#error("unit_tests_failed", [text, ...causes].join(" "), facts);
  }

  #error(type: ErrorType, predicate: string, facts: Facts): HiltError {
    const { name, link, encoding } = this.port;
    const tail = tailFacts(link.inbox, encoding, this.#lines.from.at);
    return new HiltError(type, `${name} ${predicate}`, { port_id: name, ...facts, ...tail });
  }
}

/** The rest of a run that was cut short counts failures whose names have gone by. */
function failuresOf({ cases, causes, hasFailed }: TestRun): string[] {
  const failed = cases.filter(({ status }) => status === "failed")
    .map(({ name, file }) => name.startsWith(UNNAMED) ? [] : [`test ${file} ${name}`]);
  const all = [
    ...failed.flatMap((named, index) => [`failure ${index}`, ...named]),
    ...causes.map((it) => `cause ${it}`),
  ];
  return hasFailed && all.length === 0 ? ["failure 0"] : all;
}
