import assert from "node:assert/strict";
import { YamlFile } from "./document.ts";

const read = (text) => new YamlFile("f.yaml", text, "test_config_invalid");

function refusal(text) {
  try {
    read(text);
  } catch ({ type, message, facts }) {
    assert.equal(type, "test_config_invalid");
    return `${facts.line}:${facts.column} ${message}`;
  }
  assert.fail("It was accepted");
}

Deno.test("scalars follow YAML 1.1 as existing plans need it", () => {
  const { value } = read(
    "[yes, Off, y, n, 0x2a, 010, 1_000, 1e3, 1.5e+3, -0b11, 1:30, 08, ~, '1']",
  );
  assert.deepEqual(value, [
    true,
    false,
    "y",
    "n",
    42,
    8,
    1000,
    "1e3",
    1500,
    -3,
    90,
    "08",
    null,
    "1",
  ]);
});

Deno.test("an integer beyond 53 bits stays exact", () => {
  assert.equal(read("0xFFFFFFFFFFFFFFFF").value, 2n ** 64n - 1n);
});

Deno.test("a serial number that looks like a number keeps its digits", () => {
  const { value } = read("{probe_id: 000683000123, serial_number: 0670, resource_id: 1.50}");
  assert.deepEqual(value, { probe_id: "000683000123", serial_number: "0670", resource_id: "1.50" });
});

Deno.test("merged keys yield to own ones, and keep the place where they are written", () => {
  const file = read("a: &a {x: 1, y: 2}\nb:\n  y: 3\n  <<: [*a, {x: 9, z: 4}]");
  assert.deepEqual(file.value.b, { y: 3, x: 1, z: 4 });
  assert.deepEqual([file.lineOf(["b", "x"]), file.lineOf(["b", "y"])], [1, 3]);
});

Deno.test("a key cannot reach the prototype", () => {
  const { value } = read("__proto__: {polluted: true}");
  assert.deepEqual([Object.keys(value), value.polluted], [["__proto__"], undefined]);
});

Deno.test("what is not plain YAML data is refused with its place", () => {
  assert.match(refusal("a: 1\nb: 2\na: 3"), /^3:1 The key "a" is repeated/);
  assert.match(refusal("a:\n\t- 1"), /^2:1 A tab indents/);
  assert.match(refusal("a: .inf"), /^1:4 .*not a finite number/);
  assert.match(refusal("a: 1\n---\nb: 2"), /^2:1 A second YAML document/);
  assert.match(refusal('a: "T=\\d"'), /^1:7 .*single quotes/);
  assert.match(refusal("a: &a [*a]"), /^1:8 No anchor/);
  assert.match(refusal("[1]: 2"), /^1:1 A key must be a word/);
});

Deno.test("nesting and aliases are bounded", () => {
  assert.match(refusal(`${"[".repeat(70)}${"]".repeat(70)}`), /limit of 64 levels/);
  assert.match(refusal(`${"[".repeat(20_000)}${"]".repeat(20_000)}`), /limit of 64 levels/);
  const levels = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [*l${n}, *l${n}]`);
  assert.match(refusal(`l0: &l0 [x]\n${levels.join("\n")}`), /aliases/);
  assert.equal(read(`a: &a 1\nb: [${"*a, ".repeat(5000)}]`).value.b.length, 5000);
});

Deno.test("lone CRs end lines, and what was pasted along is named", () => {
  assert.deepEqual(read("# note\ra: 1\rb: [2]\r").value, { a: 1, b: [2] });
  assert.match(refusal("```yaml\na: 1\n```\n"), /^1:1 .*Markdown fence/);
  assert.match(refusal("a: 1\nb:\u00a02\nc: 3\n"), /^2:3 .*no-break space/);
  assert.equal(read("a: x\u00a0y").value.a, "x\u00a0y");
});

Deno.test("reading stops at a limit, before the syntax error that comes after it", () => {
  const refusalOf = (text: string) => () => new YamlFile("a.yaml", text, "config_invalid");
  assert.throws(refusalOf(`a: [&a 1${",*a".repeat(10_001)}, "`), /More than 10000 aliases/);
  assert.throws(refusalOf(`a: ${"[".repeat(200)}"`), /Nesting is deeper/);
  assert.doesNotThrow(refusalOf(`a:\n${"- a*\n- '*'\n- |\n  *\n".repeat(10_001)}`));
});
