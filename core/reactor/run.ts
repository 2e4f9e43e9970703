import { join } from "node:path";
import { isSimulated } from "../bench/devices.ts";
import { HiltError } from "../errors.ts";
import { noteBuilds } from "../record/builds.ts";
import { finishRun } from "../record/finish.ts";
import { beginReport } from "../record/last_report.ts";
import type { Report } from "../record/report.ts";
import { type RecordOptions, RunRecord } from "../record/run_record.ts";
import { RUN_FILES } from "../record/runs.ts";
import type { CallOptions } from "../gate/caller.ts";
import type { Gate, Turn } from "../gate/gate.ts";
import { statOf } from "../paths.ts";
import { failure, PLAN_TOOL } from "../result.ts";
import { sessionsOn } from "./aftermath.ts";
import { runRounds } from "./cases.ts";
import type { CheckedPlan } from "./check.ts";

const STOP_POLL_MS = 100;

export interface RunOptions extends CallOptions, RecordOptions {
  /** Called once the plan has its devices. */
  onTurn?(): Promise<void> | void;
  /** What it returns is disposed after the plan, which has its devices until then. */
  follow?(turn: Turn): Promise<AsyncDisposable>;
}

/** Runs a checked plan to its stored report. A refused plan gets a report too. Never throws. */
export async function runPlan(gate: Gate, plan: CheckedPlan, options: RunOptions): Promise<Report> {
  const { bench } = gate;
  const header = {
    kind: "plan" as const,
    name: plan.name,
    plan: {
      path: plan.path,
      sha256: plan.source?.sha256 ?? "",
      description: plan.description,
      steps: plan.outline,
      cases: plan.cases,
      cases_left_out: plan.casesLeftOut,
      vars: Object.keys(plan.vars).length ? plan.vars : undefined,
    },
    images: plan.images,
    inputs: plan.inputs,
    devices: plan.devices.map(({ name }) => name),
    simulated: plan.devices.some((device) => isSimulated(bench, device)),
  };
  const publish = beginReport(bench);
  // A remote client, which has the sources, takes the note itself.
  if (!bench.declaredWorkspace) noteBuilds(bench, plan.images.map(({ path }) => path));
  const record = new RunRecord(bench, header, options, gate.observer);
  if (plan.source) record.save(RUN_FILES.plan, plan.source.bytes);

  using stop = watchForStop(record.dir);
  const signal = AbortSignal.any([options.signal, stop.signal]);
  let begun = false;
  try {
    if (plan.refusal) throw plan.refusal;
    if (record.failure) throw new HiltError("audit_unavailable", record.failure.message);
    const { devices, name } = plan;
    const label = `the plan ${name}, ${record.id}`;
    await using turn = await gate.turn({ ...options, signal, devices, record, label });
    refuseOpenSessions(turn);
    await options.onTurn?.();
    await using _ = await options.follow?.(turn);
    begun = true;
    await runRounds(turn, plan);
  } catch (error) {
    const type = begun || signal.aborted ? "aborted" : "refused";
    record.emit({ type, result: failure(PLAN_TOOL, error) });
  }
  return publish(finishRun(record, gate.audit, gate.live.diverged));
}

/** A session from before the plan would hold older bytes, and would not know its `fail_on`. */
function refuseOpenSessions(turn: Turn): void {
  const [open] = sessionsOn(turn);
  if (!open) return;
  const summary = `The ${open.type.noun} on "${open.device.name}" is open, and the plan needs it.`;
  throw new HiltError("session_already_active", summary, {
    next_step: `Call ${open.type.closeTool}, then run the plan.`,
  });
}

/** A file is the one way to reach a run that works on every system and from inside the sandbox. */
export function watchForStop(dir: string): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  const timer = setInterval(() => {
    if (!statOf(join(dir, RUN_FILES.stop))) return;
    controller.abort(new HiltError("run_stopped", "The run was stopped on request."));
  }, STOP_POLL_MS);
  return { signal: controller.signal, [Symbol.dispose]: () => clearInterval(timer) };
}
