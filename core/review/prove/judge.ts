/** The rule of proof: red on one image, then all green on another, with nothing else changed. */
import { isInside } from "../../paths.ts";
import { short } from "../../record/ledger.ts";
import { isSetAside } from "../../record/verdict.ts";
import { failedAClaim, type Sighting, type Trail } from "./trail.ts";
import { isPartialPass, otherTerms, otherVars, unmendedCase } from "./weakening.ts";

declare module "../../facts.ts" {
  interface Facts {
    missing?: Part;
  }
}

export type Part =
  | "green"
  | "image"
  | "one_image"
  | "one_bench"
  | "first_red"
  | "unchanged"
  | "never_red"
  | "record";

/** The part of a proof that is missing. */
export interface Lack {
  missing: Part;
  summary: string;
  next_step: string;
}

export interface Proof {
  red: Sighting;
  /** The newest run of each plan. */
  greens: Sighting[];
  /** Of each plan, its first pass on the green image after the red. */
  firstGreens: Sighting[];
  /** Plans that first ran on the green image, so that nothing shows their text at the red. */
  unseen: string[];
  /** Of each other plan that failed a claim on the green image, its newest such run. */
  otherReds: Sighting[];
}

const REDO = "Run the plans on the faulty image, then on the fixed one, and change nothing else.";

/** `folders` are those that `plans` were found in. */
export function judge(plans: string[], trail: Trail, folders: string[] = []): Proof | Lack {
  const verdicts = trail.sightings
    .filter(({ verdict, report }) => /^(passed|failed)$/.test(verdict) && !isPartialPass(report));
  const newest = plans.map((plan) => verdicts.findLast((run) => run.plan === plan));
  const notGreen = plans.map((plan, at) => lackOfGreen(plan, newest[at], trail)).find(Boolean);
  if (notGreen) return notGreen;

  const greens = newest as Sighting[];
  const [green] = greens;
  const apart = lackOfUnity(greens);
  if (apart) return apart;

  const isOnGreenImage = ({ loaded }: Pick<Sighting, "loaded">): boolean =>
    loaded.length > 0 && loaded.every((digest) => green.loaded.includes(digest));
  const reds = verdicts.filter((run) => run.verdict === "failed" && !isOnGreenImage(run));
  const faults = reds.map((red) => faultOfRed(red, greens));
  const red = reds.findLast((_, at) => !faults[at]);

  // A red under an older plan or bench file is forgiven once the whole proof has been redone.
  const against = trail.sightings.findLast((run) =>
    failedAClaim(run) && isOnGreenImage(run) &&
    (isLike(run, greens.find(({ plan }) => plan === run.plan)!) || (red && run.seq > red.seq))
  );
  if (against) {
    const twin = against.flashed.every((digest) => green.flashed.includes(digest))
      ? ""
      : "a file that loads the same bytes as ";
    const summary =
      `${against.plan} was also red on ${twin}the image ${short(...green.flashed)}, ` +
      `in ${against.run}.`;
    return lack("never_red", summary, "Find why it fails only sometimes, and fix that too.");
  }
  if (!red) return faults.at(-1) ?? noRed(trail);
  const hidden = trail.unvouched.find((run) => !run.end!.ok && isOnGreenImage(run));
  if (hidden) {
    const summary = `${hidden.run} did not pass on the image ${short(...green.flashed)}, ` +
      "and its report is gone or altered.";
    return lack("record", summary, "Restore that run's folder.");
  }

  const since = verdicts.filter(({ seq }) => seq > red.seq);
  const firstGreens = plans.map((plan) =>
    since.find((run) => run.plan === plan && run.report.ok && imageOf(run) === imageOf(green))!
  );
  const turn = Math.min(...firstGreens.map(({ seq }) => seq));
  const before = plans.map((plan) => verdicts.findLast((at) => at.plan === plan && at.seq < turn));
  const edited = [...before, ...since].find((run) => run?.changed.length);
  if (edited) return changedSince(edited);
  const weakened = before.map((run, at) => run && otherTermsThan(run, greens[at])).find(Boolean);
  if (weakened) return weakened;
  const removed = trail.others.findLast(({ plan, seq }) =>
    seq > red.seq && folders.some((folder) => isInside(folder, plan))
  );
  if (removed) {
    const summary = `${removed.plan} was red in ${removed.run}, and has since been removed.`;
    return lack("unchanged", summary, REDO);
  }
  const otherReds = new Map(trail.others.filter(isOnGreenImage).map((run) => [run.plan, run]));
  const unseen = plans.filter((_, at) => !before[at]);
  return { red, greens, firstGreens, unseen, otherReds: [...otherReds.values()] };
}

