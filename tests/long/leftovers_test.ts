/** A heap outlasts a reset, and with it the stack of a task that gave up. The letters are the rig's. */
import assert from "node:assert/strict";
import { debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { BOOTED, colours, doing, REBOOT, RESET, runCases } from "../support/letter_cases.ts";
import { runLetters, schedulerFirmware } from "../support/panics.ts";

const CHECKED = [{ device: "dut", status: "checked" }];

Deno.test("after hilt's reset, a panic on the heap is red however it is kept, and none is left", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const report = await runLetters(bench, "uuvvkKhLhShqho");
  assert.deepEqual([colours(report), report.health], ["RRRRRRRgRgRgRg", CHECKED]);
});

for (const type of ["openocd", "pyocd", "probe-rs"]) {
  Deno.test(`the next run finds none either (${type})`, async () => {
    await using bench = await debugBench(type, await schedulerFirmware("-Os", "-DBY_EXCEPTION"));
    assert.equal(colours(await runLetters(bench, "uh")), "RR");
    const report = await runLetters(bench, "L");
    assert.deepEqual([colours(report), report.health], ["g", CHECKED]);
  });
}

Deno.test("a command's reset erases it too, and a plan without a reset sees a new one", async () => {
  await using bench = await debugBench("openocd", await schedulerFirmware("-Os", "-DBY_EXCEPTION"));
  await runLetters(bench, "h");
  const read = { action: "read_symbol", symbol: "never", comparator: { equals: 0 } };
  for (const [letter, colour] of ["Lg", "uR"]) {
    assert.equal((await bench.ws.hilt("reset")).code, 0);
    assert.equal(colours(await runCases(bench, { steps: [read, ...doing(letter)] })), colour);
  }
});

Deno.test("a reset erases what the plan had only seen in a boot from before it", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const excused = {
    allow: ["fault", "reset"],
    steps: [FLASH_APP, BOOTED, ...doing("h"), ...REBOOT],
  };
  // After a red case, the next joins the boot that is under way.
  const fails = { steps: [{ ...BOOTED, text: "never", timeout_s: 0.1 }] };
  const joins = { steps: [...doing("o"), ...RESET, ...doing("L")] };
  const { test_cases: cases } = await runCases(bench, excused, fails, joins);
  assert.deepEqual(cases.map(({ verdict }) => verdict), ["passed", "failed", "passed"]);
});

Deno.test("a restart that a plan asks for hides no panic", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const steps = [FLASH_APP, BOOTED, ...doing("o"), ...REBOOT, ...doing("u")];
  assert.equal(colours(await runCases(bench, { steps })), "R");
});

Deno.test("after an allowed panic and a restart, only a kernel's pointer makes a task red", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const excused = { allow: ["fault", "reset"], steps: [...RESET, ...doing("h"), ...REBOOT] };
  const cases = [..."obsSqlhkK"].flatMap((it) => [excused, { steps: doing(it) }]);
  const report = await runCases(bench, { steps: [FLASH_APP, BOOTED] }, ...cases);
  assert.equal(colours(report), `g${"gg".repeat(6)}${"gR".repeat(3)}`);
  assert.equal(report.health[0].suspected, true);
});

Deno.test("so it is where the next case asks for the restart", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const report = await runCases(
    bench,
    { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("h")] },
    { steps: [...REBOOT, ...doing("S")] },
  );
  assert.equal(colours(report), "gg");
});

Deno.test("a record that firmware keeps for its next boot is left as it is", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const report = await runCases(
    bench,
    { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("w")] },
    { steps: [{ action: "reset" }, { ...BOOTED, text: "kept" }] },
  );
  assert.equal(colours(report), "gg");
});
