/** The values that a plan's expressions see. */
import { HiltError } from "../../errors.ts";
import { isMapping } from "../../yaml/document.ts";

/** A value, and the same as it was written: `007` is the number 7, and is sent on as 007. */
export interface Value {
  /** Whole numbers are bigints, as CEL has them. */
  value: unknown;
  /** Of the same shape, with a text in each leaf. */
  raw: unknown;
  /** An empty value that it is or was made from. */
  gap?: Gap;
}

export interface Gap {
  /** As the plan spells it: `row.says`. */
  term: string;
  /** The cell, variable or captured value that it is. Unset if it was worked out. */
  name?: string;
}

/** What a run's steps have captured so far, by name. */
export type Captured = Map<string, Value>;

const WHOLE = /^([-+]?)(\d{1,40}|0x[\da-f]{1,40})$/i;
const FRACTION = /^[-+]?\d{1,15}\.\d{1,17}$/;

/** A text from a board, a table or a command line, which is a number if it spells one. */
export function ofText(raw: string): Value {
  const [, sign, digits] = raw.trim().match(WHOLE) ?? [];
  const whole = digits === undefined ? undefined : BigInt(`${sign}1`) * BigInt(digits);
  // A longer one, such as a SIM's number, is an identifier.
  if (whole !== undefined && BigInt.asIntN(64, whole) === whole) return { value: whole, raw };
  if (/^(true|false)$/i.test(raw)) return { value: /^t/i.test(raw), raw };
  return { value: FRACTION.test(raw.trim()) ? Number(raw) : raw, raw };
}

type Leaf = (data: unknown, path: PropertyKey[]) => Value;

export function ofScalar(data: unknown): Value {
  const value = Number.isSafeInteger(data) ? BigInt(data as number) : data;
  return { value, raw: data === null ? "" : String(data) };
}

/** Data as YAML and JSON have it. */
export function ofData(data: unknown, leaf: Leaf = ofScalar, path: PropertyKey[] = []): Value {
  if (isMapping(data)) {
    return ofMembers(
      Object.entries(data).map(([key, part]) => [key, ofData(part, leaf, [...path, key])]),
    );
  }
  if (!Array.isArray(data)) return leaf(data, path);
  const items = data.map((item, index) => ofData(item, leaf, [...path, index]));
  return { value: items.map(({ value }) => value), raw: items.map(({ raw }) => raw) };
}

export function ofMembers(members: [string, Value][]): Value {
  return {
    value: Object.fromEntries(members.map(([key, { value }]) => [key, value])),
    raw: Object.fromEntries(members.map(([key, { raw }]) => [key, raw])),
  };
}

/** The part at a path of keys and indices, if there is one. */
export function partOf(whole: Value, path: string[]): Value | undefined {
  let { value, raw } = whole;
  for (const key of path) {
    const isOwn = Array.isArray(value) ? /^\d+$/.test(key) : isMapping(value);
    if (!isOwn || !Object.hasOwn(value as object, key)) return undefined;
    [value, raw] = [value, raw].map((part) => (part as Record<string, unknown>)[key]);
  }
  return { value, raw };
}

export function isBlank(data: unknown): boolean {
  return data === null || typeof data === "string" && !/[^\s\p{Cf}]/u.test(data);
}

/** `v=` is met by any version, and every text contains the empty one. */
export function refuseGap({ gap }: Value, key: string, captured: Captured): void {
  if (gap === undefined) return;
  throw new HiltError(
    "invalid_argument",
    `\`${gap.term}\` is empty, so \`${key}\` would claim less than it seems to. ` +
      "Give it a value, or if it may be empty, say so with `maybeEmpty(…)` around it.",
    isPlansOwn(gap, captured) ? { blame: "request" } : {},
  );
}

export function isPlansOwn(gap: Gap | undefined, captured: Captured): boolean {
  return gap?.name !== undefined && !captured.has(gap.name);
}

/** As a step's key takes it. */
export function toData(value: unknown): unknown {
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  if (Array.isArray(value)) return value.map(toData);
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, toData(part)]));
}

/** As it stands in a text. A list or a mapping is JSON there. */
export function toText({ value, raw }: Value): string {
  if (typeof raw === "string") return raw;
  return JSON.stringify(toData(value), (_, part) => typeof part === "bigint" ? `${part}` : part);
}
