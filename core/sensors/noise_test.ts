import assert from "node:assert/strict";
import * as fc from "fast-check";
import { bytesOf, flipBit, rangeOf, toCounts, toValue } from "./encoding.ts";
import { addNoise } from "./noise.ts";
import { generateWave } from "./wave.ts";

const word = { value_bytes: 2, signed: false, scale: 1 };
const first = { seed: 1, run: 1 };
const zeros = Array(20_000).fill(0);
const share = (values, test) => values.filter(test).length / values.length;

Deno.test("counts become the bytes that DataView reads back, and a flip changes one bit", async () => {
  const cases = fc.tuple(fc.constantFrom(1, 2, 4), fc.boolean(), fc.nat(2 ** 32 - 1), fc.nat(31));
  await fc.assert(
    fc.property(cases, ([value_bytes, signed, offset, anyBit]) => {
      const encoding = { value_bytes, signed, scale: 1 };
      const counts = rangeOf(encoding).min + offset % 256 ** value_bytes;
      const bit = anyBit % (8 * value_bytes);
      const bytes = bytesOf(counts, encoding);
      const get = () =>
        new DataView(bytes.buffer)[`get${signed ? "Int" : "Uint"}${8 * value_bytes}`](0);
      assert.equal(get(), counts);
      bytes[value_bytes - 1 - (bit >> 3)] ^= 1 << bit % 8;
      assert.equal(flipBit(counts, bit, encoding), get());
    }),
    { seed: 1 },
  );
});

Deno.test("a scaled value keeps its decimal meaning", () => {
  const tenths = { ...word, scale: 0.1 };
  assert.equal(toCounts(0.3, tenths), 3);
  assert.equal(toValue(3, tenths), 0.3);
});

Deno.test("the published profile has 32 samples below 150", () => {
  const wave = { shape: "cosine", samples: 100, offset: 200, amplitude: 100, periods: 1 };
  const counts = generateWave(wave).map((value) => toCounts(value, word));
  assert.deepEqual([counts[0], counts[33], counts[66], counts[99]], [300, 150, 150, 300]);
  assert.equal(counts.filter((mm) => mm < 150).length, 32);
});

Deno.test("each shape of wave spans its amplitude", () => {
  const of = (shape) => generateWave({ shape, samples: 5, offset: 10, amplitude: 2, periods: 1 });
  assert.deepEqual(of("ramp"), [8, 9, 10, 11, 12]);
  assert.deepEqual(of("triangle"), [8, 10, 12, 10, 8]);
  assert.deepEqual(of("square"), [12, 12, 8, 8, 8]);
  assert.deepEqual(of("sine").map(Math.round), [10, 12, 10, 8, 10]);
});

Deno.test("each byte gets one flipped bit with the level's probability", () => {
  const noisy = addNoise(zeros, { kind: "bit_flips", level: 0.1 }, word, first);
  for (const shift of [0, 8]) {
    const bytes = noisy.map((counts) => counts >> shift & 0xff);
    assert.deepEqual(new Set(bytes), new Set([0, 1, 2, 4, 8, 16, 32, 64, 128]));
    assert(Math.abs(share(bytes, Boolean) - 0.1) < 0.01);
  }
});

Deno.test("flips keep to the chosen bytes", () => {
  const noisy = addNoise(zeros, { kind: "bit_flips", level: 1, bytes: [0] }, word, first);
  assert(noisy.every((counts) => counts > 0 && counts < 256));
});

Deno.test("drops lose samples with the level's probability, but never the first", () => {
  const noisy = addNoise(zeros, { kind: "drops", level: 0.3 }, word, first);
  assert(Math.abs(share(noisy, (sample) => sample === null) - 0.3) < 0.01);
  assert.deepEqual(addNoise([5, 6, 7], { kind: "drops", level: 1 }, word, first), [5, null, null]);
});

Deno.test("quantisation takes the nearest step that the sensor can report", () => {
  const noise = { kind: "quantisation", level: 16 };
  assert.deepEqual(addNoise([7, 8, 151, 65535], noise, word, first), [0, 16, 144, 65535]);
});

Deno.test("a run's noise depends on its seed and number, and on nothing else", () => {
  const run = (seed, run) =>
    addNoise(zeros.slice(-50), { kind: "bit_flips", level: 0.5 }, word, { seed, run });
  assert.deepEqual(run(1, 2), run(1, 2));
  assert.notDeepEqual(run(1, 2), run(1, 3));
  assert.notDeepEqual(run(1, 2), run(2, 2));
});
