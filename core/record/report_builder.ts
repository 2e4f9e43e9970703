import { basename, join } from "node:path";
import { HiltError } from "../errors.ts";
import { blameFor, failure, PLAN_TOOL, type Result } from "../result.ts";
import { count } from "../text.ts";
import { FORMAT } from "../version.ts";
import { shapeReport } from "./agentic_hil.ts";
import { withLoss } from "./combine.ts";
import type { Recovery, RunStarted, StoredEvent } from "./events.ts";
import type { HealthRecord } from "./health.ts";
import { caseRecord, describeCases, isRed, isStop, Part } from "./parts.ts";
import { allSteps, type CaseRecord, type Report, type StepRecord } from "./report.ts";
import { isSetAside, type RunState, verdictOf, worstOf } from "./verdict.ts";

/** Past this many steps, a `repeat` keeps only its first and its latest iteration. */
export const STEP_BUDGET = 200;
const MAX_KEPT_WARNINGS = 20;

type Iterations = NonNullable<StepRecord["iterations"]>;

/** Folds a run's events into its report, in memory that does not grow with a `repeat`. */
export class ReportBuilder {
  #header: Partial<RunStarted> = {};
  readonly #steps: StepRecord[] = [];
  /** The iterations of each `repeat` under way, outermost first. */
  readonly #repeats: Iterations[] = [];
  readonly #cleanup: Report["cleanup"] = [];
  readonly #tools: Record<string, string> = {};
  readonly #recoveries: Record<string, Recovery> = {};
  readonly #health = new Map<string, HealthRecord>();
  readonly #main = new Part();
  readonly #teardown = new Part();
  readonly #cases = new Map<string, Part>();
  #case: Part | undefined;
  #refusal: Result | undefined;
  #end: Extract<StoredEvent, { type: "run_finished" }> | undefined;
  #wasStopped = false;
  #claimed = false;
  #hasFlashed = false;
  #claimedOnImage = false;
  /** Those of the steps that the lists have dropped. */
  readonly #warnings = new Set<string>();
  #omitted = 0;
  #auditOk = true;
  #stepsSeen = 0;
  #unmetWaits = 0;
  #elapsedMs = 0;

  constructor(private readonly dir: string) {}

