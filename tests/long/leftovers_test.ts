/** A heap outlasts a reset, and with it the stack of a task that gave up. The letters are the rig's. */
import assert from "node:assert/strict";
import { debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { BOOTED, colours, doing, REBOOT, RESET, runCases } from "../support/letter_cases.ts";
import { runLetters, schedulerFirmware } from "../support/panics.ts";

const CHECKED = [{ device: "dut", status: "checked" }];

Deno.test("after a flash, a panic on the heap is red however it is kept, and a reset leaves no listed one", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const afterFlash = (it) => ({ steps: [FLASH_APP, BOOTED, ...doing(it)] });
  const afterReset = (it) => ({ steps: [...RESET, ...doing(it)] });
  const report = await runCases(
    bench,
    ...[..."uuvvkKh"].map(afterFlash),
    ...[..."LhShqho"].map(afterReset),
  );
  assert.deepEqual([colours(report), report.health], ["RRRRRRRgRgRgRg", CHECKED]);
  for (const { summary } of report.test_cases.filter(({ verdict }) => verdict === "failed")) {
    assert.match(summary, /in a task that waits/);
  }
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

Deno.test("a flash erases what the plan had only seen in a boot from before it", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const excused = {
    allow: ["fault", "reset"],
    steps: [FLASH_APP, BOOTED, ...doing("h"), ...REBOOT],
  };
  // After a red case, the next joins the boot that is under way. After "x", nothing leads to the heap.
  const fails = { steps: [{ ...BOOTED, text: "never", timeout_s: 0.1 }] };
  const joins = { steps: [...doing("x"), FLASH_APP, BOOTED, ...doing("L")] };
  const { test_cases: cases } = await runCases(bench, excused, fails, joins);
  assert.deepEqual(cases.map(({ verdict }) => verdict), ["passed", "failed", "passed"]);
});

Deno.test("a restart that a plan asks for hides no panic", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const steps = [FLASH_APP, BOOTED, ...doing("o"), ...REBOOT, ...doing("u")];
  assert.equal(colours(await runCases(bench, { steps })), "R");
});

Deno.test("after an allowed panic and a restart, its stack is red if the kernel lists it, and never green", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const excused = { allow: ["fault", "reset"], steps: [...RESET, ...doing("h"), ...REBOOT] };
  const cases = [..."bosSqdlLuvkhK"].flatMap((it) => [excused, { steps: doing(it) }]);
  const report = await runCases(bench, { steps: [FLASH_APP, BOOTED] }, ...cases);
  // The task of "b" runs over it.
  assert.equal(colours(report), `ggg${"g?".repeat(10)}gRgR`);
});

Deno.test("so it is where the next case asks for the restart", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const report = await runCases(
    bench,
    { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("h")] },
    { steps: [...REBOOT, ...doing("u")] },
    { allow: ["fault", "reset"], steps: [...RESET, ...doing("h"), ...REBOOT] },
    { steps: [...doing("u"), ...RESET] },
    { allow: ["fault", "reset"], steps: [...RESET, ...doing("h"), ...REBOOT] },
    { steps: [...RESET, ...doing("L")] },
    { steps: [FLASH_APP, BOOTED, ...doing("L")] },
  );
  assert.equal(colours(report), "g?g?g?g");
});

Deno.test("so it is for a command, until a reset", async () => {
  await using bench = await debugBench("openocd", await schedulerFirmware("-Os", "-DBY_EXCEPTION"));
  const { ws } = bench;
  await runCases(bench, { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("u")] });
  const { json: seen } = await ws.hilt("diagnose", "--json");
  assert.match(seen.undated_panic, /^Panic in vanishes, main.c:\d+$/);
  assert.match(seen.note, /in this boot or an earlier one/);
  const ask = () => ws.hilt("send", "x", "--json");
  const { code, json } = await ask();
  assert.deepEqual([code, json.error_type], [3, "panic_uncertain"]);
  await ws.hilt("reset");
  assert.equal((await ask()).code, 0);
});

Deno.test("a task's stack is not taken for a record by a word in its name, or by its address", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  // Only the third boot writes the same bytes as the one before.
  assert.equal(colours(await runLetters(bench, "UUU")), "RR?");
  assert.equal(colours(await runLetters(bench, "FFF")), "RR?");
});

Deno.test("a task that no kernel lists does not pass in a handler that may return", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  assert.equal(colours(await runLetters(bench, "nGG")), "g??");
  const allowed = { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("e")] };
  assert.equal(colours(await runCases(bench, allowed, { steps: [...doing("G"), ...RESET] })), "g?");
});

Deno.test("a copy of a stack on the heap outlasts resets, though words point at it", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const reads = [...RESET, { action: "uart_write", text: "V" }, {
    ...BOOTED,
    text: "kept!",
    timeout_s: 5,
  }];
  const cases = [..."WX"].map((it) => ({
    allow: ["fault"],
    steps: [FLASH_APP, BOOTED, ...doing(it), ...reads, ...reads],
  }));
  assert.equal(colours(await runCases(bench, ...cases)), "gg");
});

Deno.test("only a flash erases a stack on the heap that no kernel lists", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  const saves = { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("W")] };
  const after = (...steps) => ({ steps: [...steps, ...doing("V")] });
  const report = await runCases(bench, saves, after(...RESET), after(FLASH_APP, BOOTED));
  assert.equal(colours(report), "g?g");
});

// The second builds an address from its halves, as Clang does.
for (const flag of ["-mthumb", "-mslow-flash-data"]) {
  Deno.test(`a record that firmware keeps for its next boot is left as it is (${flag})`, async () => {
    await using bench = await debugBench("qemu", await schedulerFirmware("-O2", flag));
    const report = await runCases(
      bench,
      { allow: ["fault"], steps: [FLASH_APP, BOOTED, ...doing("w")] },
      { steps: [{ action: "reset" }, { ...BOOTED, text: "kept" }] },
    );
    assert.deepEqual([colours(report), report.health], ["gg", CHECKED]);
  });
}
