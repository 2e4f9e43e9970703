/** What only a halt shows through a probe: a task's mask, and whether it runs beneath a handler. */
import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import {
  assertStormsAreTold,
  panicsFirmware,
  runLetters,
  schedulerFirmware,
  ticklessPoll,
  zephyrInIdle,
} from "../support/panics.ts";

const CHECKED = [{ device: "dut", status: "checked" }];
const MASKED = /keeps other code from running.*Spinning with interrupts masked/;
const BOOT = [FLASH_APP, { action: "delay", duration_ms: 500 }];
const NO_HALTS = { debuggers: { dut: { permissions: { allow_debug_execution: false } } } };

for (const type of ["openocd", "pyocd", "probe-rs"] as const) {
  Deno.test(`a task that stays masked without a tick is red on ${type}`, async () => {
    await using bench = await debugBench(type, await schedulerFirmware("-O2"));
    const { test_cases: cases, health } = await runLetters(bench, "ocim");
    assert.deepEqual(cases.map((it) => it.verdict), ["passed", "passed", "passed", "failed"]);
    assert.match(cases[3].summary, MASKED);
    assert.deepEqual(health, CHECKED);
    await bench.ws.copy(await ticklessPoll(), APP);
    assert.match((await bench.run(...BOOT)).report.summary, MASKED);
  });

  Deno.test(`a handler is a storm only if the code beneath it never runs, on ${type}`, async () => {
    await assertStormsAreTold(type);
  });
}

Deno.test("a busy task that may not be halted is partly checked, and other firmware wholly", async () => {
  await using bench = await debugBench("openocd", await schedulerFirmware("-O2"), NO_HALTS);
  const { verdict, health: [{ status, reason }] } = await runLetters(bench, "o");
  assert.deepEqual([verdict, status], ["passed", "partly_checked"]);
  assert.match(reason, /may keep interrupts masked.*allow_debug_execution/);
  assert.deepEqual((await runLetters(bench, "i")).health, CHECKED);
  for (const elf of [await zephyrInIdle(), await panicsFirmware()]) {
    await bench.ws.copy(elf, APP);
    assert.deepEqual((await bench.run(...BOOT)).report.health, CHECKED);
  }
});
