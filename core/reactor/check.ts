import type { Device } from "../bench/bench.ts";
import { boardOf } from "../bench/devices.ts";
import { asHiltError, HiltError } from "../errors.ts";
import { type FieldPath, findingsError } from "../findings.ts";
import type { Gate } from "../gate/gate.ts";
import { distinct, type PreflightScope } from "../gate/preflight.ts";
import { withWarnings } from "../record/combine.ts";
import type { InputFile, PlannedCase, PlannedStep } from "../record/events.ts";
import { failure, type Result, success } from "../result.ts";
import { count } from "../text.ts";
import { parseArguments } from "../validate.ts";
import { type Choice, choiceSchema, chosenAmong, isChosen, type Offer } from "./choice.ts";
import { plansIn, unusedLists } from "./discover.ts";
import type { Case } from "./parse_cases.ts";
import { defaultName, parsePlan, type Plan } from "./plan.ts";
import { preflightPlan, type ReadyPlan, stepsOf } from "./preflight.ts";
import type { ReadFile } from "./site.ts";
import { type PlanSource, type PlanText, readNamed, readPlan } from "./source.ts";
import { actionOf, placeOf, type ReadyStep, requestsIn, type Step } from "./step.ts";

/** A plan after preflight: ready to run, or refused. */
export interface CheckedPlan extends Offer {
  name: string;
  description?: string;
  path: string;
  /** Unset when it could not be read. */
  source?: PlanText;
  /** Why it cannot run, with every finding. */
  refusal?: HiltError;
  outline: PlannedStep[];
  /** Those that were chosen. A plan of `steps` that is marked `skip` or `xfail` is one case. */
  cases?: PlannedCase[];
  /** How many were not. */
  casesLeftOut?: number;
  ready: ReadyPlan;
  /** The devices that its steps reach. */
  driven: Device[];
  /** Those and their boards: nobody else may reset a board under a plan that listens to it. */
  devices: Device[];
  images: InputFile[];
  inputs: InputFile[];
  warnings: string[];
}

export interface PlanOptions extends Choice {
  /** Stands in for every image that a plan names. */
  image?: string;
  onRead?: PreflightScope["onRead"];
}

export interface CheckOptions extends Omit<Choice, "failed"> {
  /** Stands for `failed`. */
  wasRed?(plan: string, caseName?: string): boolean;
  /** For a client, whose files are in a parcel. */
  read?: ReadFile;
}

/** Loads and preflights a plan. Without a scope it checks what needs no bench. Never throws. */
export async function checkPlan(
  from: PlanSource,
  scope?: PreflightScope,
  options: CheckOptions = {},
): Promise<CheckedPlan> {
  const checked: CheckedPlan = {
    name: defaultName(from.path),
    path: from.path,
    isChosen: true,
    vars: {},
    outline: [],
    ready: { setup: [], steps: [], cases: [], teardown: [] },
    driven: [],
    devices: [],
    images: [],
    inputs: [],
    warnings: [],
  };
  const read: ReadFile = (path, kind) => {
    scope?.onRead?.(path);
    const file = readNamed(path, kind, scope?.bench);
    checked.inputs.push({ path: file.path, sha256: file.sha256 });
    return file;
  };
  try {
    const source = checked.source = readPlan(from, scope?.bench);
    const around = { read, benchVars: scope?.bench.file.vars, ...options };
    const plan = await parsePlan(checked.path = source.path, source.text, around);
    const { used } = plan.site.scope;
    checked.name = plan.name;
    checked.description = plan.description;
    checked.vars = Object.fromEntries(
      Object.entries(options.vars ?? {}).filter(([name]) => used.has(name)).sort(),
    );
    const live = choose(checked, plan, options);
    if (!live && !plan.findings.length) return checked;

    const unknown = [plan.site.unknown, ...live?.map(({ site }) => site.unknown) ?? []].flat();
    if (scope) unknown.forEach((finding) => plan.site.report(finding));
    const ready = preflightPlan(plan, live ?? [], scope);
    const lists = listsOf(plan, live ?? []);
    checked.outline = outlineOf(checked, lists, stepsOf(ready));
    if (plan.findings.length) throw refusalOf(plan, lists, checked.outline);

    const requests = [...requestsIn(stepsOf(ready))];
    const driven = distinct(requests.flatMap(({ devices }) => devices));
    const boards = driven.flatMap((device) => boardOf(scope!.bench, device) ?? []);
    const unchecked = unknown.map(({ path, line, summary }) =>
      `${path}:${line}: ${summary} A bench file may give it, so its step is not checked.`
    );
    return {
      ...checked,
      ready,
      driven,
      devices: distinct([...driven, ...boards]),
      images: distinctFiles(requests.flatMap(({ images }) => images)),
      inputs: distinctFiles([...checked.inputs, ...requests.flatMap(({ inputs }) => inputs)]),
      warnings: [...new Set([...unchecked, ...requests.flatMap(({ warnings }) => warnings)])],
    };
  } catch (error) {
    return { ...checked, isChosen: true, refusal: asHiltError(error) };
  }
}

