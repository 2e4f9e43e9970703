import { green, red, yellow } from "./terminal.ts";

export const VERDICT_WORDS = {
  passed: "PASS",
  failed: "FAIL",
  refused: "REFUSED",
  error: "ERROR",
  running: "RUNNING",
  stopped: "STOPPED",
  interrupted: "INTERRUPTED",
  unreadable: "UNREADABLE",
  not_run: "NOT RUN",
};

/** A run in which a read missed its text has no failed step, and is no pass either. */
export function renderWord(verdict: keyof typeof VERDICT_WORDS, unmetWaits?: number): string {
  if (verdict === "passed") return unmetWaits ? yellow("RAN") : green(VERDICT_WORDS.passed);
  return (verdict === "failed" ? red : yellow)(VERDICT_WORDS[verdict]);
}
