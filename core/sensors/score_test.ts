import assert from "node:assert/strict";
import { demands, findMistakes, score } from "./score.ts";
import { studentT } from "./statistics.ts";
import { exceededBy, levelsCsv } from "./sweep.ts";

const scoreOf = (negatives, positives) =>
  score(
    negatives.map((count, run) => ({
      false_negatives: Array(count).fill(0),
      false_positives: Array(positives[run]).fill(0),
    })),
    [1, 2, 3, 4],
  );

Deno.test("a rule's limits are exclusive", () => {
  assert.deepEqual([149, 150].map((mm) => demands({ below: 150 }, mm)), [true, false]);
  const between = [1, 2, 3].map((value) => demands({ above: 1, below: 3 }, value));
  assert.deepEqual(between, [false, true, false]);
});

Deno.test("a missed output is a false negative, and a needless one a false positive", () => {
  assert.deepEqual(findMistakes([true, true, false, false], [true, false, true, false]), {
    false_negatives: [1],
    false_positives: [2],
  });
});

Deno.test("Student's t agrees with its tables", () => {
  for (const [n, t] of [[1, 12.706], [7, 2.365], [9, 2.262], [29, 2.045], [1000, 1.962]]) {
    assert(Math.abs(studentT(n) - t) < 0.002, `${n}`);
  }
});

Deno.test("a tally has the mean, its interval and the worst run", () => {
  const { false_negatives } = scoreOf([2, 4, 6, 4], [0, 0, 0, 0]);
  const { ci95, ...rest } = false_negatives;
  assert.deepEqual(rest, { mean: 4, worst: 6, worst_run: 3 });
  assert.deepEqual(ci95.map((end) => end.toFixed(3)), ["1.402", "6.598"]);
  assert.deepEqual(scoreOf([2], [0]).false_negatives, { mean: 2, worst: 2, worst_run: 1 });
});

Deno.test("errors have a direction only when the runs show one", () => {
  assert.equal(scoreOf([4, 5, 4], [1, 1, 0]).direction, "false_negatives");
  assert.equal(scoreOf([1, 1, 0], [4, 5, 4]).direction, "false_positives");
  assert.equal(scoreOf([3, 0, 2], [1, 2, 1]).direction, "symmetric");
  assert.equal(scoreOf([9, 0, 3], [1, 1, 1]).direction, "unclear");
  assert.equal(scoreOf([0, 0], [0, 0]).direction, "none");
});

Deno.test("a bound applies to the mean, its upper limit or the worst run", () => {
  const scored = scoreOf([2, 4, 6, 4], [0, 0, 0, 0]);
  const exceeds = (max, by) => exceededBy(scored, { false_negatives: max }, by).length > 0;
  assert.deepEqual([exceeds(4, "mean"), exceeds(3.9, "mean")], [false, true]);
  assert.deepEqual([exceeds(6, "worst"), exceeds(5, "worst")], [false, true]);
  assert.deepEqual([exceeds(7, "upper"), exceeds(6, "upper")], [false, true]);
});

Deno.test("one mistake in 10,000 runs exceeds a bound of 0, however it is judged", () => {
  const none = Array(10_000).fill(0);
  const scored = scoreOf(none.with(0, 1), none);
  for (const by of ["mean", "upper", "worst"]) {
    assert.deepEqual(exceededBy(scored, { false_negatives: 0 }, by), ["false_negatives"], by);
  }
});

Deno.test("an image's path cannot act as a formula in the CSV", () => {
  const row = { image: "=a,b.elf", noise: "drops", level: 0.1, runs: 1, reading_bias: -2 };
  assert.equal(
    levelsCsv([{ ...row, ...scoreOf([1], [0]) }]).split("\n")[1],
    `"'=a,b.elf",drops,0.1,1,1,,,1,,0,,,0,,false_negatives,-2,`,
  );
});
