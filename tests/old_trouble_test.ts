/** A reset may end the trouble that a case has found, but hides none that it has caused. */
import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { BOOTED, colours, doing, REBOOT, RESET, runCases } from "./support/letter_cases.ts";
import { schedulerFirmware } from "./support/panics.ts";

const FLASHED = { steps: [FLASH_APP, BOOTED] };
const wait = (duration_ms) => ({ action: "delay", device: "dut", duration_ms });
const allowed = (letter) => ({
  allow: ["fault", "spin"],
  steps: [...RESET, ...doing(letter)],
});
const bench = async () => await debugBench("qemu", await schedulerFirmware("-O2"));

Deno.test("a panic is red before a reset, in a boot of an earlier case or from before the plan", async () => {
  await using it = await bench();
  const panics = { steps: [...doing("e"), ...RESET] };
  assert.equal(colours(await runCases(it, FLASHED, panics)), "gR");
  assert.equal(colours(await runCases(it, panics)), "R");
});

Deno.test("an allowed panic or spin excuses no later panic", async () => {
  await using it = await bench();
  const report = await runCases(
    it,
    FLASHED,
    ...[allowed("e"), { steps: [...doing("p"), ...RESET] }],
    ...[allowed("e"), { steps: [...REBOOT, ...doing("e"), ...RESET] }],
    ...[allowed("C"), { steps: [{ ...BOOTED, text: "done" }, wait(100), ...RESET] }],
  );
  assert.equal(colours(report), "ggRgRgR");
});

Deno.test("a case may wait, and then reset a board that an earlier case has left in trouble", async () => {
  await using it = await bench();
  const cases = [allowed("e"), allowed("f"), allowed("m")]
    .flatMap((before) => [before, { steps: [wait(800), ...RESET] }]);
  assert.equal(colours(await runCases(it, FLASHED, ...cases)), "ggggggg");
});

Deno.test("a debug session may end first", async () => {
  await using it = await bench();
  const debug = [{ action: "debug_start", image_path: APP, mode: "attach" }, {
    action: "debug_stop",
  }];
  const cases = [..."ef"].flatMap((letter) => [allowed(letter), { steps: [...debug, ...RESET] }]);
  const panics = { steps: [...doing("e"), ...debug, ...RESET] };
  assert.equal(colours(await runCases(it, FLASHED, ...cases, panics)), "gggggR");
});

Deno.test("a teardown fails only on a crash that is new, even after an expected failure", async () => {
  await using it = await bench();
  const write = { action: "uart_write", text: "x" };
  const xfail = (letter) => ({
    xfail: "It is known.",
    steps: [...RESET, ...doing(letter), { ...BOOTED, text: "never", timeout_s: 0.1 }],
  });
  for (
    const [last, teardown, isRed] of [
      [allowed("e"), [write, ...RESET], false],
      [allowed("e"), [write, wait(100)], false],
      [allowed("f"), [wait(800)], false],
      [xfail("e"), [write, wait(100)], false],
      [allowed("e"), [...doing("P"), ...RESET], true],
      [xfail("o"), doing("p"), true],
    ]
  ) {
    const plan = await it.ws.writePlan("plan.yaml", {
      setup: [{ action: "uart_open" }, FLASH_APP],
      cases: [{ name: "last", ...last }],
      teardown,
    });
    const { code, output } = await it.ws.hilt("run", plan);
    assert.doesNotMatch(output, /Also, in teardown/, "a step of the teardown was left out");
    assert.deepEqual(
      [code, /dut" panicked/.test(output) && code > 0],
      [Number(isRed), isRed],
      output,
    );
  }
});
