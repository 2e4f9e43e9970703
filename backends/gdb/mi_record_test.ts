import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseRecord } from "./mi_record.ts";

const STOP =
  '*stopped,reason="breakpoint-hit",frame={func="f",args=[{name="a",value="..."}]},s=[x="1"]';

Deno.test("a record gives its token, class and nested fields", () => {
  assert.deepEqual(parseRecord("12^done"), { token: 12, type: "^done", fields: {} });
  assert.deepEqual(parseRecord(STOP)?.fields, {
    reason: "breakpoint-hit",
    frame: { func: "f", args: [{ name: "a", value: "..." }] },
    s: ["1"],
  });
});

Deno.test("the nameless locations that MI 2 gives a breakpoint are accepted", () => {
  const { fields } = parseRecord('3^done,bkpt={number="1"},{number="1.1"}')!;
  assert.deepEqual(fields, { bkpt: { number: "1" }, "": { number: "1.1" } });
});

Deno.test("prompts, streams and broken lines are no records", () => {
  for (
    const line of ["(gdb) ", '~"1^done\\n"', '^done,a="', "^done,a={", `^done,a=${"[".repeat(1e5)}`]
  ) {
    assert.equal(parseRecord(line), undefined);
  }
});

Deno.test("any text survives GDB's escapes", async () => {
  const escape = (byte: number) =>
    byte === 34 || byte === 92
      ? `\\${String.fromCharCode(byte)}`
      : byte < 32 || byte > 126
      ? `\\${byte.toString(8).padStart(3, "0")}`
      : String.fromCharCode(byte);
  await fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.string(), (a, b) => {
      const quoted = Array.from(new TextEncoder().encode(a + b), escape).join("");
      assert.equal(parseRecord(`^error,msg="${quoted}"`)?.fields.msg, a + b);
    }),
    { seed: 1 },
  );
});

Deno.test("a garbled line never throws", async () => {
  await fc.assert(
    fc.property(
      fc.nat(STOP.length),
      fc.nat(9),
      fc.stringMatching(/^[\\"{}[\],=a7]*$/),
      (at, cut, text) => {
        const record = parseRecord(STOP.slice(0, at) + text + STOP.slice(at + cut));
        assert.ok(record === undefined || /^[*^=]/.test(record.type));
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});
