/** A reset may end the trouble that a case has found, but hides none that it has caused. */
import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { BOOTED, colours, doing, REBOOT, RESET, runCases } from "./support/letter_cases.ts";
import { schedulerFirmware } from "./support/panics.ts";

const FLASHED = { steps: [FLASH_APP, BOOTED] };
const WRITE = { action: "uart_write", text: "x" };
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
    // A second task gives up at the same line.
    ...[allowed("e"), { steps: [...doing("h"), ...RESET] }],
  );
  assert.equal(colours(report), "ggRgRgRgR");
});

Deno.test("a diagnosis names a new panic as well as an allowed one", async () => {
  await using it = await bench();
  const { test_cases: cases } = await runCases(it, FLASHED, allowed("e"), { steps: doing("P") });
  assert.match(cases[2].diagnosis.note, /^Several(?=.*called in blinks)(?=.*Panic in asserts)/);
});

Deno.test("an allowed spin that has ended excuses no later one", async () => {
  await using it = await bench();
  // No step sees the board between the two.
  const spins = { steps: [{ ...WRITE, text: "m" }, wait(7000), wait(1), ...RESET] };
  const { test_cases: cases } = await runCases(it, FLASHED, allowed("D"), spins);
  assert.deepEqual(cases.map(({ verdict }) => verdict), ["passed", "passed", "failed"]);
  assert.match(cases[2].summary, /keeps other code from running/);
});

Deno.test("nor does an allowed panic hide a spin", async () => {
  await using it = await bench();
  const spins = { steps: [...doing("m"), ...RESET] };
  const { test_cases: [, , { summary, diagnosis }] } = await runCases(
    it,
    FLASHED,
    allowed("e"),
    spins,
  );
  assert.match(summary, /keeps other code from running/);
  assert.match(diagnosis.note, /Spinning with interrupts masked in shell/);
});

Deno.test("nor does an allowed panic with a spin hide another spin", async () => {
  await using it = await bench();
  const both = { ...allowed("e"), steps: [...allowed("e").steps, ...doing("M")] };
  const { test_cases: cases } = await runCases(it, FLASHED, both, {
    steps: [...doing("x"), ...RESET],
  });
  assert.match(cases[2].summary, /keeps other code from running/);
});

Deno.test("a case may send and wait, and then reset a board that an earlier case has left in trouble", async () => {
  await using it = await bench();
  const both = { ...allowed("e"), steps: [...allowed("e").steps, ...doing("m")] };
  const cases = [...[..."ehfm"].map(allowed), both]
    .flatMap((before) => [before, { steps: [WRITE, wait(800), ...RESET] }]);
  assert.equal(colours(await runCases(it, FLASHED, ...cases)), "ggggggggggg");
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
  const xfail = (...steps) => ({
    xfail: "It is known.",
    steps: [...RESET, ...steps, { ...BOOTED, text: "never", timeout_s: 0.5 }],
  });
  for (
    const [last, teardown, words] of [
      [allowed("e"), [WRITE, ...RESET]],
      [allowed("e"), [WRITE, wait(100)]],
      [allowed("f"), [wait(800)]],
      [xfail(...doing("e")), [WRITE, wait(100)]],
      // As a watchdog would, and as in a reboot loop.
      [xfail(...doing("e")), doing("R")],
      [xfail(...doing("o"), ...doing("R")), [...doing("o"), ...doing("R")]],
      [{ ...xfail(...doing("o")), allow: ["reset"] }, doing("R")],
      [allowed("e"), [...doing("P"), ...RESET], /panicked/],
      [allowed("e"), doing("h"), /panicked by the end of the teardown/],
      [xfail(...doing("o")), doing("p"), /panicked/],
      [xfail(...doing("o")), doing("R"), /restarted by itself/],
    ]
  ) {
    const plan = await it.ws.writePlan("plan.yaml", {
      setup: [{ action: "uart_open" }, FLASH_APP],
      cases: [{ name: "last", ...last }],
      teardown,
    });
    const { code, json, output } = await it.ws.hilt("run", plan, "--json");
    assert.doesNotMatch(output, /Also, in teardown/, "a step of the teardown was left out");
    assert.equal(code, words ? 1 : 0, output);
    if (words) assert.match(json.summary, words);
  }
});