/** Notes the choice in `checked`. Returns the cases that are to run, or undefined if nothing is. */
function choose(checked: CheckedPlan, plan: Plan, options: CheckOptions): Case[] | undefined {
  const { name, tags, skip, xfail, site } = plan;
  const all = plan.cases ?? [{ name, tags, skip, xfail, line: site.line, steps: [], site }];
  const chosen = all.filter((own) =>
    isChosen(own, options) && (options.wasRed?.(checked.path, plan.cases && own.name) ?? true)
  );
  checked.choosable = plan.findings.length
    ? undefined
    : all.map(({ name, tags }) => ({ name, tags }));
  checked.isChosen = chosen.length > 0;
  if (plan.cases || skip || xfail) {
    checked.cases = chosen.map(({ steps: _, site: __, ...planned }) => planned);
    checked.casesLeftOut = all.length - chosen.length || undefined;
  }
  const live = chosen.filter(({ skip }) => !skip);
  return live.length === 0 ? undefined : plan.cases ? live : [];
}

/** A list of steps, and where it stands in the plan. */
type List = Pick<PlannedStep, "phase" | "case"> & { steps: Step[] };

function listsOf({ setup, steps, teardown, name, xfail }: Plan, cases: Case[]): List[] {
  return [
    { phase: "setup", steps: setup },
    { case: xfail && name, steps },
    ...cases.map(({ name, steps }) => ({ case: name, steps })),
    { phase: "teardown", steps: teardown },
  ];
}

function outlineOf({ path }: CheckedPlan, lists: List[], ready: ReadyStep[]): PlannedStep[] {
  const routes = new Map(
    ready.map((step) => [step.site, "request" in step ? step.request.device.name : undefined]),
  );
  return lists.flatMap(({ steps, ...list }) =>
    steps.map((step) => ({
      action: actionOf(step),
      route: ("route" in step && step.route?.name) || (routes.get(step.site) ?? "-"),
      ...placeOf(step, path),
      ...list,
    }))
  );
}

function refusalOf({ findings }: Plan, lists: List[], outline: PlannedStep[]): HiltError {
  const error = findingsError("test_config_invalid", findings);
  const [first] = error.facts.findings!;
  const isAround = (at: FieldPath, inner: FieldPath | undefined): boolean =>
    at.every((key, depth) => inner?.[depth] === key);
  const index = lists.flatMap(({ steps }) => steps)
    .findIndex(({ site }) => isAround(site.at, site.yaml.paths.get(first)));
  if (index < 0) return error;
  const { route, action } = outline[index];
  const [step, summary] = [index + 1, error.message];
  const validation_error = { step, field: first.field, route, action, summary };
  return error.with({ failed_step: step, validation_error });
}

function distinctFiles(files: InputFile[]): InputFile[] {
  return [...new Map(files.map((file) => [`${file.sha256}${file.path}`, file])).values()];
}

/** Checks the plans of one request against one scope, so that all of them get the same images. */
export async function checkEach(
  sources: (string | PlanSource)[],
  gate: Gate | undefined,
  { image, tags, skipTags, cases, failed, vars, onRead }: PlanOptions,
): Promise<CheckedPlan[]> {
  const choice = parseArguments(choiceSchema, { tags, skipTags, cases, vars });
  const scope = gate && { ...gate.scope(), imageOverride: image, onRead };
  const wasRed = failed && gate
    ? (await import("../record/history.ts")).redLastTime(gate.bench)
    : undefined;
  const plans: CheckedPlan[] = [];
  for (const from of sources) {
    const source = typeof from === "string" ? { path: from } : from;
    plans.push(await checkPlan(source, scope, { ...choice, wasRed }));
    // A bench that gave no timer its turn would fall silent, and its client would hang up.
    if (plans.length % 100 === 0) await new Promise((resolve) => setTimeout(resolve));
  }
  const chosen = plans.filter(({ isChosen }) => isChosen);
  const isUsed = chosen.some(({ refusal, images }) => refusal || images.length > 0);
  const runs = chosen.some(({ outline }) => outline.length > 0);
  if (!scope || image === undefined || isUsed || !runs) return plans;
  // A pass would be taken for the image's, though the board ran whatever it held before.
  throw new HiltError("invalid_argument", "No step names an image, so --image would not be used.", {
    next_step: "Add a `flash` step, or run `hilt flash IMAGE` first and leave out --image.",
  });
}

/**
 * The plans that `options` choose in these files and folders, or among `sources`, with a warning of
 * each file that is passed over. Throws if they choose none.
 */
export async function checkSuite(
  paths: string[],
  gate: Gate | undefined,
  options: PlanOptions,
  sources: (string | PlanSource)[] = plansIn(paths),
): Promise<{ plans: CheckedPlan[]; all: CheckedPlan[]; warnings: string[] }> {
  const all = await checkEach(sources, gate, options);
  const warnings = unusedLists(paths, all, gate?.bench.workspace ?? Deno.cwd());
  return { plans: chosenAmong(all, options), all, warnings };
}

/** What preflight alone says of a plan. */
export function checkResult(plan: CheckedPlan): Result & { plan: string } {
  const { path, name, outline, refusal, warnings, cases } = plan;
  const facts = { plan: path, name, steps: outline.length, ...cases && { planned_cases: cases } };
  if (refusal) return { ...failure("check_plan", refusal), ...facts };
  const sizes = [cases && count(cases.length, "case"), count(outline.length, "step")];
  const summary = `${path}: ${sizes.filter(Boolean).join(", ")}, no findings.`;
  return withWarnings(success<typeof facts>("check_plan", { summary, ...facts }), warnings);
}
