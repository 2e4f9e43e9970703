export interface TestCase {
  name: string;
  status: "passed" | "failed" | "skipped";
  message?: string;
  file?: string;
  line?: number;
}

export interface Totals {
  passed: number;
  failed: number;
  skipped: number;
}

/** Reads the console output of one run of a test framework. */
export interface TestRun {
  /** Takes one trimmed line. */
  read(line: string): void;
  /** Whether the framework has printed its last word. */
  readonly isOver: boolean;
  /** One that was started and has no result counts as failed. */
  readonly cases: TestCase[];
  /** A sentence for each way in which the framework's summary contradicts the cases. */
  readonly faults: string[];
}

export const UNFINISHED = "It started, and no result followed.";

export function totalsOf(cases: TestCase[]): Totals {
  const totals = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of cases) totals[status]++;
  return totals;
}

export function describeTotals({ passed, failed, skipped }: Totals): string {
  return `${passed} passed, ${failed} failed, ${skipped} skipped`;
}

/** Nothing when the two agree. */
export function disagreement(what: string, stated: Totals, seen: Totals): string[] {
  const [a, b] = [stated, seen].map(describeTotals);
  return a === b ? [] : [`${what} says ${a}, but the output shows ${b}.`];
}
