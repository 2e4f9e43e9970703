import { resolve } from "node:path";
import * as z from "zod";
import type { Bench } from "../../../core/bench/bench.ts";
import { resolveInWorkspace } from "../../../core/bench/workspace.ts";
import { HiltError } from "../../../core/errors.ts";
import { realPath } from "../../../core/paths.ts";
import { checkPlan, checkResult, checkSuite } from "../../../core/reactor/check.ts";
import { choiceSchema } from "../../../core/reactor/choice.ts";
import { plansIn } from "../../../core/reactor/discover.ts";
import { runPlan } from "../../../core/reactor/run.ts";
import { DEFAULT_PLAN, type PlanSource } from "../../../core/reactor/source.ts";
import { MAX_SUITE_RUNS, namesSuite, requireDetachable } from "../../../core/reactor/suite.ts";
import { withWarnings } from "../../../core/record/combine.ts";
import { PLAN_TOOL, success } from "../../../core/result.ts";
import { detachJob } from "../../detached.ts";
import { runPublished } from "../../suites.ts";
import { briefCheck, briefReport } from "../brief.ts";
import { briefSuite } from "../brief_suite.ts";
import { type AnyTool, defineTool } from "../tool.ts";

/** Hosts are set up to wait a little longer for a call. */
export const waitSchema = z.number().min(0).max(900).optional();

export const pathsSchema = z.union([z.string(), z.array(z.string()).min(1).max(MAX_SUITE_RUNS)]);

const inlinePlan = z.string().optional();

function sourceOf(path: string | undefined, plan: string | undefined): PlanSource {
  if (plan === undefined) return { path: path ?? DEFAULT_PLAN };
  if (path === undefined) return { path: "(inline)", text: plan };
  throw new HiltError("invalid_argument", "Give `test_config_path` or `plan`, not both.");
}

/** The paths of a list or a folder. One plan is no suite. */
function suiteOf(bench: Bench, given: string | string[] | undefined): string[] | undefined {
  const inside = (path: string): string => resolveInWorkspace(bench, path, "test_config_invalid");
  if (Array.isArray(given)) return given.map(inside);
  return given && namesSuite([resolve(bench.workspace, given)], {}) ? [inside(given)] : undefined;
}

const { tags, skipTags, cases, vars } = choiceSchema.shape;

/** A model gives a number as a number. At a shell every value is text. */
const varsSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
  .transform((given) =>
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name, String(value)]))
  )
  .pipe(vars.unwrap() as z.ZodType<Record<string, string>, Record<string, string>>);

const run = defineTool({
  name: PLAN_TOOL,
  description: "Run plans from files or folders, or YAML text in `plan`: " +
    "{steps: [{action: flash, image_path}, {action: uart_open}, {action: reset}, " +
    "{action: uart_ask, text, comparator: {equals|pattern|json}}]}. `image` replaces theirs.",
  input: z.strictObject({
    test_config_path: pathsSchema.optional(),
    plan: inlinePlan,
    image: z.string().optional(),
    tags,
    skip_tags: skipTags,
    cases,
    vars: varsSchema.optional(),
    coverage: z.boolean().optional(),
    detach: z.boolean().default(false),
    full: z.boolean().optional(),
    wait_s: waitSchema.describe("If busy"),
  }),
  listing: { tags: "bare", skip_tags: "bare", cases: "bare" },
  changes: "board",

  async call({ test_config_path: given, plan, detach, wait_s: waitS, image, ...input }, call) {
    const { desk, isFull } = call;
    const { gate } = desk;
    const only = sourceOf(given === undefined ? given : [given].flat()[0], plan);
    const suite = suiteOf(gate.bench, given);
    const { tags, skip_tags: skipTags, cases, vars, coverage } = input;
    if (detach) requireDetachable({ coverage });
    const sources = suite ? plansIn(suite).map((path) => ({ path })) : [only];
    const choice = { tags, skipTags, cases, vars };
    const { plans, warnings } = await checkSuite(suite ?? [], gate, { ...choice, image }, sources);
    for (const { driven } of plans) desk.caller.reservation.admit(driven);
    // What preflight refuses is not detached, so that its findings show at once.
    const refused = plans.filter(({ refusal }) => refusal);
    if (detach && !refused.length) {
      const job = { sources, isSuite: !!suite, image, choice, waitS };
      const started = await detachJob(desk.cli, job);
      desk.latestRun = suite ? undefined : started.run;
      return withWarnings(success(PLAN_TOOL, started), warnings);
    }
    if (suite || coverage) {
      const ran = await runPublished(gate, detach ? refused : plans, { ...call, waitS, coverage });
      const ended = withWarnings(ran, warnings);
      desk.noteSuite(ended);
      return isFull ? ended : briefSuite(ended);
    }
    const report = await runPlan(gate, plans[0], { ...call, waitS });
    desk.latestRun = report.run;
    return isFull ? report : briefReport(report, desk.keepsShapes ? 2000 : undefined);
  },
});

const check = defineTool({
  name: "check_plan",
  description: "Check a plan, without hardware.",
  input: z.strictObject({ test_config_path: z.string().optional(), plan: inlinePlan }),
  changes: "nothing",
  benchless: true,

  async call(input, { desk }) {
    const source = sourceOf(input.test_config_path, input.plan);
    if (!desk.hasBench && source.text === undefined) {
      resolveInWorkspace({ workspace: realPath(Deno.cwd()) }, source.path, "test_config_invalid");
    }
    return briefCheck(
      checkResult(await checkPlan(source, desk.hasBench ? desk.gate.scope() : undefined)),
    );
  },
});

export const planTools: AnyTool[] = [run, check];
