import assert from "node:assert/strict";
import { setImmediate as turn } from "node:timers/promises";
import { DeviceQueue } from "./queue.ts";

const never = new AbortController().signal;

Deno.test("requests wait only for earlier ones that share a device", async () => {
  const queue = new DeviceQueue();
  const entered = [];
  const first = await queue.enter(["a"], never);
  const second = queue.enter(["a", "b"], never).then((place) => (entered.push("ab"), place));
  queue.enter(["b"], never).then(() => entered.push("b"));
  queue.enter(["c"], never).then(() => entered.push("c"));
  await turn();
  assert.deepEqual(entered, ["c"]);
  first[Symbol.dispose]();
  (await second)[Symbol.dispose]();
  await turn();
  assert.deepEqual(entered, ["c", "ab", "b"]);
});

Deno.test("a request that gives up lets nobody overtake the holder", async () => {
  const queue = new DeviceQueue();
  const holder = await queue.enter(["a"], never);
  const impatient = new AbortController();
  const gaveUp = queue.enter(["a"], impatient.signal);
  let entered = false;
  queue.enter(["a"], never).then(() => entered = true);
  impatient.abort(new Error("enough"));
  await assert.rejects(gaveUp, /enough/);
  await turn();
  assert.equal(entered, false);
  holder[Symbol.dispose]();
  await turn();
  assert.equal(entered, true);
});
