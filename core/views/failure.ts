/** A failure, laid out once. Each view renders as much of it as it has room for. */
import { stripVTControlCharacters } from "node:util";
import { spacedHex } from "../bytes.ts";
import type { Finding } from "../findings.ts";
import { describeCases } from "../match/unit_tests/test_run.ts";
import { failedStepOf, type Report, type StepRecord, topFailureOf } from "../record/report.ts";
import type { Result } from "../result.ts";

export interface Failure {
  /** The failed step's own sentence if `isOfStep`, or else the run's. */
  summary: string;
  /** False where something else ended the run, even after a step had failed. */
  isOfStep: boolean;
  /** As `plan.yaml:12`. */
  place: string;
  /** Inside a `repeat`, its `number` is as `3.1`. */
  step?: StepRecord & { number: string };
  /** That step's result, or else the run's own. It holds the facts behind `evidence`. */
  cause: Result;
  evidence: Evidence[];
  /** A sentence for each board on which recovery was tried. */
  recoveries: string[];
}

export interface Evidence {
  label: "expected" | "failed" | "skipped" | "board said" | "bus carried" | "tool said";
  lines: string[];
  /** Of a quotation the last lines matter most, and no lines mean that nothing came. */
  isQuote?: true;
}

export function failureOf(report: Report): Failure {
  const top = topFailureOf(report);
  const step = top && failedStepOf([top]);
  const cause = step?.result ?? report;
  const [finding] = cause.findings ?? [];
  const isOfStep = !!top && report.error_type === report.step_error_type;
  return {
    summary: isOfStep ? top.result.summary : report.summary,
    isOfStep,
    place: [step?.file ?? finding?.path ?? report.test_config_path, step?.line ?? finding?.line]
      .filter(Boolean)
      .join(":"),
    step: step && { ...step, number: `${top!.index}${step === top ? "" : `.${step.index}`}` },
    cause,
    evidence: evidenceOf(cause),
    recoveries: Object.values(report.recoveries ?? { only: report.recovery })
      .flatMap((recovery) => recovery?.actions?.length && recovery.summary || []),
  };
}

/** What backs a failure: the claim, what the board said, the debugger's own words. */
export function evidenceOf(result: Result): Evidence[] {
  if (result.ok) return [];
  const { expected, comparator, received_tail: tail, frames_tail, transcript, cases = [] } = result;
  const failed = describeCases(cases, "failed");
  // ztest skips a case whose assumption fails, and fails the run.
  const skipped = describeCases(cases.filter(({ message }) => message), "skipped");
  const said = (comparator?.hex ?? comparator?.frame) && tail?.hex
    ? spacedHex(tail.hex).replace(/(.{47}) /g, "$1\n")
    : tail?.text && stripVTControlCharacters(tail.text);
  return [
    ...list("expected", typeof expected === "string" ? [expected] : []),
    ...list("failed", failed),
    ...list("skipped", skipped),
    ...quote("board said", failed.length ? undefined : said),
    ...quote("bus carried", frames_tail?.map((at) => `${at.id_hex}#${at.data_hex}`).join("\n")),
    ...quote("tool said", transcript || undefined),
  ];
}

export function placeOf({ path, line, column }: Finding): string {
  return `${path}:${line}:${column}`;
}

function list(label: Evidence["label"], lines: string[]): Evidence[] {
  return lines.length ? [{ label, lines }] : [];
}

function quote(label: Evidence["label"], text: string | undefined): Evidence[] {
  const lines = text?.split(/[\r\n]/).filter((line) => line.trim());
  return lines ? [{ label, lines, isQuote: true }] : [];
}
