import assert from "node:assert/strict";
import { interleave, median } from "./measure.ts";

Deno.test("measurements take turns at going first, and warm-ups do not count", async () => {
  let clock = 0;
  const samples = await interleave({ a: () => ++clock, b: () => ++clock }, { rounds: 2 });
  assert.deepEqual(samples, { a: [4, 5], b: [3, 6] });
});

Deno.test("a median sorts by value and splits an even count", () => {
  assert.equal(median([100, 9, 20]), 20);
  assert.equal(median([100, 9, 20, 30]), 25);
});