function lackOfGreen(
  plan: string,
  newest: Sighting | undefined,
  trail: Trail,
): Lack | undefined {
  const again = `Run \`hilt run ${plan}\` on the fixed image.`;
  const own = trail.sightings.filter((run) => run.plan === plan);
  const last = own.findLast(({ report }) => !isPartialPass(report));
  const partial = own.findLast(({ report }) => isPartialPass(report));
  if (partial && !newest?.report.ok && partial.seq > (last?.seq ?? 0)) {
    const summary = `${plan} ran without ${partial.report.cases_left_out} of its cases, ` +
      `in ${partial.run}.`;
    return lack("green", summary, `Run \`hilt run ${plan}\` whole, with no choice of cases.`);
  }
  if (last && isSetAside(last.verdict)) {
    const how = last.verdict === "skipped" ? "was skipped" : "failed as expected";
    const summary = `${plan} ${how} in its newest run, ${last.run}, which is no green.`;
    return lack("green", summary, "Remove its `skip` or `xfail`, or leave it out.");
  }
  if (last?.verdict === "ran") {
    const summary = `${plan} claimed nothing in its newest run, ${last.run}.`;
    return lack("green", summary, "Give it a claim, such as `uart_expect`, or leave it out.");
  }
  if (!newest) {
    const why = last ? ` Its last run ended in ${last.report.error_type}.` : unvouchedNote(trail);
    return lack("green", `No stored run of ${plan} has a verdict on the firmware.${why}`, REDO);
  }
  if (newest.verdict === "failed") {
    return lack("green", `${plan} is red in its newest run, ${newest.run}.`, again);
  }
  if (newest.changed.length) return changedSince(newest);
  if (newest.flashed.length && !newest.report.claimed_before_flash) return undefined;
  const fault = newest.flashed.length ? "only after its last claim" : "no image";
  const summary = `${plan} flashes ${fault}, so nothing shows which firmware it judged.`;
  return lack("image", summary, "Start the plan with a `flash` step.");
}

function lackOfUnity([first, ...others]: Sighting[]): Lack | undefined {
  const again = "Run all the plans on the fixed image.";
  const other = others.find((run) => imageOf(run) !== imageOf(first));
  if (other) {
    const [a, b] = [first, other].map((run) => `${run.plan} on ${short(...run.flashed)}`);
    return lack("one_image", `The greens are on different images: ${a}, ${b}.`, again);
  }
  const elsewhere = others.find((run) => benchOf(run) !== benchOf(first));
  return elsewhere && benchChanged(first, elsewhere);
}

/** Why a red is no start for these greens. */
function faultOfRed(red: Sighting, greens: Sighting[]): Lack | undefined {
  const own = greens.find(({ plan }) => plan === red.plan)!;
  if (red.changed.length) return changedSince(red);
  if (red.flashed.length === 0) {
    return lack("first_red", `${red.run} failed before it had flashed an image.`, REDO);
  }
  if (benchOf(red) !== benchOf(own)) return benchChanged(red, own);
  const weakened = otherTermsThan(red, own);
  if (weakened) return weakened;
  const unmended = unmendedCase(red.report, own.report);
  if (unmended !== undefined) {
    const summary = `The case "${unmended}" was red in ${red.run}, and did not pass in ${own.run}.`;
    return lack("green", summary, REDO);
  }
  // An image that is named but not judged, such as a sweep's baseline, is part of the test.
  const baseline = own.report.firmware.find(({ sha256 }) =>
    !own.flashed.includes(sha256) && !red.report.firmware.some((old) => old.sha256 === sha256)
  );
  if (baseline) return changedSince({ ...red, changed: [baseline.path] });
  const early = greens.find(({ seq }) => seq < red.seq);
  return early && lack(
    "green",
    `${early.plan} has not been green since the red, ${red.run}.`,
    `Run \`hilt run ${early.plan}\` on the fixed image.`,
  );
}

function noRed(trail: Trail): Lack {
  const other = trail.sightings.findLast(({ verdict }) =>
    !/^(passed|ran|x?failed|skipped)$/.test(verdict)
  );
  const note = other
    ? ` ${other.run} ended in ${other.report.error_type}, which is no failed claim.`
    : "";
  const summary = "No stored run of these plans failed a claim on an earlier image.";
  return lack("first_red", summary + note + unvouchedNote(trail), REDO);
}

function unvouchedNote({ unvouched }: Trail): string {
  return unvouched.length ? ` The report of ${unvouched.at(-1)!.run} is gone or altered.` : "";
}

function changedSince({ changed, run, verdict }: Sighting): Lack {
  const colour = verdict === "failed" ? "red" : "green";
  return lack("unchanged", `${changed.join(", ")} changed after the ${colour} run ${run}.`, REDO);
}

function otherTermsThan(earlier: Sighting, green: Sighting): Lack | undefined {
  const changed = otherTerms(earlier.report, green.report);
  return changed.length ? changedSince({ ...earlier, changed }) : undefined;
}

function benchChanged(a: Sighting, b: Sighting): Lack {
  return lack("one_bench", `The bench file changed between ${a.run} and ${b.run}.`, REDO);
}

function isLike(run: Sighting, green: Sighting): boolean {
  return run.changed.length === 0 && benchOf(run) === benchOf(green) &&
    otherVars(run.report.vars, green.report.vars).length === 0;
}

function imageOf({ flashed }: Sighting): string {
  return flashed.join();
}

function benchOf({ report }: Sighting): string {
  return report.config_in_force.digest;
}

function lack(missing: Part, summary: string, next_step: string): Lack {
  return { missing, summary, next_step };
}
