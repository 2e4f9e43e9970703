import assert from "node:assert/strict";
import { wordAt } from "../../core/bytes.ts";
import { SleepGuard } from "./sleep_guard.ts";

const [TABLE, VARIABLE, ZERO, TOP, DATA] = [
  0x8000000,
  0x20000010,
  0x20000020,
  0x20002000,
  0x40004404,
];
const WORDS = new Map([
  [0xe000ed08, TABLE],
  ...[TOP, 0x8000101, 0x8000201, 0x8000201].map((word, at) => [TABLE + 4 * at, word]),
  [TOP - 4, 0x8000123],
  [VARIABLE, 5],
]);

/** `inSleep` is what a word reads as then. Each access finds the core asleep by the chance `duty`. */
function chipOf({ duty = 1, seed = 1, inSleep = (word) => word, words = WORDS }) {
  const isAsleep = () => (seed = Math.imul(seed, 1664525) + 1013904223 >>> 0) < duty * 2 ** 32;
  const reads = [];
  let last = 0x1234;
  function read(address, size) {
    reads.push(address);
    const seen = isAsleep() && address < 0xe0000000 ? inSleep : (word) => word;
    const wordOf = (_, at) => last = seen(words.get(address + 4 * at) ?? 0, address, last);
    return Promise.resolve(new Uint8Array(Uint32Array.from({ length: size / 4 }, wordOf).buffer));
  }
  const state = () => Promise.resolve(isAsleep() ? "sleeping" : "running");
  return { read, peek: read, state, reads };
}

const outcome = (chip, address, guard = new SleepGuard()) =>
  guard.read(chip, address, 4).then(wordAt, (error) => error.type);

const DARK = {
  "zeros": () => 0,
  "its last word": (_word, _address, last) => last,
  "zeros in RAM alone": (word, address) => address >= 0x20000000 ? 0 : word,
};
for (const [what, inSleep] of Object.entries(DARK)) {
  Deno.test(`a chip that reads as ${what} in sleep gives no value`, async () => {
    assert.equal(await outcome(chipOf({ inSleep }), VARIABLE), "target_asleep");
  });
}

Deno.test("a core that sleeps for a part of the time gives no false value", async () => {
  for (const duty of [0.02, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99]) {
    for (let seed = 0; seed < 600; seed++) {
      const inSleep = Object.values(DARK)[seed % 3];
      const chip = chipOf({ duty, seed: Math.imul(seed, 2654435761), inSleep });
      const found = await outcome(chip, VARIABLE);
      assert.ok(found === 5 || found === "target_asleep", `${found} at ${duty}, seed ${seed}`);
    }
  }
});

Deno.test("a true zero is believed, in sleep and on a chip with blank flash", async () => {
  assert.equal(await outcome(chipOf({}), ZERO), 0);
  assert.equal(await outcome(chipOf({ duty: 0, words: new Map() }), ZERO), 0);
});

Deno.test("a peripheral is read once", async () => {
  const chip = chipOf({});
  assert.equal(await outcome(chip, DATA), 0);
  assert.deepEqual(chip.reads.filter((address) => address === DATA), [DATA]);
});

Deno.test("a chip that was dark once is believed only while it is halted", async () => {
  const guard = new SleepGuard();
  await outcome(chipOf({ inSleep: DARK.zeros }), VARIABLE, guard);
  const awake = chipOf({ duty: 0 });
  assert.equal(await outcome(awake, VARIABLE, guard), "target_asleep");
  assert.equal(await outcome({ ...awake, state: () => "halted" }, VARIABLE, guard), 5);
});
