import * as z from "zod";
import { entryName } from "../../bench/schema/common.ts";
import { SELECTOR } from "../../firmware/selection.ts";
import { patternSchema } from "../../match/pattern.ts";
import { demands, describeRule } from "../../sensors/score.ts";
import { round } from "../../sensors/statistics.ts";

const rule = z.strictObject({ below: z.number().optional(), above: z.number().optional() })
  .refine(({ below, above }) => (below ?? above) !== undefined, "needs `below` or `above`")
  .refine(
    ({ below = Infinity, above = -Infinity }) => above < below,
    "can never hold: with both limits it means between them",
  );

function exactlyOne(...values: unknown[]): boolean {
  return values.filter((value) => value !== undefined).length === 1;
}

export const outputSchema = z.strictObject({
  pin: z.string().regex(/^P[A-K](\d|1[0-5])$/i, "must be a pin, such as PA5").optional(),
  symbol: z.string().regex(SELECTOR, "must name a variable").optional(),
  uart: patternSchema.optional()
    .describe("A pattern for the line that follows each sample. Its one group is a number."),
  port: entryName.optional().describe("The port of `uart`, where several are open."),
  on_when: rule.optional().describe("The output is not 0 for exactly these values."),
  off_when: rule.optional().describe("The output is 0 for exactly these values."),
  follows_within: z.number().min(0).optional()
    .describe("The output equals the value, give or take this much."),
}).refine(
  ({ pin, symbol, uart }) => exactlyOne(pin, symbol, uart),
  "needs exactly one of `pin`, `symbol` and `uart`",
).refine(
  ({ on_when, off_when, follows_within }) => exactlyOne(on_when, off_when, follows_within),
  "needs exactly one of `on_when`, `off_when` and `follows_within`",
).refine(({ port, uart }) => !port || uart, "has `port` without `uart`");

export type Output = z.output<typeof outputSchema>;

/** Whether the rule asks for the output's signal: high for `on_when`, low for `off_when`. */
export function isWanted(output: Output, value: number): boolean {
  return demands((output.on_when ?? output.off_when)!, value);
}

export function isSignalled(output: Output, seen: number): boolean {
  return (seen !== 0) === !!output.on_when;
}

export function isRight(output: Output, value: number, seen: number | undefined): boolean {
  if (seen === undefined) return false;
  if (output.follows_within === undefined) {
    return isWanted(output, value) === isSignalled(output, seen);
  }
  return round(Math.abs(seen - value), 9) <= output.follows_within;
}

export function nameOutput({ pin, symbol, uart }: Output): string {
  return pin?.toUpperCase() ?? symbol ?? `/${uart}/`;
}

/** Such as "PA5 on when below 150". */
export function describeOutput(output: Output): string {
  const { on_when, off_when, follows_within } = output;
  const claim = follows_within !== undefined
    ? `within ${follows_within} of the value`
    : `${on_when ? "on" : "off"} when ${describeRule((on_when ?? off_when)!)}`;
  return `${nameOutput(output)} ${claim}`;
}
