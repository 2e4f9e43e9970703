/** The console output of CppUTest, with or without `-v`. */
import { clip } from "../../text.ts";
import {
  disagreement,
  MAX_MESSAGE_LENGTH,
  type TestCase,
  type TestRun,
  totalsOf,
  UNFINISHED,
  unnamedCases,
} from "./test_run.ts";

const NAME = String.raw`[A-Z_]{0,20}TEST\(\w+, \w+\)`;
/** For Eclipse, or for Visual Studio. */
const ERROR = new RegExp(
  String.raw`^(.{0,500}?)(?::(\d+)|\((\d+)\)): error:(?: Failure in (${NAME})|$)`,
);
const ANNOUNCED = new RegExp(`^${NAME}`);
const ENDED = /(?:^| )- \d+ ms$/;
const REPEAT = /^Test run (\d+) of (\d+)$/;
const SUMMARY = new RegExp(
  String.raw`(OK|Errors) \((?:(\d+) failures, |ran nothing, )?` +
    String.raw`(\d+) tests, (\d+) ran, \d+ checks, (\d+) ignored, (\d+) filtered out, \d+ ms\)`,
);
const MAX_MESSAGE_LINES = 3;

export class CppUTestRun implements TestRun {
  isOver = false;
  hasFailed = false;
  readonly faults: string[] = [];
  readonly causes: string[] = [];
  readonly warnings: string[] = [];
  #summarised: TestCase[] = [];
  #current: TestCase[] = [];
  /** The case that `-v` has announced, until its time is printed. */
  #running: TestCase | undefined;
  #isVerbose = false;
  /** The failed case whose message the next lines are. */
  #explaining: { test: TestCase; lines: string[] } | undefined;
  #repeat: "last" | "earlier" | undefined;

  get hasBegun(): boolean {
    return this.#repeat !== undefined || this.cases.length > 0;
  }

  get cases(): TestCase[] {
    return [...this.#summarised, ...this.#current];
  }

  read(line: string): void {
    const [summary, error, repeat] = [SUMMARY, ERROR, REPEAT].map((it) => it.exec(line));
    if (summary) return this.#summarise(summary);
    if (error) return this.#fail(error);
    if (repeat) return void (this.#repeat = +repeat[1] >= +repeat[2] ? "last" : "earlier");
    const [name] = ANNOUNCED.exec(line) ?? [];
    if (name) this.#announce(name);
    if (this.#running && ENDED.test(line)) this.#end(this.#running);
    else this.#explain(line);
  }

  #announce(name: string): void {
    this.#running = { name: name.replace(/^IGNORE_/, ""), status: "failed", message: UNFINISHED };
    if (name.startsWith("IGNORE_")) this.#running = { name: this.#running.name, status: "skipped" };
    this.#current.push(this.#running);
    [this.#isVerbose, this.#explaining] = [true, undefined];
  }

  #end(test: TestCase): void {
    // A failed check gives its case a place.
    if (test.status === "failed" && test.file === undefined) {
      test.status = "passed";
      delete test.message;
    }
    this.#running = this.#explaining = undefined;
  }

  #fail([, file, line, studioLine, name]: string[]): void {
    const place = { file, line: Number(line ?? studioLine) };
    // A check in a helper follows the place of its case with its own.
    if (!name) return void (this.#explaining && Object.assign(this.#explaining.test, place));
    this.hasFailed = true;
    this.#explaining = undefined;
    let test = this.#current.at(-1);
    if (test?.name !== name) this.#current.push(test = { name, status: "failed" });
    // The first failure of a case is the one to mend.
    if (test.file !== undefined) return;
    Object.assign(test, { status: "failed", message: undefined }, place);
    this.#explaining = { test, lines: [] };
  }

  #explain(line: string): void {
    if (!this.#explaining) return;
    const { test, lines } = this.#explaining;
    if (/^[.!]*$/.test(line) || lines.length === MAX_MESSAGE_LINES) {
      if (lines.length > 0) this.#explaining = undefined;
      return;
    }
    lines.push(line.replace(/\s+/g, " "));
    test.message = clip(lines.join(" "), MAX_MESSAGE_LENGTH);
  }

  #summarise([, word, ...counts]: string[]): void {
    const [failures, tests, ran, skipped, filtered] = counts.map((count) => Number(count ?? 0));
    // It counts failed checks, of which one case may have several.
    const named = totalsOf(this.#current).failed;
    const failed = Math.min(failures, named || 1);
    const stated = { passed: ran - failed, failed, skipped };
    const unnamed = this.#isVerbose ? [] : unnamedCases(stated, this.#current);
    const cases = this.#current.concat(unnamed);
    this.faults.push(...disagreement("The summary", stated, totalsOf(cases)));
    if (ran + skipped + filtered !== tests) this.faults.push("The summary does not add up.");
    const ranNothing = ran === 0 && failures === 0;
    this.hasFailed ||= failures > 0 || (word === "Errors" && !ranNothing);
    this.#summarised = this.#summarised.concat(cases);
    this.isOver = this.#repeat !== "earlier";
    this.#current = [];
    this.#running = this.#explaining = this.#repeat = undefined;
  }
}
