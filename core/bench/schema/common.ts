import * as z from "zod";

export const entryName = z.string().regex(
  /^[A-Za-z0-9_.-]+$/,
  "must be made of letters, digits, `_`, `.` and `-`",
).refine((name) => !/^\.+$/.test(name), "must not be only dots");

export const hardwareId = z.string().regex(
  /^[A-Za-z0-9_.:-]+$/,
  "must be made of letters, digits, `_`, `.`, `:` and `-`",
).nullish();

export const optionalText = z.string().min(1).nullish();

/** A permission. Absent means no. */
export const grant = z.boolean().optional();

/** A wait in seconds, short of where a timer overflows. */
export const seconds = z.number().max(86_400 * 7);

export const address = z.union([
  z.int().min(0),
  z.string().regex(/^(0[xX][0-9a-fA-F]+|\d+)$/).transform(Number),
], "must be an address, such as 0x08000000").pipe(z.number().max(2 ** 32));

export const targetLabels = z.strictObject({ name: optionalText, controller: optionalText });
