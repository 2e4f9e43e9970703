import * as z from "zod";
import { addArgumentIssue, Pattern, patternSchema } from "./pattern.ts";

/** Inclusive bounds. */
export const rangeSchema = z.strictObject({ min: z.number(), max: z.number() })
  .refine(({ min, max }) => min <= max, "`min` must not be above `max`");

export type Range = z.output<typeof rangeSchema>;

export function isWithin(value: number, { min, max }: Range): boolean {
  return value >= min && value <= max;
}

/** Reads a decimal number as Python's `float` does, but for `inf` and `nan`. */
export function decimalOf(text: string): number | undefined {
  const digits = text.trim().replace(/(?<=\d)_(?=\d)/g, "");
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(digits) ? Number(digits) : undefined;
}

/** For `superRefine` on a comparator: `range` needs a `pattern` with exactly one group. */
export function checkRangeGroup(
  { pattern, range }: { pattern?: string; range?: unknown },
  context: z.RefinementCtx,
): void {
  if (range === undefined) return;
  if (pattern === undefined) {
    context.addIssue({ code: "custom", message: "`range` needs a `pattern`.", path: ["range"] });
  } else if (patternSchema.safeParse(pattern).success) {
    const { groups } = new Pattern(pattern);
    if (groups === 1) return;
    const message = `With \`range\` the pattern needs exactly one group, and it has ${groups}. ` +
      "Put the number in (…), and write other groups as (?:…).";
    addArgumentIssue(context, message, ["pattern"]);
  }
}
