import assert from "node:assert/strict";
import { withDeadline } from "./deadline.ts";
import { suspensionCheck, wallClock } from "./clock.ts";

/** To this thread, the same as SIGSTOP. */
const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

Deno.test("a pause of this process uses up neither a wait nor a deadline", async () => {
  const [real, start] = [performance.now(), wallClock.now()];
  const waited = withDeadline(450, "The wait", undefined, async (signal) => {
    await wallClock.wait(200, signal);
    signal.throwIfAborted();
  });
  pause(500);
  assert.ok(wallClock.now() - start < 200);
  await waited;
  assert.ok(performance.now() - real > 640);
});

Deno.test("a deadline that is renewed starts again, and still ends", async () => {
  const start = wallClock.now();
  const ended = withDeadline(1000, "The work", undefined, async (signal, renew) => {
    await wallClock.wait(200, signal);
    renew();
    await wallClock.wait(60_000, signal);
    signal.throwIfAborted();
  });
  await assert.rejects(ended, { type: "timeout" });
  assert.ok(wallClock.now() - start > 1150);
});

Deno.test("a date that leaps ahead of the monotonic clock is one suspension", () => {
  const losses = [];
  const check = suspensionCheck(wallClock, (reason) => losses.push(reason));
  const { now } = Date;
  check();
  try {
    Date.now = () => now() + 60_000;
    check();
  } finally {
    Date.now = now;
  }
  check();
  assert.equal(losses.length, 1);
});
