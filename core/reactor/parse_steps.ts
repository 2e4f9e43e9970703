/** From a list in a plan to its steps, with the lists that it includes in their places. */
import * as z from "zod";
import type { AnyAction } from "../actions/action.ts";
import { STEP_ACTIONS } from "../actions/mod.ts";
import { orUndefined } from "../attempt.ts";
import { entryName } from "../bench/schema/common.ts";
import { HiltError } from "../errors.ts";
import { didYouMean } from "../suggest.ts";
import { clip } from "../text.ts";
import { parseArguments } from "../validate.ts";
import { isMapping, YamlFile } from "../yaml/document.ts";
import { decodeYaml } from "../yaml/read.ts";
import {
  assertSchema,
  captureSchema,
  eventuallySchema,
  includeSchema,
  MAX_STEPS_PER_LIST,
  OWN_STEPS,
  repeatSchema,
  routeKeysOf,
  stepList,
  stepName,
} from "./plan_schema.ts";
import { type Site, split } from "./site.ts";
import type { ActionStep, Placed, Route, Step } from "./step.ts";
import { type Capture, checkCapture } from "./values/capture.ts";
import type { Bound } from "./values/scope.ts";
import { filled, LATE_KEYS, OPENING, withTextClaimed } from "./values/template.ts";
import type { Captured } from "./values/value.ts";

const MAX_BLOCK_DEPTH = 16;
const MAX_INCLUDE_DEPTH = 8;
/** With those of all includes and rows. */
const MAX_STEPS = 100_000;

const ROUTE_KEYS = routeKeysOf(undefined);
const COMMON_KEYS = ["name", "capture", ...ROUTE_KEYS];
const nameSchema = z.object({ name: stepName.optional() });
const routeSchema = z.object(
  Object.fromEntries(ROUTE_KEYS.map((key) => [key, entryName.optional()])),
);

/** What a list stands in. */
interface Nesting {
  blocks: number;
  /** The files that include it. */
  files: string[];
}

type Keys = Record<string, unknown>;

export async function parseSteps(
  list: unknown,
  site: Site,
  nesting: Nesting = { blocks: 0, files: [] },
): Promise<Step[]> {
  if (!Array.isArray(list) || list.length > MAX_STEPS_PER_LIST) return [];
  const steps: Step[] = [];
  for (const [index, value] of list.entries()) {
    const own = site.into(index);
    if (!hasRoomFor(1, own)) break;
    site.shared.steps++;
    const invalid: Step = { site: own, action: "invalid" };
    for (const step of await parseStep(value, own, nesting) ?? [invalid]) steps.push(step);
  }
  return steps;
}

/** Refuses the plan, once, if so many more steps would be too many. */
export function hasRoomFor(amount: number, site: Site): boolean {
  const { shared } = site;
  if (shared.steps + amount <= MAX_STEPS) return true;
  const summary = `With its includes and rows, the plan has more than ${MAX_STEPS} steps.`;
  if (shared.steps < Infinity) site.refuse(summary);
  shared.steps = Infinity;
  return false;
}

/** How many steps each list is sure to grow to. Counting them is far quicker than reading them. */
export function leastStepsIn(lists: unknown[], site: Site): number[] {
  const known = new Map<string, number>();
  function inFile(path: string, files: string[]): number {
    if (!known.has(path)) {
      const yaml = orUndefined(() => listAt(path, site, files));
      known.set(path, yaml ? inList(yaml.value, [...files, yaml.path]) : 0);
    }
    return known.get(path)!;
  }
  function inList(list: unknown, files: string[]): number {
    return (Array.isArray(list) ? list : []).filter(isMapping).reduce((sum, step) => {
      const { action, path, steps } = step;
      const isNamed = action === "include" && typeof path === "string" && !path.includes(OPENING);
      return sum + 1 + (isNamed ? inFile(path, files) : inList(steps, files));
    }, 0);
  }
  return lists.map((list) => inList(list, [site.yaml.path]));
}

async function parseStep(value: unknown, site: Site, nesting: Nesting): Promise<Step[] | void> {
  if (!isMapping(value)) return site.refuse("A step must be a mapping with an `action`.");
  const { action: kind, name: given, ...keys } = value;
  const named = given === undefined ? undefined : await site.fill({ name: given }, nameSchema);
  const place = { site, name: named?.name };

  if (kind === "include") return await include(keys, place, nesting);
  if (kind === "assert") {
    const { that } = site.validate(keys, assertSchema) ?? {};
    // Those who know `${{ }}` write it here too.
    const source = that?.trim().replace(/^\$\{\{(.*)\}\}$/s, "$1").trim();
    if (source === undefined) return;
    const claim = await site.into("that").attempt(() => {
      if (!source.includes(OPENING)) return site.scope.bind(source);
      throw new HiltError(
        "invalid_argument",
        `\`that\` is an expression: leave out ${OPENING} }}.`,
      );
    });
    return claim && [{ ...place, action: kind, source, claim }];
  }
  if (kind === "repeat" || kind === "eventually") {
    if (nesting.blocks >= MAX_BLOCK_DEPTH) {
      return site.refuse(`\`${kind}\` blocks nest deeper than the limit of ${MAX_BLOCK_DEPTH}.`);
    }
    // The steps have their own expressions, so the schema sees only how many they are.
    const outer = { ...keys, ...Array.isArray(keys.steps) && { steps: keys.steps.map(() => 0) } };
    const bounds = await site.fill<object>(
      outer,
      kind === "repeat" ? repeatSchema : eventuallySchema,
    );
    const inner = { ...nesting, blocks: nesting.blocks + 1 };
    const steps = await parseSteps(keys.steps, site.into("steps"), inner);
    return [{ ...place, ...bounds, action: kind, steps } as Step];
  }
  const action = STEP_ACTIONS.find((action) => action.name === kind);
  if (!action) return site.into("action").refuse(unknownAction(kind, Object.keys(keys)));
  return [await parseAction(action, keys, place)];
}

