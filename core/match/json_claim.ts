import { type Claim, lineClaim, quote } from "./claim.ts";
import { isWithin, rangeSchema } from "./range.ts";

type JsonObject = Record<string, unknown>;

/** A line holds a JSON object with these members, maybe after a log prefix. */
export function jsonClaim(wanted: JsonObject): Claim {
  const text = JSON.stringify(wanted);
  const fits = testFor(wanted, true);
  return lineClaim((line) => fits(objectIn(line)), `a JSON line with ${quote(text)}`, text);
}

function objectIn(line: string): unknown {
  if (!line.includes("{")) return undefined;
  try {
    return JSON.parse(line.slice(line.indexOf("{"), line.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function testFor(wanted: unknown, isRoot = false): (value: unknown) => boolean {
  if (Array.isArray(wanted)) {
    const tests = wanted.map((item) => testFor(item));
    return (value) =>
      Array.isArray(value) && value.length === tests.length &&
      tests.every((test, index) => test(value[index]));
  }
  if (!isObject(wanted)) return (value) => value === wanted;

  const bounds = Object.keys(wanted).join() === "range" ? wanted.range : wanted;
  const range = isRoot ? undefined : rangeSchema.safeParse(bounds).data;
  const members = Object.entries(wanted).map(([key, item]) => [key, testFor(item)] as const);
  return (value) => {
    if (range && typeof value === "number") return isWithin(value, range);
    return isObject(value) &&
      members.every(([key, test]) => Object.hasOwn(value, key) && test(value[key]));
  };
}
