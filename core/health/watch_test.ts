import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { sleepingPanic } from "../../tests/support/panics.ts";
import { wallClock } from "../clock.ts";
import { Watch } from "./watch.ts";

Deno.test("a delay that ends while a caught core is being let go is made up for", async () => {
  const bytes = Deno.readFileSync(await sleepingPanic());
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const [resuming, resumed] = [Promise.withResolvers(), Promise.withResolvers()];
  const log = [];
  const probe = {
    catchRestartSafely: () => Promise.resolve(true),
    catchRestart: () => Promise.resolve(),
    readMemory: (_, size) => Promise.resolve(new Uint8Array(size)),
    core: {
      state: () => Promise.resolve("halted"),
      resume: () => (resuming.resolve(), resumed.promise),
    },
  };
  const restarts = [1];
  const witness = { look: () => Promise.resolve({ restarts: restarts.pop() ?? 0 }) };
  await using watch = new Watch({
    board: { name: "dut", config: { timeout_s: 60 } },
    control: () => ({ probe, verified: sha256, lastImage: { format: "elf", bytes, sha256 } }),
    witnesses: () => [{ ...witness, begin: () => Promise.resolve() }],
    allows: () => false,
    when: () => "in step 1",
    shouldRun: () => true,
    signal: new AbortController().signal,
  });
  await watch.start("boot");
  watch.stop();
  await watch.catchRestart();
  const began = wallClock.now();
  const looked = watch.look("often");
  await resuming.promise;
  const delayed = watch.makeUpForStall(began).then(() => log.push("delay ends"));
  await wallClock.wait(0);
  log.push("core runs");
  resumed.resolve();
  await Promise.all([looked, delayed]);
  assert.deepEqual(log, ["core runs", "delay ends"]);
});
