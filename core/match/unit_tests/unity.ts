/** The output of Unity and of its fixture extension. */
import { disagreement, type TestCase, type TestRun, totalsOf, UNFINISHED } from "./test_run.ts";

const STATUSES = { PASS: "passed", FAIL: "failed", IGNORE: "skipped" } as const;

/** `file:line:name:FAIL: message`. A verbose fixture leaves out the name. */
const RESULT = /^(.*?):(\d+):(.*?):(PASS|FAIL|IGNORE|INFO)(?=$|[:. ])(.*)$/;
const SUMMARY = /(?:^|\s)(\d+) Tests (\d+) Failures (\d+) Ignored$/;
const FIXTURE_RUN = /Unity test run (\d+) of (\d+)$/;
const FIXTURE_NAME = /^(IGNORE_)?(TEST\(\w+, \w+\))(.*)$/;
const DURATION = / \(\d+ ms\)$/;

export class UnityRun implements TestRun {
  isOver = false;
  readonly faults: string[] = [];
  readonly #summarised: TestCase[] = [];
  #current: TestCase[] = [];
  /** The case that a verbose fixture has announced. */
  #running: TestCase | undefined;
  /** Unless verbose, a fixture prints a dot for each case, and names only those that fail. */
  #fixture: { isLast: boolean; isVerbose: boolean; marks: number } | undefined;

  get cases(): TestCase[] {
    return [...this.#summarised, ...this.#current];
  }

  read(whole: string): void {
    let line = whole.replace(DURATION, "");
    const run = FIXTURE_RUN.exec(line);
    if (run) {
      if (this.#fixture) this.faults.push("The run started again before its summary.");
      this.#fixture = { isLast: +run[1] >= +run[2], isVerbose: false, marks: 0 };
      return;
    }
    const announced = FIXTURE_NAME.exec(line);
    if (announced) line = this.#announce(announced);
    else if (this.#fixture) {
      // What a case prints stands between the marks, so they can only be counted generously.
      this.#fixture.marks += line.replace(/[^.!]/g, "").length;
      line = line.replace(/^(?:[.!](?!\.?\/))*/, "");
    }

    const [result, summary] = [RESULT.exec(line), SUMMARY.exec(line)];
    if (result) this.#record(result);
    else if (summary) this.#summarise(summary.slice(1).map(Number));
    else if (this.#running && /(^| )PASS$/.test(line)) this.#finish({ status: "passed" });
  }

  /** Returns the rest of the line. */
  #announce([, ignored, name, rest]: string[]): string {
    if (this.#fixture) this.#fixture.isVerbose = true;
    this.#running = { name, status: "failed", message: UNFINISHED };
    this.#current.push(this.#running);
    if (ignored) this.#finish({ status: "skipped" });
    return rest;
  }

  #record([, place, line, name, word, rest]: string[]): void {
    if (word === "INFO") return;
    const message = rest.replace(/^[:. ]+/, "");
    const status = STATUSES[word as keyof typeof STATUSES];
    const result = { status, ...message && { message }, file: place.trim(), line: +line };
    if (this.#running && ["", this.#running.name].includes(name)) this.#finish(result);
    else this.#current.push({ name, ...result });
  }

  #finish(result: Omit<TestCase, "name">): void {
    delete this.#running!.message;
    Object.assign(this.#running!, result);
    this.#running = undefined;
  }

  #summarise([total, failed, skipped]: number[]): void {
    const stated = { passed: total - failed - skipped, failed, skipped };
    const cases = this.#current;
    if (this.#fixture && !this.#fixture.isVerbose && this.#fixture.marks >= total) {
      const named = totalsOf(cases);
      for (const status of ["passed", "skipped"] as const) {
        for (let seen = named[status]; seen < Math.min(stated[status], total); seen++) {
          cases.push({ name: `unnamed case ${cases.length + 1}`, status });
        }
      }
    }
    this.faults.push(...disagreement("The summary", stated, totalsOf(cases)));
    for (const testCase of cases) this.#summarised.push(testCase);
    this.isOver = this.#fixture?.isLast ?? true;
    [this.#current, this.#running, this.#fixture] = [[], undefined, undefined];
  }
}
