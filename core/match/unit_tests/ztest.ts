/** The output of Zephyr's ztest. */
import { disagreement, type TestCase, type TestRun, totalsOf, UNFINISHED } from "./test_run.ts";

const STATUSES: Record<string, TestCase["status"]> = {
  PASS: "passed",
  FAIL: "failed",
  FLAKY: "failed",
  SKIP: "skipped",
};

/** When a case runs several times, the worst result stands. */
const SEVERITY = ["skipped", "passed", "failed"];

const SUITE_START = /(?:^|\s)Running (?:TESTSUITE|test suite) (\S+)$/;
const SUITE_FAILED = /(?:^|\s)(?:TESTSUITE|Test suite) (?:\S+ failed|crashed)\.$/;
const CASE_START = /(?:^|\s)START - (\S+)$/;
const CASE_RESULT = /(?:^|\s)(PASS|FAIL|SKIP) - (\S+)(?: in \d+\.\d+ seconds)?$/;
const ASSERTION = /(?:Assertion|Expectation|Assumption) failed at (.+?):(\d+): \S+: (.*)$/;
const SUITE_SUMMARY = /SUITE \w+ - +[\d.]+% \[(\S+)\]: pass = (\d+), fail = (\d+), skip = (\d+)/;
const CASE_SUMMARY = /(?:^|\s)- (PASS|FAIL|SKIP|FLAKY) - \[(\S+)\]/;
const VERDICT = /(?:^|\s)PROJECT EXECUTION (SUCCESSFUL|FAILED)$/;

export class ZtestRun implements TestRun {
  isOver = false;
  readonly faults: string[] = [];
  readonly #cases = new Map<string, TestCase>();
  readonly #stated = new Map<string, number[]>();
  #suite = "";
  #hasFailedSuite = false;
  #running: Omit<TestCase, "status"> | undefined;
  /** An assertion's own message is on the line after it. */
  #awaitsMessage = false;

  get cases(): TestCase[] {
    const cases = new Map(this.#cases);
    if (this.#running) cases.set(this.#running.name, unfinished(this.#running));
    return [...cases.values()];
  }

  read(line: string): void {
    const awaitedMessage = this.#awaitsMessage;
    this.#awaitsMessage = false;
    let found;
    if ((found = SUITE_START.exec(line))) this.#suite = `${found[1]}.`;
    else if ((found = CASE_START.exec(line))) {
      if (this.#running) this.#record(unfinished(this.#running));
      this.#running = { name: this.#suite + found[1] };
    } else if ((found = CASE_RESULT.exec(line))) this.#finish(found[2], STATUSES[found[1]]);
    else if ((found = CASE_SUMMARY.exec(line))) {
      this.#record({ name: found[2], status: STATUSES[found[1]] });
    } else if ((found = SUITE_SUMMARY.exec(line))) {
      this.#stated.set(found[1], found.slice(2).map(Number));
    } else if ((found = VERDICT.exec(line))) this.#conclude(found[1] === "SUCCESSFUL");
    else if (SUITE_FAILED.test(line)) this.#hasFailedSuite = true;
    else if (this.#running && !this.#running.message && (found = ASSERTION.exec(line))) {
      Object.assign(this.#running, { message: found[3], file: found[1], line: +found[2] });
      this.#awaitsMessage = true;
    } else if (awaitedMessage) this.#running!.message += ` ${line}`;
  }

  #finish(test: string, status: TestCase["status"]): void {
    const name = this.#suite + test;
    const details = this.#running?.name === name ? this.#running : undefined;
    if (details) this.#running = undefined;
    this.#record({ name, status, ...status !== "passed" && details });
  }

  #record(result: TestCase): void {
    const earlier = this.#cases.get(result.name);
    if (earlier && SEVERITY.indexOf(earlier.status) >= SEVERITY.indexOf(result.status)) return;
    this.#cases.set(result.name, result);
  }

  #conclude(isSuccessful: boolean): void {
    this.isOver = true;
    const { cases } = this;
    for (const [suite, [passed, failed, skipped]] of this.#stated) {
      const seen = totalsOf(cases.filter(({ name }) => name.startsWith(`${suite}.`)));
      // The summary also counts as skipped what was never started.
      seen.skipped = Math.max(seen.skipped, skipped);
      this.faults.push(
        ...disagreement(`The summary of ${suite}`, { passed, failed, skipped }, seen),
      );
    }
    if ((!isSuccessful || this.#hasFailedSuite) && totalsOf(cases).failed === 0) {
      this.faults.push("ztest says that the run failed, though no case did.");
    }
  }
}

function unfinished(started: Omit<TestCase, "status">): TestCase {
  return { message: UNFINISHED, ...started, status: "failed" };
}
