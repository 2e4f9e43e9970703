/** Keys of a plan with `${{ }}` in their texts. */
import type * as z from "zod";
import { HiltError } from "../../errors.ts";
import { fieldName, type FieldPath } from "../../findings.ts";
import { quote } from "../../match/claim.ts";
import type { Frames } from "../../match/frames/layout.ts";
import { validate } from "../../validate.ts";
import { isMapping } from "../../yaml/document.ts";
import { standInFor, textFieldAt } from "./frame_fields.ts";
import type { Bound, Scope } from "./scope.ts";
import { type Captured, ofData, ofScalar, refuseGap, toData, toText, type Value } from "./value.ts";

export const OPENING = "${{";
const MAX_EXPRESSION_LENGTH = 1000;
const MAX_FILLED_LENGTH = 1024 * 1024;
const BODY = /^((?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^"'])*?)\}\}/s;

/** What is sent and what is claimed. Under no other key may the board's own text stand. */
export const LATE_KEYS = "text hex pattern comparator fail_on ignore data data_hex signals fields"
  .split(" ");
const PATTERN_KEYS = ["pattern", "fail_on", "ignore"];
/** What a step or a plan judges by. Elsewhere an empty value is sent as it is, or fits no schema. */
const CLAIM_KEYS = [...PATTERN_KEYS, ..."comparator format args output until_id frames".split(" ")];

/** A text with expressions in it. */
export interface Hole {
  path: FieldPath;
  parts: (string | Bound)[];
  isLate: boolean;
  isClaim: boolean;
}

/** The texts in `data` that have an expression, each with its path. */
export function* templatesIn(data: unknown, path: FieldPath = []): Iterable<[FieldPath, string]> {
  if (typeof data === "string" && data.includes(OPENING)) yield [path, data];
  if (typeof data !== "object" || data === null) return;
  for (const [key, part] of Array.isArray(data) ? data.entries() : Object.entries(data)) {
    yield* templatesIn(part, [...path, key]);
  }
}

export async function holeOf(path: FieldPath, text: string, scope: Scope): Promise<Hole> {
  const parts: Hole["parts"] = [];
  for (let at; (at = text.indexOf(OPENING)) >= 0;) {
    const start = at + OPENING.length;
    const [whole, source] = text.slice(start, start + MAX_EXPRESSION_LENGTH).match(BODY) ?? [];
    if (!whole) {
      const summary = `No }} closes this ${OPENING} within ${MAX_EXPRESSION_LENGTH} characters.`;
      throw new HiltError("invalid_argument", summary);
    }
    parts.push(text.slice(0, at), await scope.bind(source.trim()));
    text = text.slice(start + whole.length);
  }
  const isLate = parts.some((part) => typeof part !== "string" && part.isLate);
  const isClaim = CLAIM_KEYS.includes(String(path[0]));
  return { path, parts: [...parts, text].filter(Boolean), isLate, isClaim };
}

/** For a step that waits for its `text`, where others send theirs. */
export function withTextClaimed(holes: Hole[]): Hole[] {
  return holes.map((hole) => hole.path[0] === "text" ? { ...hole, isClaim: true } : hole);
}

/** The value of `data`, which a plan gives a name. `spelling` has the text of an unquoted scalar. */
export function boundOf(
  data: unknown,
  holes: Hole[],
  spelling: (path: FieldPath) => string | undefined,
): Bound {
  const byPath = new Map(holes.map((hole) => [fieldName(hole.path), hole]));
  function get(captured: Captured): Value {
    let gap: Value["gap"];
    function operand(bound: Bound): Value {
      const value = bound.get(captured);
      gap ??= value.gap;
      return value;
    }
    const whole = ofData(data, (leaf, path) => {
      const hole = byPath.get(fieldName(path));
      if (hole) return valueOf(hole.parts, operand);
      const { value, raw } = ofScalar(leaf);
      return { value, raw: spelling(path) ?? raw };
    });
    return { ...whole, gap };
  }
  if (holes.some(({ isLate }) => isLate)) return { isLate: true, get };
  const value = get(new Map());
  return { isLate: false, get: () => value };
}

/**
 * `keys` with their holes filled. A hole that is one expression keeps its type, unless `schema`
 * takes only its text. Without `captured`, stand-ins take the place of what the board will say.
 */
export function filled(
  keys: Record<string, unknown>,
  holes: Hole[],
  schema: z.ZodType,
  captured?: Captured,
  frames?: Frames,
): Record<string, unknown> {
  if (holes.length === 0) return keys;
  const copy = structuredClone(keys);
  const texts = new Map<string, () => void>();
  // A frame's name must be known before its fields.
  const isField = ({ path }: Hole): number => Number(path.includes("fields"));
  for (const hole of holes.toSorted((a, b) => isField(a) - isField(b))) {
    const { path, parts, isLate, isClaim } = hole;
    const parent = path.slice(0, -1).reduce((at, key) => at[key] as Container, copy as Container);
    const key = path.at(-1)!;
    const field = textFieldAt(path, copy, frames);
    const takesWildcards = path[0] === "comparator" &&
      (field?.type === "bytes" || path[1] === "hex");
    const get = (bound: Bound): Value => {
      if (bound.isLate && !captured) return standIn(parent);
      const value = bound.get(captured ?? new Map());
      if (isClaim) refuseGap(value, fieldName(path), captured ?? new Map());
      if (!bound.isLate || !takesWildcards || !toText(value).includes("?")) return value;
      throw new HiltError(
        "invalid_argument",
        `The captured ${quote(toText(value))} is not hex digits.`,
      );
    };
    // Only the plan's author can give a whole pattern. All else is matched as it is.
    const isLiteral = isPatternAt(path) && (isLate || parts.length > 1);
    const value = isLiteral ? valueOf(["", ...parts], get, literally) : valueOf(parts, get);
    if (field) parent[key] = isLate && !captured ? standInFor(field) : toText(value);
    else parent[key] = toData(value.value);
    texts.set(fieldName(path), () => parent[key] = toText(value));
  }
  for (const { path, wants } of validate(schema, copy).faults ?? []) {
    // A list of patterns may be one text too, and its fault does not say so.
    if (wants || isPatternAt(path)) texts.get(fieldName(path))?.();
  }
  return copy;
}

type Container = Record<PropertyKey, unknown>;

function valueOf(
  parts: Hole["parts"],
  get: (bound: Bound) => Value,
  escape = (text: string): string => text,
): Value {
  if (parts.length === 1) return get(parts[0] as Bound);
  let text = "";
  for (const part of parts) {
    text += typeof part === "string" ? part : escape(toText(get(part)));
    if (text.length <= MAX_FILLED_LENGTH) continue;
    throw new HiltError(
      "invalid_argument",
      `This text grows past ${MAX_FILLED_LENGTH} characters.`,
    );
  }
  return { value: text, raw: text };
}

/** Members of JSON, signals and fields may have any name. */
function isPatternAt(path: FieldPath): boolean {
  const keys = path.filter((key) => typeof key === "string");
  return PATTERN_KEYS.includes(keys.at(-1)!) &&
    !keys.some((key) => ["json", "signals", "fields"].includes(key));
}

/** Holds in a character class and under `(?x)` too. */
function literally(text: string): string {
  return text.replace(/[^\w\u0080-\u{10ffff}]/gu, "\\$&");
}

/** It is a number, a pair of hex digits and a text, and keeps `min` and `max` in order. */
function standIn(siblings: Container): Value {
  const bound = isMapping(siblings) && [siblings.min, siblings.max].find(Number.isFinite);
  return typeof bound === "number" ? ofScalar(bound) : { value: 1n, raw: "01" };
}
