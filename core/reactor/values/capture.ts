/** What a step's `capture` keeps of its result. */
import { HiltError } from "../../errors.ts";
import type { Frames } from "../../match/frames/layout.ts";
import { objectIn } from "../../match/json_claim.ts";
import { Pattern } from "../../match/pattern.ts";
import { failure, type Result } from "../../result.ts";
import { didYouMean } from "../../suggest.ts";
import { clip, count } from "../../text.ts";
import { textFieldAt } from "./frame_fields.ts";
import {
  type Captured,
  ofData,
  ofMembers,
  ofScalar,
  ofText,
  partOf,
  toText,
  type Value,
} from "./value.ts";

declare module "../../facts.ts" {
  interface Facts {
    /** What the step's `capture` kept, by name. */
    captured?: Record<string, string>;
  }
}

/** By name, the part of the result that is kept, or undefined for the step's main value. */
export type Capture = [name: string, part: string | undefined][];

interface Claimed {
  pattern?: string;
  absent?: boolean;
  comparator?: { pattern?: string; json?: object; message?: string; frame?: unknown };
}

export const CAPTURING = [
  "uart_expect",
  "uart_read",
  "uart_ask",
  "defmt_expect",
  "read_symbol",
  "can_read",
];

/** Throws `invalid_argument` if the step is sure not to have what is asked of it. */
export function checkCapture(capture: Capture, action: string, input: unknown): void {
  const refuse = (summary: string): never => {
    throw new HiltError("invalid_argument", summary);
  };
  if (!CAPTURING.includes(action)) refuse(`\`capture\` goes with ${CAPTURING.join(", ")}.`);
  if (action === "read_symbol") return;
  const { comparator, absent, pattern = comparator?.pattern } = input as Claimed;
  if (absent || (!comparator && action.endsWith("_read"))) {
    refuse("`capture` needs a comparator that something must meet.");
  }
  if (action === "can_read" || comparator?.json || comparator?.frame) return;
  const groups = pattern === undefined ? 0 : new Pattern(pattern).groups;
  if (action === "defmt_expect" && groups === 0) return;
  const has = `the claim has ${count(groups, "group")}`;
  for (const [name, part] of capture) {
    if (part === undefined && groups > 1) refuse(`Say which, since ${has}: \`{${name}: 1}\`.`);
    if (part !== undefined && !(/^[1-9]\d*$/.test(part) && +part <= groups)) {
      refuse(`"${clip(part, 40)}" is not the number of a group: ${has}.`);
    }
  }
}

/** Adds to `captured`. A step whose result lacks a part fails. */
export function keep(
  capture: Capture,
  input: unknown,
  result: Result,
  into: Captured,
  frames?: Frames,
): Result {
  // What an earlier round kept must not stand in.
  for (const [name] of capture) into.delete(name);
  if (!result.ok) return result;
  if (result.stale) {
    const error = new HiltError("value_unusable", result.warnings!.join(" "));
    return { ...result, ...failure(result.tool, error) };
  }
  const { main, parts } = offerOf(input as Claimed, result, frames);
  for (const [name, part] of capture) {
    const value = part === undefined
      ? main
      : partOf(parts, [part]) ?? partOf(parts, part.split(/[.[\]]+/).filter(Boolean));
    if (value) {
      into.set(name, value);
      continue;
    }
    const known = typeof parts.raw === "object" ? Object.keys(parts.raw!) : [];
    const lack = part === undefined ? "nothing" : `no "${part}"`;
    const hint = part === undefined ? "" : didYouMean(part, known);
    const summary = `${result.summary} It has ${lack} to capture as "${name}".${hint}`;
    return { ...result, ...failure(result.tool, new HiltError("value_unusable", summary)) };
  }
  const texts = capture.map(([name]) => [name, clip(toText(into.get(name)!), 1000)]);
  return { ...result, captured: Object.fromEntries(texts) };
}

function offerOf(
  { comparator }: Claimed,
  result: Result,
  frames?: Frames,
): { main?: Value; parts: Value } {
  const { groups, first_group_number, signals, fields, frame, answer, matched_text } = result;
  const line = answer ?? (result.matched_text_truncated ? undefined : matched_text?.text);
  if (groups) {
    const values = groups.map((text, at): Value | undefined =>
      text === null
        ? undefined
        : at === 0 && first_group_number !== undefined
        ? { ...ofScalar(first_group_number), raw: text }
        : ofText(text)
    );
    const found = values.flatMap((value, at): [string, Value][] =>
      value ? [[`${at + 1}`, value]] : []
    );
    return { main: values[0], parts: ofMembers(found) };
  }
  const data = comparator?.json
    ? objectIn(line ?? "")
    : signals ?? fields ?? frame ?? result.text ?? result.value ?? line;
  if (data === undefined) return { parts: ofScalar(null) };
  const whole = ofData(data, (leaf, path) => {
    if (textFieldAt(["comparator", "fields", String(path[0])], { comparator }, frames)) {
      return ofScalar(leaf);
    }
    const isText = typeof leaf === "string" && !String(path.at(-1)).endsWith("_hex");
    // JSON says itself what is a text. Elsewhere digits may be a number too large for a result.
    return isText && !comparator?.json ? ofText(leaf) : ofScalar(leaf);
  });
  return { main: whole, parts: whole };
}
