/**
 * What Agentic HIL's programs expect beyond hilt's own results. It is added here alone, as a result
 * is stored or handed out, and says nothing that the rest does not.
 */
import type { Bench } from "../bench/bench.ts";
import { blameFor, type Result } from "../result.ts";
import { clip, count } from "../text.ts";
import type { Recovery } from "./events.ts";
import type { Report } from "./report.ts";

type Frame = { function?: string; file?: string; line?: number; address?: string };

declare module "../facts.ts" {
  interface Facts {
    /** Why a core in a debug session stopped, and where. */
    stop?: Frame & { stop_reason: string; frame?: Frame };
  }
}

/** A stop's place is read from `stop.frame`, and a call that stands alone has an `audit_ok`. */
export function shapeResult(result: Result, standsAlone: boolean): Result {
  const { stop, error_type, audit_ok = !error_type?.startsWith("audit_") } = result;
  const { stop_reason: _, frame: __, ...frame } = stop ?? {};
  return { ...result, ...stop && { stop: { ...stop, frame } }, ...standsAlone && { audit_ok } };
}

/** A call that ended before it reached its device names it, and says if nothing was touched. */
export function shapeRefusal(result: Result, key: string, args: Record<string, unknown>): Result {
  const untouched =
    (blameFor(result) === "request" || result.side_effect_status === "not_started") &&
    { side_effect_status: "not_started" as const, side_effect_committed: false, retry_safe: true };
  const named = typeof args[key] === "string" && { [key]: clip(args[key], 60) };
  return { ...result, ...named, ...untouched, ...result };
}

export function shapeRecovery(recovery: Recovery, board: string, { file }: Bench): Recovery {
  const { auto_recover } = file.recovery;
  const added = {
    attempted: recovery.actions.length > 0,
    devices: [board],
    auto_recover_policy: auto_recover ?? "reset_halt",
    auto_recover_policy_source: auto_recover ? "config" : "default",
  };
  return { ...recovery, ...added };
}

/** A failed run always has a `recovery`, and a refused step repeats why, unless it is invalid. */
export function shapeReport(report: Report): Report {
  const { ok, state, steps, error_type, permission, validation_error: step } = report;
  const unrecovered = !ok && state === "finished" && steps.length > 0 && !report.recovery;
  const none = { attempted: false, outcome: "skipped" as const, actions: [], devices: [] };
  const validation_error = step && { ...step, error_type, permission };
  return {
    ...report,
    ...unrecovered && { recovery: none },
    ...step && error_type !== "test_config_invalid" &&
      { step_error_type: error_type, validation_error },
  };
}

export type RunStatus = Pick<Report, "summary" | "run" | "name" | "verdict" | "started_at"> & {
  state: Report["state"] | "worker_gone";
  /** Null until the run has ended. */
  run_ok: boolean | null;
};

export function shapeState(state: Report["state"]): RunStatus["state"] {
  return state === "interrupted" ? "worker_gone" : state;
}

export function statusOf(report: Report): RunStatus {
  const { run, name, state, verdict, steps, test_config_path, started_at } = report;
  const known = { run, name, state, verdict, test_config_path, started_at };
  if (state === "running") {
    return { summary: `Running; ${count(steps.length, "step")} done.`, ...known, run_ok: null };
  }
  const ending = {
    state: shapeState(state),
    run_ok: report.ok,
    error_type: report.error_type ?? null,
    failed_step: report.failed_step ?? null,
    stopped_after_step: report.stopped_after_step ?? null,
    // Null for a run that was killed before its first event.
    finished_at: new Date(Date.parse(started_at) + report.elapsed_ms).toJSON(),
    report_path: report.canonical_report_path,
    canonical_report_path: report.canonical_report_path,
  };
  return { summary: report.summary, ...known, ...ending };
}

/** Its word for a run in `run-summary.json`, where `refused` means that no step ran. */
export function outcomeOf({ ok, steps, state }: Report): "success" | "failure" | "refused" {
  return ok ? "success" : steps.length || state !== "finished" ? "failure" : "refused";
}
