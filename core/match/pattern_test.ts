import assert from "node:assert/strict";
import * as fc from "fast-check";
import { spawn } from "../../tests/support/process.ts";
import { HiltError } from "../errors.ts";
import { Pattern, patternSchema } from "./pattern.ts";

const SEED = Number(Deno.env.get("HILT_SEED") ?? 1);

const PYTHON = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
def judge(source, texts):
    try: pattern = re.compile(source)
    except (re.error, ValueError, OverflowError): return "invalid"
    try: return [m and [m.start(), m.end(), *m.groups()] for m in map(pattern.search, texts)]
    except SystemError: return "crashed"
json.dump([judge(*case) for case in json.load(sys.stdin)], sys.stdout)`;

function judge(source, texts) {
  try {
    const pattern = new Pattern(source);
    return texts.map((text) => pattern.search(text))
      .map((m) => m ? [m.start, m.end, ...m.groups.map((group) => group ?? null)] : null);
  } catch (error) {
    if (error instanceof HiltError && error.type === "invalid_argument") return "invalid";
    throw error;
  }
}

/** Returns how many searches found a match. */
async function compareWithPython(cases) {
  await using python = spawn("python3", ["-c", PYTHON], { stdin: true });
  await python.write(JSON.stringify(cases));
  await python.closeStdin();
  const expected = JSON.parse((await python.finished()).stdout);
  const differences = cases.flatMap(([source, texts], index) => {
    const [ours, theirs] = [judge(source, texts), expected[index]].map((v) => JSON.stringify(v));
    return ours === theirs || theirs === '"crashed"' ? [] : [{ source, texts, ours, theirs }];
  });
  assert.deepEqual(differences.sort((a, b) => a.source.length - b.source.length).slice(0, 5), []);
  return expected.flat().filter(Array.isArray).length;
}

const oneOf = (words) => fc.constantFrom(...words.split(" "));
const joined = (part, maxLength) => fc.array(part, { maxLength }).map((parts) => parts.join(""));
const texts = fc.array(joined(fc.constantFrom(..."aaabbAB1 \n\r_-éÉ٣😀\x1c"), 8), {
  minLength: 4,
  maxLength: 4,
});

Deno.test("random patterns find the same matches and groups as in Python", async () => {
  const leaf = oneOf(String.raw`a a b A 1 é . \d \w \s \W \S \n [ab] [^a] [a-z] [^\W\d] \x61 😀`);
  const repeat = fc.oneof(fc.constant(""), oneOf("* + ? *? +? ?? {2} {,2} {1,} {1,2}? {0,3}"));
  const opener = oneOf("( ( (?: (?= (?! (?> (?i: (?s: (?-i:");
  const { choice } = fc.letrec((tie) => ({
    item: fc.oneof(
      { maxDepth: 3 },
      { weight: 4, arbitrary: fc.tuple(leaf, repeat).map((parts) => parts.join("")) },
      oneOf(String.raw`^ $ \A \Z \b (?<=a) (?<!\w) a*+ \w++ (a)?\1 (b)?(?(1)a|\w) (\w)\1`),
      fc.tuple(opener, tie("choice"), repeat).map(([a, b, c]) => `${a}${b})${c}`),
    ),
    choice: fc.array(joined(tie("item"), 3), { minLength: 1, maxLength: 2 })
      .map((options) => options.join("|")),
  }));
  const flags = fc.constantFrom("", "", "(?i)", "(?m)", "(?s)", "(?a)", "(?ai)", "(?x)");
  const source = fc.tuple(flags, choice).map((parts) => parts.join(""));
  const cases = await fc.sample(fc.tuple(source, texts), { seed: SEED, numRuns: 4000 });
  assert.ok(await compareWithPython(cases) > 4000);
});

Deno.test("random runs of syntax are refused exactly where Python refuses them", async () => {
  const piece = fc.oneof(
    fc.constantFrom(..."ab1 #\n()()[]{},-^$|*+?\\"),
    oneOf(
      String.raw`(?P<n> (?P=n) (?# (?x) (?i) (?<= (?<n> (?: \1 \0 \18 \141 \8 \x4 \u0061 \e \b`,
    ),
  );
  const cases = await fc.sample(fc.tuple(joined(piece, 6), texts), { seed: SEED, numRuns: 8000 });
  assert.ok(await compareWithPython(cases) > 1000);
});

Deno.test("nested repeats get a true verdict, or an error when no shortcut is sound", () => {
  const text = `${"a".repeat(5000)}b`;
  assert.equal(new Pattern("(a+)+$").search(text), undefined);
  for (const source of ["(a*)*$b", "(a+)+\\1$", "(?=(a+)+$)"]) {
    assert.throws(() => new Pattern(source).search(text), { type: "pattern_too_slow" });
  }
});

Deno.test("patterns past the limits are refused", () => {
  const sources = ["a".repeat(20_001), "(".repeat(5000), "((a{999}){999}){999}", "(){9999999999}"];
  for (const source of sources) {
    assert.throws(() => new Pattern(source), { type: "invalid_argument" });
  }
});

Deno.test("the schema says what is wrong with a pattern, as an invalid argument", () => {
  const [issue] = patternSchema.safeParse("T=(?<t>\\d+)").error!.issues;
  assert.match(issue.message, /character 4: a named group is written \(\?P<name>/);
  assert.deepEqual(issue.code === "custom" && issue.params, { error_type: "invalid_argument" });
});

Deno.test("a bulky pattern is shared, then let go of, and still matches", () => {
  const pattern = new Pattern("(a{999})b");
  const { program } = pattern;
  assert.equal(new Pattern(pattern.source).program, program);
  for (let count = 1000; count < 1010; count++) new Pattern(`a{${count}}`);
  assert.notEqual(pattern.program, program);
  assert.equal(pattern.search(`${"a".repeat(1000)}b`)?.start, 1);
});
