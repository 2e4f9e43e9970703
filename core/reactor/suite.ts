/** Runs many plans through one gate: in order on each device, side by side on separate ones. */
import { keyOf } from "../bench/bench.ts";
import { HiltError, messageOf } from "../errors.ts";
import { statOf } from "../paths.ts";
import type { Report } from "../record/report.ts";
import { type LeftOut, type SuiteResult, suiteResult } from "../record/suite_result.ts";
import type { Gate } from "../gate/gate.ts";
import { lockKeysOf } from "../gate/lock_keys.ts";
import type { CheckedPlan } from "./check.ts";
import { type RunOptions, runPlan } from "./run.ts";
import { SuiteHolds } from "./suite_holds.ts";
import { requireRole } from "../gate/role.ts";

/** A suite keeps its reports in memory. */
export const MAX_SUITE_RUNS = 10_000;

export interface SuiteOptions extends Omit<RunOptions, "id" | "onTurn" | "follow"> {
  /** How often the whole list runs. */
  repeat?: number;
  /** Start no plan after one that did not pass. Those under way on other boards finish. */
  failFast?: boolean;
  /** Find out which lines of the firmware run. */
  coverage?: boolean;
  onReport?(report: Report): void;
}

/** Whether a command's plans come to a suite's result, and not to one report. */
export function namesSuite(paths: string[], { repeat }: { repeat?: number }): boolean {
  return paths.length > 1 || !!statOf(paths[0])?.isDirectory || !!repeat;
}

/** Nobody waits to write a detached run's outputs, and only a server can ask after a suite. */
export function requireDetachable(
  asked: { junit?: string; html?: string; coverage?: string | boolean },
  isCommandsSuite = false,
): void {
  const output = (["junit", "html", "coverage"] as const).find((key) => asked[key]);
  if (!output && !isCommandsSuite) return;
  const summary = output
    ? `A detached run gives no \`${output}\`.`
    : "--detach takes one plan file.";
  const next_step = output === "coverage"
    ? "Leave out `detach`, or `coverage`."
    : "Detach each plan, then write its outputs with `hilt show RUN --junit FILE` on that bench.";
  throw new HiltError("invalid_argument", summary, { next_step });
}

/** A suite's runs, in order. A refused plan is told once, however often the others repeat. */
export function runsOf(plans: CheckedPlan[], repeat: number = 1): CheckedPlan[] {
  if (plans.length * repeat > MAX_SUITE_RUNS) {
    const summary = `A suite takes up to ${MAX_SUITE_RUNS} runs, not ${plans.length * repeat}.`;
    throw new HiltError("invalid_argument", summary, {
      next_step: "Lower --repeat. For a long soak, put a `repeat` block in the plan.",
    });
  }
  const ready = plans.filter(({ refusal }) => !refusal);
  return [...plans, ...Array.from({ length: repeat - 1 }, () => ready).flat()];
}

export function leftOut({ name, path, outline, cases }: CheckedPlan, reason: string): LeftOut {
  const names = cases?.map(({ name }) => name);
  return { name, test_config_path: path, planned_steps: outline, cases: names, reason };
}

/** `plans` were checked against one scope, so that all of them got the same images. */
export async function runSuite(
  gate: Gate,
  plans: CheckedPlan[],
  options: SuiteOptions,
): Promise<SuiteResult> {
  requireRole(gate.role, "board");
  const runs = runsOf(plans, options.repeat);
  const reports: (Report | undefined)[] = runs.map(() => undefined);
  /** Devices that a plan has waited for in vain. The next plans look, but do not wait again. */
  const givenUp = new Set<unknown>();
  let halted: string | undefined;
  await using holds = new SuiteHolds(gate, runs.flatMap(({ devices }) => devices));
  await using collector = options.coverage
    ? new (await import("./coverage.ts")).CoverageCollector(gate)
    : undefined;

  async function run(plan: CheckedPlan, index: number): Promise<void> {
    if (options.signal.aborted) halted ??= messageOf(options.signal.reason);
    if (halted && !plan.refusal) return await holds.release(plan.devices);
    let isWaiting = true;
    await holds.begin(plan.devices);
    const report = reports[index] = await runPlan(gate, plan, {
      ...options,
      waitS: plan.devices.some(({ name }) => givenUp.has(name)) ? 0 : options.waitS,
      follow: collector && ((turn) => collector.follow(turn)),
      progress(text): void {
        // Two suites that each wait with a board in hand could block each other.
        if (isWaiting) holds.release(plan.devices);
        options.progress?.(text);
      },
      onTurn(): Promise<void> {
        isWaiting = false;
        for (const { name } of plan.devices) givenUp.delete(name);
        return holds.keepIfNeeded(plan.devices);
      },
    });
    if (isWaiting) await holds.release(plan.devices);
    if (report.error_type === "device_busy") givenUp.add(report.device);
    if (report.stopped) halted ??= report.summary;
    if (!report.ok && options.failFast) halted ??= `--fail-fast stopped at ${report.name}.`;
    options.onReport?.(report);
  }

  // Refusals come first, so that they are seen before any board is touched.
  for (const [index, plan] of runs.entries()) if (plan.refusal) await run(plan, index);
  const lastOn = new Map<string, Promise<void>>();
  await Promise.all(runs.map((plan, index) => {
    if (plan.refusal) return;
    // Two entries of a bench may be one piece of hardware, which only their lock keys tell.
    const keys = plan.devices.flatMap((each) => [keyOf(each), ...lockKeysOf(gate.bench, each)]);
    const lanes = keys.length ? keys : ["no device"];
    const done = Promise.all(lanes.map((key) => lastOn.get(key))).then(() => run(plan, index));
    for (const key of lanes) lastOn.set(key, done);
    return done;
  }));
  const suite = suiteResult(
    reports.filter((report) => report !== undefined),
    runs.filter((_, index) => !reports[index]).map((plan) => leftOut(plan, halted!)),
  );
  return collector ? { ...suite, coverage: collector.result() } : suite;
}
