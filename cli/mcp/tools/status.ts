/** Asking after a run or a suite that was detached, and stopping it. */
import * as z from "zod";
import { shapeState, statusOf } from "../../../core/record/agentic_hil.ts";
import type { Report } from "../../../core/record/report.ts";
import { findRun, reportOf, runFolder } from "../../../core/record/runs.ts";
import { askToStop, awaitEnd, runStatus, stopRun } from "../../../core/record/status.ts";
import { isSuiteId, storedSuite, suiteFolder } from "../../../core/record/suites.ts";
import { type Outcome, success } from "../../../core/result.ts";
import { briefReport, pick } from "../brief.ts";
import { briefSuite } from "../brief_suite.ts";
import { type AnyTool, type Call, defineTool } from "../tool.ts";
import { waitSchema } from "./plans.ts";

function suiteStatus(run: string, { desk, isFull }: Call): Outcome {
  const suite = storedSuite(desk.gate.bench, run);
  const { state, reports, not_run } = suite;
  const all = reports.length + not_run.length;
  if (state === "running") {
    const summary = `Running; ${reports.length} of ${all} plans done.`;
    const running = { summary, run, state, verdict: state, run_ok: null };
    return running;
  }
  desk.noteSuite(suite);
  const { ok: run_ok, tool: _, ...told } = isFull ? suite : briefSuite(suite);
  const ended = { ...told, run, state: shapeState(state), run_ok };
  return ended;
}

const status = defineTool({
  name: "test_reactor_status",
  description: "Await a detached run, or list runs.",
  input: z.strictObject({ run: z.string().optional(), wait_s: waitSchema }),
  changes: "nothing",

  async call({ run, wait_s = 0 }, call) {
    const { bench } = call.desk.gate;
    if (run === undefined) return success("test_reactor_status", runStatus(bench, undefined));
    const dir = isSuiteId(run) ? suiteFolder(bench, run) : runFolder(bench, findRun(bench, run));
    await awaitEnd(dir, wait_s * 1000, call.signal);
    if (isSuiteId(run)) return success("test_reactor_status", suiteStatus(run, call));
    const report = reportOf(dir);
    const isRed = !report.ok && report.state !== "running";
    const why = isRed
      ? pick(briefReport(report) as Report, ["next_step", "diagnosis", "steps"])
      : {};
    return success("test_reactor_status", { ...statusOf(report), ...why });
  },
});

const stop = defineTool({
  name: "test_reactor_stop",
  description: "Stop a run.",
  input: z.strictObject({ run: z.string() }),
  changes: "host",

  async call({ run }, call) {
    const { desk: { gate: { bench } }, signal } = call;
    if (!isSuiteId(run)) return success("test_reactor_stop", await stopRun(bench, run, signal));
    const stop_requested = await askToStop(suiteFolder(bench, run), signal);
    const stopped = { ...suiteStatus(run, call), stop_requested };
    return success("test_reactor_stop", stopped);
  },
});

export const statusTools: AnyTool[] = [status, stop];
