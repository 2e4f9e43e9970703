/** From the text of a plan to its steps, with every fault that can be seen without a bench. */
import { basename, extname } from "node:path";
import type { PlanSettings } from "../actions/plan_state.ts";
import type { Finding } from "../findings.ts";
import { loadCrcs } from "../match/frames/crc.ts";
import { isMapping, YamlFile } from "../yaml/document.ts";
import { type Case, type Marks, parseCases } from "./parse_cases.ts";
import { hasRoomFor, leastStepsIn, parseSteps } from "./parse_steps.ts";
import { planSchema, STEP_LISTS } from "./plan_schema.ts";
import { type ReadFile, Site, split } from "./site.ts";
import type { Step } from "./step.ts";
import { fixed, Scope } from "./values/scope.ts";
import { ofData, ofText } from "./values/value.ts";

const settingsSchema = planSchema
  .omit({ vars: true, setup: true, steps: true, cases: true, teardown: true });
const APART = ["vars", "cases", ...STEP_LISTS];

/** A plan has `steps` or `cases`. */
export interface Plan extends Marks {
  name: string;
  description?: string;
  settings: PlanSettings;
  setup: Step[];
  steps: Step[];
  cases?: Case[];
  teardown: Step[];
  /** Its top. It has the findings, and the unknown names outside its cases. */
  site: Site;
  findings: Finding[];
}

export interface Surroundings {
  read: ReadFile;
  /** These win over the plan's own, and `vars` over all. */
  benchVars?: Record<string, unknown>;
  vars?: Record<string, string>;
}

/** Throws only if `text` is not YAML. Other faults are in the plan's `findings`. */
export async function parsePlan(path: string, text: string, around: Surroundings): Promise<Plan> {
  const yaml = new YamlFile(path, text, "test_config_invalid");
  const findings: Finding[] = [];
  const shared = { read: around.read, findings, mentions: [], lists: new Map(), steps: 0 };
  let site = new Site(shared, yaml, [], new Scope(), []);
  const blank = { name: defaultName(path), settings: {}, tags: [], findings };
  if (!isMapping(yaml.value)) {
    site.refuse("A plan must be a mapping with a list of `steps`.");
    return { ...blank, setup: [], steps: [], teardown: [], site };
  }
  const [lists, keys] = split(yaml.value, APART);
  site = await withVars(site, lists.vars, around);
  if ("frames" in keys) await loadCrcs();
  const top = await site.fill(keys, settingsSchema, APART);
  site.shared.mentions.push(top ?? keys);
  site.shared.frames = top?.frames;
  explainVersion(yaml.value.version, findings);
  checkLists(lists, site);

  const { name = blank.name, description, tags = [], skip, xfail, version: _, ...settings } = top ??
    {};
  const marks = { tags, skip: skip || undefined, xfail: xfail || undefined };
  const sizes = leastStepsIn(STEP_LISTS.map((key) => lists[key]), site);
  for (const [at, key] of STEP_LISTS.entries()) hasRoomFor(sizes[at], site.into(key));
  const setup = await parseSteps(lists.setup, site.into("setup"));
  const steps = await parseSteps(lists.steps, site.into("steps"));
  const cases = "cases" in lists
    ? await parseCases(lists.cases, site.into("cases"), marks)
    : undefined;
  const teardown = await parseSteps(lists.teardown, site.into("teardown"));
  return { name, description, ...marks, settings, setup, steps, cases, teardown, site, findings };
}

export function defaultName(path: string): string {
  return basename(path, extname(path));
}

/** One of the plan's values may use those before it. */
async function withVars(site: Site, own: unknown, around: Surroundings): Promise<Site> {
  const given = new Map([
    ...Object.entries(around.benchVars ?? {}).map(([name, data]) => [name, ofData(data)] as const),
    ...Object.entries(around.vars ?? {}).map(([name, text]) => [name, ofText(text)] as const),
  ]);
  let scope = site.scope.with([...given].map(([name, value]) => [name, fixed(value)]));
  const vars = site.validateKey("vars", own, planSchema.shape.vars) ?? {};
  for (const [name, data] of Object.entries(vars).filter(([name]) => !given.has(name))) {
    scope = scope.with([[name, await site.but({ scope }).into("vars", name).valueOf(data)]]);
  }
  return site.but({ scope });
}

function checkLists(lists: Record<string, unknown>, site: Site): void {
  for (const key of ["cases", ...STEP_LISTS] as const) {
    site.validateKey(key, lists[key], planSchema.shape[key]);
  }
  if ("steps" in lists && "cases" in lists) {
    const summary = "A plan has `steps` or `cases`. Put the steps that all cases need in `setup`.";
    site.into("cases").refuse(summary, {}, "key");
  } else if (!("steps" in lists || "cases" in lists)) {
    site.into("steps").refuse("`steps` is missing. A plan has `steps` or `cases`.");
  }
}

function explainVersion(version: unknown, findings: Finding[]): void {
  const withdrawn = version === 1 && findings.find(({ field }) => field === "version");
  if (!withdrawn) return;
  const summary = "Give each step a `device`, and set `version: 3`.";
  Object.assign(withdrawn, {
    summary: `Version 1 is withdrawn. ${summary}`,
    migration: { summary },
  });
}
