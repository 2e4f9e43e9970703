/** How each plan stands: whether, as it is on disk, it last passed on the images that are. */
import { type Bench } from "../../bench/bench.ts";
import type { HiltError } from "../../errors.ts";
import type { CheckedPlan } from "../../reactor/check.ts";
import type { InputFile, Source } from "../../record/events.ts";
import { blameFor, failure, PLAN_TOOL, type Result } from "../../result.ts";
import { failedAClaim, readTrail, type Sighting } from "../prove/trail.ts";
import { isPartialPass, otherVars } from "../prove/weakening.ts";

/** What has to happen first. The last two are the operator's to see to. */
export interface Need {
  need: "build" | "run" | "fix" | "permission" | "bench";
  /** A plan, or an image. */
  path: string;
  summary: string;
}

/** An image under test. */
export interface Build {
  path: string;
  /** If a plan passed on it, the sources as they were then. */
  passedWith?: Source[];
}

export interface Standing {
  plan: string;
  need?: Need;
  builds: Build[];
  simulated?: boolean;
  /** It is skipped, or fails as expected. That needs nothing, and shows nothing. */
  isSetAside?: boolean;
}

export function standingsOf(bench: Bench, plans: CheckedPlan[]): Standing[] {
  const files = plans.flatMap(({ path, source }) => source ? { path, sha256: source.sha256 } : []);
  const { sightings, unvouched } = readTrail(bench, files);
  const byPlan = Map.groupBy(sightings, ({ plan }) => plan);
  return plans.map((checked) => {
    const { path: plan, refusal, images } = checked;
    if (refusal) return { plan, need: needOfRefusal(plan, refusal), builds: [] };
    if (checked.cases?.every(({ skip }) => skip)) return { plan, builds: [], isSetAside: true };
    const runs = byPlan.get(plan) ?? [];
    const last = runs.findLast((run) => isOf(run, checked, bench) && bearsOnIt(run));
    const hidden = last &&
      unvouched.find(({ seq, end, flashed }) =>
        seq > last.seq && !end!.ok && flashed.some((image) => last.flashed.includes(image))
      );
    const need = !last
      ? needOf("run", plan, `${whyUntested(checked, runs.at(-1), bench)}. Run it`)
      : hidden
      ? needOf("run", plan, `may have failed in ${hidden.run}, whose report is gone. Run it`)
      : needOfRun(last);
    // A baseline is old on purpose. Only a run tells which image is one.
    const tested = images.filter(({ sha256 }) => need || last!.flashed.includes(sha256));
    const { sources = [], simulated } = last?.report ?? {};
    const builds = tested.map(({ path }) => ({ path, passedWith: need ? undefined : sources }));
    return { plan, need, builds, simulated, isSetAside: last?.verdict === "xfailed" };
  });
}

function isOf({ report }: Sighting, plan: CheckedPlan, bench: Bench): boolean {
  // Some of its cases may read only some of its files.
  const fits = report.cases_left_out ? areAmong : areSame;
  return report.test_config_sha256 === plan.source!.sha256 &&
    fits(report.firmware, plan.images) && fits(report.inputs, plan.inputs) &&
    otherVars(report.vars, plan.vars).length === 0 &&
    report.config_in_force.digest.endsWith(bench.sha256);
}

/** A request that was wrong then has passed preflight now. */
function bearsOnIt({ verdict, report }: Sighting): boolean {
  return verdict !== "refused" && !isPartialPass(report);
}

function areAmong(then: InputFile[], now: InputFile[]): boolean {
  return then.every(({ sha256 }) => now.some((file) => file.sha256 === sha256));
}

function areSame(then: InputFile[], now: InputFile[]): boolean {
  return then.map(({ sha256 }) => sha256).join() === now.map(({ sha256 }) => sha256).join();
}

function whyUntested(plan: CheckedPlan, last: Sighting | undefined, bench: Bench): string {
  if (!last) return "has not run";
  const { test_config_sha256, firmware, inputs, vars } = last.report;
  if (test_config_sha256 !== plan.source!.sha256) return "has changed since it ran";
  if (isOf(last, plan, bench)) return "has not run whole";
  if (!areSame(firmware, plan.images)) {
    return `has not run on this build of ${plan.images.map(({ path }) => path).join(", ")}`;
  }
  if (!areSame(inputs, plan.inputs) || otherVars(vars, plan.vars).length) {
    return "last ran with other files or values";
  }
  return "has not run since the bench file changed";
}

function needOfRun(last: Sighting): Need | undefined {
  const { plan, run, verdict, report, flashed } = last;
  if (failedAClaim(last)) return needOf("fix", plan, `failed in ${run}: ${report.summary}`);
  if (verdict === "error") return needOf("bench", plan, `met bench trouble: ${report.summary}`);
  if (verdict === "ran") return needOf("fix", plan, "ran, but claimed nothing. Give it a claim");
  if (verdict === "xfailed") return undefined;
  if (verdict !== "passed") return needOf("run", plan, `did not finish in ${run}. Run it`);
  if (flashed.length && !report.claimed_before_flash) return undefined;
  return needOf("fix", plan, "judges no image. Start it with a `flash` step");
}

function needOfRefusal(plan: string, refusal: HiltError): Need {
  const result: Result = failure(PLAN_TOOL, refusal);
  const { findings = [result], summary } = result;
  const unbuilt = findings.find(({ cause }) => cause === "artifact_not_found");
  if (unbuilt) return needOf("build", plan, `needs a build: ${unbuilt.summary}`);
  const isDenied = result.error_type === "permission_denied";
  const need = isDenied ? "permission" : blameFor(result) === "bench" ? "bench" : "fix";
  return needOf(need, plan, `is refused: ${summary}`);
}

function needOf(need: Need["need"], path: string, said: string): Need {
  return { need, path, summary: `${path} ${said.replace(/\.?$/, ".")}` };
}