async function parseAction(action: AnyAction, keys: Keys, place: Placed): Promise<ActionStep> {
  const { site } = place;
  const [{ capture: wanted, ...routes }, own] = split(keys, COMMON_KEYS);
  const route = await parseRoute(action, routes, site);
  const found = await site.holesIn(own, LATE_KEYS);
  const holes = found && action.name.endsWith("_expect") ? withTextClaimed(found) : found;
  const fill = (captured?: Captured): Keys =>
    filled(own, holes!, action.input, captured, site.shared.frames);
  const whole = holes && await site.attempt(() => fill());
  const input = whole && site.validate(whole, action.input, COMMON_KEYS);
  site.shared.mentions.push(whole ?? own);
  const capture = wanted === undefined
    ? undefined
    : await parseCapture(wanted, action, input, site);
  const paths = holes?.filter(({ isLate }) => isLate).map(({ path }) => path) ?? [];
  const late: ActionStep["late"] = paths.length === 0 ? undefined : {
    paths,
    input: (captured) => parseArguments(action.input, fill(captured)),
  };
  const isRouted = route || Object.keys(routes).length === 0;
  return { ...place, action, route, input: isRouted ? input : undefined, capture, late };
}

async function parseCapture(
  wanted: unknown,
  action: AnyAction,
  input: unknown,
  site: Site,
): Promise<Capture | undefined> {
  const given = site.validateKey("capture", wanted, captureSchema);
  if (given === undefined) return;
  const capture: Capture = typeof given === "string"
    ? [[given, undefined]]
    : Object.entries(given).map(([name, part]) => [name, String(part)]);
  await site.into("capture").attempt(() => {
    for (const [name] of capture) site.scope.addCapture(name);
    if (input !== undefined) checkCapture(capture, action.name, input);
  });
  return capture;
}

async function parseRoute({ kind }: AnyAction, keys: Keys, site: Site): Promise<Route | undefined> {
  const [key, second] = ROUTE_KEYS.filter((key) => key in keys);
  if (!key) return;
  const fitting = routeKeysOf(kind);
  if (second) {
    return site.into(second).refuse(
      `Name the device once: \`${key}\` or \`${second}\`.`,
      {},
      "key",
    );
  }
  if (!fitting.includes(key)) {
    const summary = `This step takes \`${fitting.join("` or `")}\`, not \`${key}\`.`;
    return site.into(key).refuse(summary, {}, "key");
  }
  const name = (await site.fill(keys, routeSchema))?.[key];
  return name === undefined ? undefined : { key, name };
}

async function include(
  keys: Keys,
  { site, name }: Placed,
  nesting: Nesting,
): Promise<Step[] | void> {
  const [{ with: given = {} }, rest] = split(keys, ["with"]);
  const { path } = await site.fill(rest, includeSchema) ?? {};
  const passed = site.validateKey("with", given, includeSchema.shape.with);
  if (path === undefined || !passed) return;
  const values: [string, Bound | undefined][] = [];
  for (const [name, data] of Object.entries(passed)) {
    values.push([name, await site.into("with", name).valueOf(data, "any")]);
  }
  const files = [...nesting.files, site.yaml.path];
  const yaml = await site.into("path").attempt(() => listAt(path, site, files));
  if (!yaml) return;
  const inner = site.but({ yaml, at: [], scope: site.scope.with(values) });
  const list = inner.validate(yaml.value, stepList);
  const steps = list && await parseSteps(list, inner, { ...nesting, files });
  return steps?.map((step) => ({ ...step, name: step.name ?? name }));
}

function listAt(given: string, { shared: { lists, read } }: Site, files: string[]): YamlFile {
  const invalid = "test_config_invalid";
  if (!lists.has(given)) {
    const { path, bytes } = read(given, "steps");
    lists.set(given, new YamlFile(path, decodeYaml(bytes, path, invalid), invalid));
  }
  const yaml = lists.get(given)!;
  const fault = files.includes(yaml.path)
    ? `The includes form a cycle: ${[...files, yaml.path].join(" → ")}.`
    : files.length > MAX_INCLUDE_DEPTH
    ? `Includes nest deeper than the limit of ${MAX_INCLUDE_DEPTH}.`
    : !Array.isArray(yaml.value) && `${yaml.path} must be a list of steps, with no key above them.`;
  if (fault) throw new HiltError(invalid, fault);
  return yaml;
}

function unknownAction(name: unknown, otherKeys: string[]): string {
  if (name === undefined) {
    const misspelt = otherKeys.find((key) => didYouMean(key, ["action"]));
    return misspelt
      ? `Unknown key "${misspelt}". Did you mean "action"?`
      : "This step has no `action`.";
  }
  const names = [...STEP_ACTIONS, ...OWN_STEPS].map((action) => action.name);
  const hint = didYouMean(String(name), names) || ` Known: ${names.join(", ")}.`;
  return `Unknown action "${clip(String(name), 60)}".${hint}`;
}
