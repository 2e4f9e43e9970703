const STATUSES = ["passed", "failed", "skipped"] as const;

export interface TestCase {
  name: string;
  status: typeof STATUSES[number];
  message?: string;
  file?: string;
  line?: number;
}

export type Totals = Record<TestCase["status"], number>;

/** Reads the console output of one run of a test framework. */
export interface TestRun {
  /** Takes one trimmed line. */
  read(line: string): void;
  /** Whether any line so far was the framework's. */
  readonly hasBegun: boolean;
  /** Whether the framework has printed its last word. */
  readonly isOver: boolean;
  /** Whether the framework itself has reported a failure, whatever the cases add up to. */
  readonly hasFailed: boolean;
  /** One that was started and has no result counts as failed. */
  readonly cases: TestCase[];
  /** A sentence for each way in which the framework's summary contradicts the cases. */
  readonly faults: string[];
  /** A sentence for each cause of a failure that no failed case carries. */
  readonly causes: string[];
  readonly warnings: string[];
}

export const UNFINISHED = "It started, and no result followed.";

export const MAX_MESSAGE_LENGTH = 1000;

/** How the name of a case begins that only a summary has counted. */
export const UNNAMED = "unnamed case";

/** A summary that states more is taken for noise. */
const MAX_UNNAMED = 100_000;

/** `file:line: message`, or as much of it as was printed. */
export function describeFailure({ file, line, message }: Partial<TestCase>): string {
  return [file && `${file}:${line}`, message].filter(Boolean).join(": ");
}

/** A line for each case of one status. */
export function describeCases(cases: TestCase[], status: TestCase["status"]): string[] {
  return cases.filter((test) => test.status === status)
    .map((test) => [test.name, describeFailure(test)].filter(Boolean).join(": "));
}

/** The cases that a summary counts beyond those that the output names. */
export function unnamedCases(stated: Partial<Totals>, named: TestCase[]): TestCase[] {
  const seen = totalsOf(named);
  const statuses = STATUSES.flatMap((status) => {
    const missing = (stated[status] ?? 0) - seen[status];
    return missing > 0 && missing <= MAX_UNNAMED ? Array(missing).fill(status) : [];
  });
  return statuses.map((status, at) => ({ name: `${UNNAMED} ${named.length + at + 1}`, status }));
}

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
  if (STATUSES.every((status) => stated[status] === seen[status])) return [];
  return [`${what} says ${describeTotals(stated)}, but the output shows ${describeTotals(seen)}.`];
}
