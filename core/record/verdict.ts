/** The word for how something ended: a run, a suite or a single call. */
import { blameFor, PLAN_TOOL, type Result } from "../result.ts";
import { count } from "../text.ts";

/**
 * Only `passed` and `failed` are verdicts on the firmware: a run that `ran` had no failure, but
 * claimed nothing, or waited for something in vain. One that is `xfailed` failed as its plan
 * expects.
 */
// deno-fmt-ignore
export const VERDICTS = [
  "passed", "ran", "failed", "refused", "error", "stopped", "interrupted", "running",
  "xfailed", "skipped",
] as const;

export type Verdict = typeof VERDICTS[number];
export type RunState = "running" | "finished" | "stopped" | "interrupted";

/** The worst first: a wrong request, then a failed claim, then the bench. */
const BY_BLAME = { request: "refused", firmware: "failed", bench: "error" } as const;

interface Ending {
  state?: RunState;
  unmet_waits?: number;
  test_cases?: { verdict: string }[];
}

export function verdictOf(result: Result & Ending): Verdict {
  if (result.tool === PLAN_TOOL && result.state && result.state !== "finished") return result.state;
  if (!result.ok) return BY_BLAME[blameFor(result)!];
  const cases = result.test_cases?.map(({ verdict }) => verdict);
  if (cases?.every(isSetAside)) return cases.includes("xfailed") ? "xfailed" : "skipped";
  return result.claimed && !result.unmet_waits ? "passed" : "ran";
}

/** Such a case or plan is no pass, and keeps no other from being one. */
export function isSetAside(verdict: string): boolean {
  return verdict === "skipped" || verdict === "xfailed";
}

export function wentWrong(verdict: Verdict | "unreadable"): boolean {
  return !["passed", "ran", "running"].includes(verdict) && !isSetAside(verdict);
}

/** Of several results, the failure that decides the exit code. */
export function worstOf<R extends Result>(results: R[]): R | undefined {
  return Object.keys(BY_BLAME)
    .map((blame) => results.find((result) => blameFor(result) === blame)).find(Boolean);
}

/** Why a run that had no failure is no pass. */
export function whyRan({ unmet_waits, test_cases }: Ending): string {
  if (test_cases) return "a case claimed nothing";
  return unmet_waits ? count(unmet_waits, "unmet wait") : "nothing claimed";
}
