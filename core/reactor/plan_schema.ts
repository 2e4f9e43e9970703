/** The parts of the plan language that belong to no action. */
import * as z from "zod";
import { ALLOWANCES } from "../actions/plan_state.ts";
import { DEVICE_KINDS, type DeviceKind } from "../bench/bench.ts";
import { seconds } from "../bench/schema/common.ts";
import { valueName, varsSchema } from "../bench/schema/vars.ts";
import { framesSchema } from "../match/frames/layout.ts";
import { patternSchema } from "../match/pattern.ts";

export const MAX_STEPS_PER_LIST = 4096;
/** Of a plan, with each row as one. */
export const MAX_CASES = 2000;

export const STEP_LISTS = ["setup", "steps", "teardown"] as const;

/** The keys with which a step names its device. */
export function routeKeysOf(kind: DeviceKind | undefined): string[] {
  const kinds = kind ? [DEVICE_KINDS[kind]] : Object.values(DEVICE_KINDS);
  return ["device", ...kinds.map(({ routeKey }) => routeKey)];
}

export const stepList = z.array(z.unknown()).min(1).max(MAX_STEPS_PER_LIST);

export const stepName = z.string().min(1).max(200);

const groupOrPath = z.union([z.int().min(1), z.string().min(1).max(200)]);

export const captureSchema = z.union(
  [valueName, z.record(valueName, groupOrPath)],
  "must be a name, or a mapping from names to a group's number, a member, a signal or a field",
);

const reason = z.string().max(1000).optional();
const marks = {
  description: z.string().max(4096).optional().describe("What it is for."),
  tags: z.array(z.string().regex(/^[\w.+-]{1,64}$/)).max(64).optional()
    .describe("Words for --tag and --skip-tag. A case also has those of its plan."),
  skip: reason.describe("Why it does not run."),
  xfail: reason.describe("Why the firmware is expected to fail it. A pass is then red."),
};

export const eachSchema = {
  list: z.array(z.record(z.string(), z.unknown())).min(1).max(MAX_CASES),
  table: z.strictObject({
    csv: z.string().min(1).describe("A table with a header, from the workspace root."),
    decimal: z.enum([".", ","]).optional().describe("Needed if a cell such as 1,5 is ambiguous."),
  }),
};

export const caseSchema = z.strictObject({
  name: stepName.describe("Its name in reports, and for --case."),
  ...marks,
  allow: z.array(z.enum(ALLOWANCES)).optional().describe("Beside what the plan allows."),
  each: z.union([eachSchema.table, eachSchema.list]).optional()
    .describe("Makes a case of each `row` of a table, or of a list of mappings."),
  steps: stepList,
});

export const planSchema = z.strictObject({
  version: z.literal([2, 3, 4, 5, 6, 7]).optional().describe("Any step works under any version."),
  name: z.string().min(1).optional().describe("Default: the file's name."),
  ...marks,
  vars: varsSchema(z.unknown()).optional()
    .describe("Values for `${{ }}`. The bench file's win over them, and --var over both."),
  fail_on: z.array(patternSchema).max(64).optional()
    .describe("Patterns that fail the plan at once when a port prints them."),
  allow: z.array(z.enum(ALLOWANCES)).optional()
    .describe(
      "With `fault` the board may crash, with `reset` it may restart by itself, " +
        "and with `spin` it may keep its interrupts waiting.",
    ),
  dbc: z.union([
    z.string().min(1).transform((path) => ({ path })),
    z.strictObject({ path: z.string().min(1), encoding: z.string().min(1).optional() }),
  ], "must be a path, or `{path, encoding}`").optional().describe(
    "A DBC file that names CAN messages and signals: its path, or `{path, encoding}`.",
  ),
  frames: framesSchema.optional().describe("Binary frames by name, for steps to send and claim."),
  setup: stepList.optional().describe("Steps that run first, and again after each red case."),
  steps: stepList.optional().describe("A plan has `steps` or `cases`."),
  cases: z.array(z.unknown()).min(1).max(MAX_CASES).optional()
    .describe("Tests that each have a verdict of their own."),
  teardown: stepList.optional().describe("Steps that run last, even after a failure or a stop."),
});

export const repeatSchema = z.strictObject({
  count: z.int().min(1).optional(),
  duration_s: seconds.positive().optional(),
  steps: stepList,
}).refine(
  (block) => block.count !== undefined || block.duration_s !== undefined,
  "A `repeat` needs `count` or `duration_s`.",
);

export const eventuallySchema = z.strictObject({
  timeout_s: seconds.positive().describe("On the clock of its first device."),
  interval_ms: z.int().min(1).max(600_000).default(100).describe("The pause between two tries."),
  steps: stepList,
});

export const assertSchema = z.strictObject({
  that: z.string().min(1).max(1000).describe("An expression in CEL, such as `after > before`."),
});

export const includeSchema = z.strictObject({
  path: z.string().min(1).describe("A YAML list of steps, from the workspace root."),
  with: varsSchema(z.unknown()).optional().describe("Values that its expressions may use."),
});

/** The steps that need no device, and that the reactor performs itself. */
export const OWN_STEPS = [{
  name: "repeat",
  description: "Runs its `steps` `count` times or for `duration_s`, whichever ends first.",
  input: repeatSchema,
}, {
  name: "eventually",
  description: "Runs its `steps` again until all of them pass, which must be within `timeout_s`.",
  input: eventuallySchema,
}, {
  name: "assert",
  description: "Claims that an expression over captured values is true.",
  input: assertSchema,
}, {
  name: "include",
  description: "Stands for the steps in another file.",
  input: includeSchema,
}];