  add(event: StoredEvent): void {
    this.#elapsedMs = event.t;
    switch (event.type) {
      case "run_started":
        this.#header = event;
        break;
      case "case_started":
        this.#cases.set(event.name, this.#case = new Part());
        this.#case.startedMs = event.t;
        break;
      case "case_finished":
        if (this.#case) this.#case.endedMs = event.t;
        this.#case = undefined;
        break;
      case "iteration_started": {
        const iterations = this.#repeats[event.path.length - 1] ??= [];
        if (iterations.length > 1 && this.#stepsSeen > STEP_BUDGET) {
          this.#keepWarnings(iterations.pop()!.steps);
        }
        iterations.push({ iteration: event.iteration, steps: [] });
        break;
      }
      case "step_finished": {
        const { path, route, action, label, line, file, name, elapsed_ms } = event;
        const planned = this.#header.plan?.steps[path[0] - 1];
        // Its caller may yet change the result, which the stored event would not show.
        const result = { ...event.result };
        const [iterations] = this.#repeats.splice(path.length - 1);
        const siblings = this.#repeats.at(-1)?.at(-1)?.steps ?? this.#steps;
        const index = path.at(-1)!;
        if (this.#header.kind === "actions" && this.#steps.length >= STEP_BUDGET) this.#dropCall();
        const place = { line, file, name, phase: planned?.phase, case: planned?.case };
        siblings.push({ index, route, action, label, ...place, result, elapsed_ms, iterations });
        const part = place.phase === "teardown" ? this.#teardown : this.#case ?? this.#main;
        part.add(siblings.at(-1)!, path.length, this.#header.kind === "plan");
        // What a setup or a teardown claims is no test of the plan's.
        const claims = result.claimed === true && !place.phase;
        this.#claimed ||= claims;
        this.#claimedOnImage ||= this.#hasFlashed && claims;
        this.#auditOk &&= result.audit_ok !== false;
        if (result.ok && result.until_matched === false) this.#unmetWaits++;
        this.#stepsSeen++;
        break;
      }
      case "boot":
        this.#hasFlashed ||= !!event.programmed && !event.programmed.baseline;
        break;
      case "tool_version":
        this.#tools[event.name] = event.version;
        break;
      case "cleanup":
        this.#cleanup.push({
          [event.route_key]: event.device,
          action: event.action,
          result: event.result,
        });
        break;
      case "diagnosis":
        (this.#case ??
          (this.#main.failure || !this.#teardown.failure ? this.#main : this.#teardown))
          .diagnosis ??= event.diagnosis;
        break;
      case "health": {
        const { type: _, t: __, ...record } = event;
        this.#health.set(record.device, record);
        break;
      }
      case "recovery":
        this.#recoveries[event.device] = event.recovery;
        break;
      case "refused":
        this.#refusal = event.result;
        break;
      case "aborted":
        (this.#case ?? this.#main).abort ??= event.result;
        this.#wasStopped ||= isStop(event.result);
        break;
      case "run_finished":
        this.#end = event;
        break;
    }
  }

  /** A server's calls have no end. The oldest that passed goes first. */
  #dropCall(): void {
    const oldest = Math.max(this.#steps.findIndex(({ result }) => result.ok), 0);
    this.#keepWarnings(this.#steps.splice(oldest, 1));
    this.#omitted++;
  }

  #keepWarnings(dropped: StepRecord[]): void {
    for (const warning of allSteps(dropped).flatMap(({ result }) => result.warnings ?? [])) {
      if (this.#warnings.size < MAX_KEPT_WARNINGS) this.#warnings.add(warning);
    }
  }

  report(state: Exclude<RunState, "stopped">): Report {
    const header = this.#header;
    const cleanupErrors = this.#cleanup.filter(({ result }) => !result.ok);
    const recoveries = Object.values(this.#recoveries);
    const cases = header.plan?.cases
      ?.map((planned) => caseRecord(planned, this.#cases.get(planned.name) ?? new Part(), state));
    const verdict = withLoss(this.#cause(state, cases), this.#end?.loss);
    const warnings = [...verdict.warnings ?? [], ...this.#warnings];
    const ending = {
      ...verdict,
      tool: PLAN_TOOL,
      state: verdict.stopped ? "stopped" as const : state,
      // What was red before a stop stays the verdict.
      stopped: verdict.stopped || this.#wasStopped || undefined,
      claimed: this.#claimed && !cases?.some(({ verdict }) => verdict === "ran") &&
        !cases?.every(({ verdict }) => isSetAside(verdict)),
      test_cases: cases,
      unmet_waits: this.#unmetWaits || undefined,
    };
    return shapeReport({
      ...ending,
      verdict: verdictOf(ending),
      warnings: warnings.length ? warnings : undefined,
      blame: state === "running" ? undefined : blameFor(verdict),
      diagnosis: verdict.diagnosis ?? this.#main.diagnosis ?? this.#teardown.diagnosis,
      health: this.#health.size > 0 ? [...this.#health.values()] : undefined,
      format: FORMAT,
      run: header.run ?? basename(this.dir),
      kind: header.kind ?? "plan",
      name: header.name ?? "",
      simulated: header.simulated ?? false,
      started_at: header.started_at ?? "",
      elapsed_ms: Math.round(this.#elapsedMs),
      description: header.plan?.description,
      vars: header.plan?.vars,
      cases_left_out: header.plan?.cases_left_out,
      test_config_path: header.plan?.path,
      test_config_sha256: header.plan?.sha256,
      firmware: header.images ?? [],
      claimed_before_flash: (this.#hasFlashed && this.#claimed && !this.#claimedOnImage) ||
        undefined,
      commit: header.commit,
      sources: header.sources,
      inputs: header.inputs ?? [],
      devices: header.devices ?? [],
      tools: { hilt: header.hilt_version ?? "", ...this.#tools },
      planned_steps: header.plan?.steps ?? [],
      steps: this.#steps,
      steps_omitted: this.#omitted || undefined,
      cleanup: this.#cleanup,
      cleanup_ok: cleanupErrors.length === 0,
      cleanup_errors: cleanupErrors,
      recovery: recoveries.find(({ outcome }) => outcome !== "recovered") ?? recoveries[0],
      recoveries: recoveries.length > 1 ? this.#recoveries : undefined,
      audit_ok: this.#auditOk && this.#end?.audit_ok !== false,
      bench: header.bench?.name ?? "",
      config_in_force: {
        path: header.bench?.path ?? "",
        digest: `sha256:${header.bench?.sha256}`,
        diverged_from_file: this.#end?.diverged_from_file ?? false,
      },
      canonical_report_path: join(this.dir, "report.json"),
    });
  }

  #cause(state: RunState, cases: CaseRecord[] | undefined): Result {
    if (this.#refusal) return this.#refusal;
    if (state === "running") return { ok: false, tool: PLAN_TOOL, summary: "It is still running." };
    const first = this.#firstFailure(cases);
    if (state === "interrupted") {
      const summary = `The run was killed after ${count(this.#steps.length, "step")}.`;
      const { failed_step, step_error_type } = first ?? {};
      const killed = failure(PLAN_TOOL, new HiltError("interrupted", summary));
      return { failed_step, step_error_type, ...killed };
    }
    if (first && isStop(first)) {
      const passed = this.#steps.filter(({ result, phase }) => result.ok && phase !== "teardown");
      const { failed_step: _step, step_error_type: _type, ...stop } = first;
      return { ...stop, stopped: true, stopped_after_step: passed.length };
    }
    const cleanupError = this.#cleanup.find(({ result }) => !result.ok);
    if (cleanupError) {
      const trouble = `${cleanupError.action} failed: ${cleanupError.result.summary}`;
      const summary = first ? `${first.summary} Then ${trouble}` : trouble;
      return { ...first, ...failure(PLAN_TOOL, new HiltError("cleanup_failed", summary)) };
    }
    return first ?? this.#success(cases);
  }

  /** A red case comes before what failed outside the cases, and a teardown's failure is last. */
  #firstFailure(cases: CaseRecord[] = []): Result | undefined {
    const own = worstOf(cases.filter(isRed)) ??
      cases.find(({ verdict, error_type }) => error_type && verdict !== "not_run");
    const outside = [this.#main.failure, this.#teardown.failure].filter((it) => it !== undefined);
    const [first, ...later] = own ? [ofCase(own), ...outside] : outside;
    if (!first) {
      // A run passes only if all its cases have had their turn.
      if (cases.every(({ ok }) => ok)) return undefined;
      const summary = `${describeCases(cases)}.`;
      return this.#end?.loss ?? failure(PLAN_TOOL, new HiltError("internal_error", summary));
    }
    const totals = cases.length > 1 ? [`${describeCases(cases)}.`] : [];
    const sequel = later.filter((it) => !(isStop(it) && isStop(first)))
      .map(({ summary }) => `Also: ${summary}`);
    return { ...first, summary: [...totals, first.summary, ...sequel].join(" ") };
  }

  #success(cases: CaseRecord[] | undefined): Result {
    if (cases) return { ok: true, tool: PLAN_TOOL, summary: `${describeCases(cases)}.` };
    const steps = count(this.#steps.length + this.#omitted, "step");
    if (!this.#unmetWaits) {
      const end = this.#claimed ? "passed" : "ran, with no claim on the firmware";
      return { ok: true, tool: PLAN_TOOL, summary: `${steps} ${end}.` };
    }
    const warnings = [`The \`until\` of ${count(this.#unmetWaits, "read")} did not come.`];
    return { ok: true, tool: PLAN_TOOL, summary: `${steps} ran.`, warnings };
  }
}

/** A case's failure as that of its run. */
function ofCase(own: CaseRecord): Result {
  const { name, verdict: _v, elapsed_ms: _e, line: _l, row: _r, tags: _t, xfail: _x, ...result } =
    own;
  return { ...result, summary: `Case "${name}": ${own.summary}` };
}
