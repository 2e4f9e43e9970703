import type { ErrorType, Facts } from "../errors.ts";
import type { Result } from "../result.ts";
import type {
  InputFile,
  Origin,
  PlanHeader,
  PlannedCase,
  PlannedStep,
  Recovery,
  RunStarted,
  StepFinished,
} from "./events.ts";
import { healthGaps, type HealthRecord } from "./health.ts";
import type { RunState, Verdict } from "./verdict.ts";

declare module "../facts.ts" {
  interface Facts {
    failed_step?: number;
    step_error_type?: ErrorType;
    validation_error?: { step: number; summary: string };
    stopped?: boolean;
    stopped_after_step?: number;
  }
}

export interface StepRecord
  extends Omit<StepFinished, "type" | "path" | "trace">, Pick<PlannedStep, "phase" | "case"> {
  /** From 1, within its own list. */
  index: number;
  /** Of a block: the first few, the last and the failing one. The events have them all. */
  iterations?: { iteration: number; steps: StepRecord[] }[];
}

export type CaseVerdict = Verdict | "not_run";

/** A case's own result. Its steps are those of the report that have its name. */
export interface CaseRecord extends Omit<Result, "line">, PlannedCase {
  verdict: CaseVerdict;
  elapsed_ms: number;
}

export interface CleanupRecord extends Facts {
  action: string;
  result: Result;
}

type FromHeader = "format" | "run" | "kind" | "name" | "simulated" | "started_at" | "inputs";

/** What a run did and found. `ok` is true only for a run that finished with every step passed. */
export interface Report
  extends
    Omit<Result, FromHeader>,
    Pick<RunStarted, FromHeader | "devices">,
    Origin,
    Pick<PlanHeader, "description" | "cases_left_out" | "vars"> {
  verdict: Verdict;
  /** It was stored without a `verdict`, and got this one when it was read. */
  upgraded?: true;
  state: RunState;
  elapsed_ms: number;
  test_config_path?: string;
  test_config_sha256?: string;
  /** The plan's top-level steps, whether they ran or not. */
  planned_steps: PlannedStep[];
  /** Of a plan that has cases: those that were chosen. */
  test_cases?: CaseRecord[];
  /** The images that the plan names. */
  firmware: InputFile[];
  /** Every claim was met before the run first programmed an image, so none is about that. */
  claimed_before_flash?: true;
  /** Versions by program name. */
  tools: Record<string, string>;
  steps: StepRecord[];
  /** How many of a server's earlier calls `steps` leaves out. The events have them all. */
  steps_omitted?: number;
  /** A server's reads that ended without their `until`. They are `ok`, and prove nothing. */
  unmet_waits?: number;
  cleanup: CleanupRecord[];
  cleanup_ok: boolean;
  cleanup_errors: CleanupRecord[];
  health?: HealthRecord[];
  recovery?: Recovery;
  recoveries?: Record<string, Recovery>;
  audit_ok: boolean;
  bench: string;
  config_in_force: { path: string; digest: string; diverged_from_file: boolean };
  canonical_report_path: string;
}

/** The step, outside any block, whose failure is the run's. */
export function topFailureOf(report: Report): StepRecord | undefined {
  const failed = report.steps.filter(({ result }) => !result.ok);
  // A failure that was expected, or that came in a teardown after it, is not the cause.
  return report.kind === "plan" && failed.find(({ index }) => index === report.failed_step) ||
    failed.findLast((step) => !step.case && step.phase !== "teardown");
}

/** A case as a run by itself, for what shows the failure of a run. */
export function reportOfCase(report: Report, own: CaseRecord): Report {
  const { ok, summary, error_type, blame, next_step, failed_step, step_error_type } = own;
  const { name, diagnosis, elapsed_ms, expected, received_tail } = own;
  return {
    ...report,
    ...{ ok, summary, error_type, blame, next_step, failed_step, step_error_type },
    ...{ name, diagnosis, elapsed_ms, expected, received_tail },
    steps: report.steps.filter((step) => step.case === name),
    test_cases: undefined,
  };
}

/** The failures of a setup or a teardown that came after the run's own. */
export function laterFailuresOf(report: Report): StepRecord[] {
  const top = topFailureOf(report);
  const failed = report.steps.filter((step) => step.phase && !step.result.ok && step !== top);
  return [...new Map(failed.map((step) => [step.index, step])).values()];
}

/** The step that failed, looking inside `repeat` blocks. */
export function failedStepOf(steps: StepRecord[]): StepRecord | undefined {
  const step = steps.findLast(({ result }) => !result.ok);
  return step && (failedStepOf(step.iterations?.at(-1)?.steps ?? []) ?? step);
}

/** The run's own warnings, its steps' and its cleanup's, each once, and a suspected panic. */
export function warningsOf(report: Report): string[] {
  const parts = [...allSteps(report.steps), ...report.cleanup ?? []].map(({ result }) => result);
  const suspects = report.ok && report.health?.filter(({ suspected }) => suspected) || [];
  const warnings = [report, ...parts].flatMap((result) => result.warnings ?? []);
  return [...new Set([...healthGaps(suspects), ...warnings])];
}

/** Every step that the report holds, those inside `repeat` blocks too. */
export function allSteps(steps: StepRecord[]): StepRecord[] {
  return steps.flatMap((step) => [
    step,
    ...allSteps(step.iterations?.flatMap(({ steps }) => steps) ?? []),
  ]);
}
