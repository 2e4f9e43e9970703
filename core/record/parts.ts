/** The parts of a run that have a verdict of their own: its cases, its teardown, and the rest. */
import { HiltError } from "../errors.ts";
import { blameFor, failure, PLAN_TOOL, type Result } from "../result.ts";
import { count } from "../text.ts";
import { failedAt } from "./combine.ts";
import type { PlannedCase } from "./events.ts";
import { type CaseRecord, type CaseVerdict, failedStepOf, type StepRecord } from "./report.ts";
import { describeTotals } from "./suite_result.ts";
import { type RunState, verdictOf } from "./verdict.ts";

/** Its verdict must not depend on what the report's bounded lists keep. */
export class Part {
  abort: Result | undefined;
  diagnosis: Result["diagnosis"];
  claimed = false;
  startedMs: number | undefined;
  endedMs: number | undefined;
  #failed: StepRecord | undefined;
  /** One inside a block, which an `eventually` may yet outlive. */
  #nested: { step: StepRecord; depth: number } | undefined;

  /** A plan's failure is its first. That of a server's calls is the latest. */
  add(step: StepRecord, depth: number, keepsFirst: boolean): void {
    this.claimed ||= step.result.claimed === true;
    if (step.result.ok) {
      if (step.action === "eventually" && depth < (this.#nested?.depth ?? 0)) {
        this.#nested = undefined;
      }
    } else if (depth > 1) this.#nested = { step, depth };
    else this.#failed = keepsFirst ? this.#failed ?? step : step;
  }

  get stepFailure(): Result | undefined {
    const top = this.#failed ?? this.#nested?.step;
    if (!top) return undefined;
    const step = failedStepOf([top])!;
    const { action, name, file, line } = step;
    const facts = [
      name ? `"${name}"` : action,
      line && (file ? `${file}:${line}` : `line ${line}`),
    ];
    const noun = top.phase ? `In ${top.phase}, step` : "Step";
    const place = `${noun}${top.case ? "" : ` ${top.index}`} (${facts.filter(Boolean).join(", ")})`;
    // An `eventually` says how long it tried.
    const failed = failedAt(place, top.action === "eventually" ? top.result : step.result);
    return {
      ...failed,
      summary: failed.summary + (this.diagnosis ? ` Diagnosis: ${this.diagnosis.summary}` : ""),
      next_step: this.diagnosis?.next_step ?? failed.next_step,
      failed_step: top.index,
      step_error_type: failed.error_type,
    };
  }

  get failure(): Result | undefined {
    return this.stepFailure ?? this.#diagnosedAbort;
  }

  get #diagnosedAbort(): Result | undefined {
    const { abort, diagnosis } = this;
    if (!abort?.unhealthy || !diagnosis) return abort;
    const next_step = diagnosis.next_step ?? abort.next_step;
    return { ...abort, summary: `${abort.summary} Diagnosis: ${diagnosis.summary}`, next_step };
  }
}

export function isStop({ error_type }: Result): boolean {
  return error_type === "run_stopped" || error_type === "interrupted";
}

export function caseRecord(planned: PlannedCase, part: Part, state: RunState): CaseRecord {
  const { startedMs, endedMs, diagnosis } = part;
  const { name, line, row, tags, skip, xfail } = planned;
  const elapsed_ms = Math.round((endedMs ?? startedMs ?? 0) - (startedMs ?? 0));
  const as = (verdict: CaseVerdict, result: Result): CaseRecord => (
    { name, verdict, ...result, diagnosis, elapsed_ms, line, row, tags, skip, xfail }
  );
  const said = (ok: boolean, summary: string): Result => ({ ok, tool: PLAN_TOOL, summary });
  if (skip) return as("skipped", said(true, skip));
  if (startedMs === undefined) return as("not_run", said(false, "It was not reached."));
  const failed = part.failure;
  if (endedMs === undefined) {
    const unfinished = state === "running" ? state : "interrupted";
    return as(unfinished, failed ?? said(false, "It has not ended."));
  }
  if (failed && isStop(failed)) return as("stopped", failed);
  if (failed && xfail && blameFor(failed) === "firmware") {
    return as("xfailed", said(true, `${xfail} (${failed.summary})`));
  }
  if (failed) return as(verdictOf(failed), failed);
  if (xfail) {
    const summary = `It passed, but is marked \`xfail\`: ${xfail}`;
    return as("failed", failure(PLAN_TOOL, new HiltError("unexpected_pass", summary)));
  }
  if (part.claimed) return as("passed", said(true, "It passed."));
  return as("ran", said(true, "It ran, with no claim on the firmware."));
}

/** The cases with a failure of their own. */
export function isRed({ verdict }: { verdict: string }): boolean {
  return verdict === "failed" || verdict === "error" || verdict === "refused";
}

/** As "20 cases: 17 passed, 3 failed". */
export function describeCases(cases: CaseRecord[]): string {
  const totals = [...Map.groupBy(cases, ({ verdict }) => verdict)]
    .sort(([a], [b]) => Number(b === "passed") - Number(a === "passed"))
    .map(([word, { length }]) => [word, length]);
  return `${count(cases.length, "case")}: ${describeTotals(Object.fromEntries(totals))}`;
}
