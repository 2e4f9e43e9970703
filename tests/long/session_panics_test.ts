/** Firmware that has given up is red, wherever a breakpoint or an urgent interrupt takes its core. */
import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { readSources } from "../support/firmware.ts";
import { freertosWith } from "../support/freertos.ts";
import { machineBench, machineFirmware } from "../support/machines.ts";
import { INLINED, panicsFirmware, runLetters } from "../support/panics.ts";
import { assertScenes, choose, expect, session } from "../support/session_scenes.ts";

const sources = await readSources("tests/rigs/interrupted");
const interrupted = (...flags) => freertosWith(sources, "-Wl,--wrap=SysTick_Handler", ...flags);
const FAILED = /failed an assert.*Failed assert in fail.*task "app"/;
const FROZEN = /spins for ever with interrupts masked.*in freeze.*task "app"/;
const line = sources["main.c"].split("\n").findIndex((it) => it.includes("/* freeze */")) + 1;

for (const type of ["qemu", "openocd", "pyocd", "probe-rs"] as const) {
  Deno.test(`an urgent interrupt hides no task that has given up, on ${type}`, async () => {
    await using bench = await debugBench(type, await interrupted());
    await assertScenes(bench, [
      [session("a", "on_timer"), FAILED],
      [session("f", "on_timer"), FROZEN],
      [session("f", "on_tick"), FROZEN],
      [session("r", "on_timer")],
      [choose("F"), FROZEN],
      [choose("R")],
      [choose("x"), /spins for ever with interrupts masked.*in shut_out/],
      [session("e", "on_timer")],
    ]);
  });
}

for (const [type, level] of [["qemu", "-O0"], ["qemu", "-Os"], ["openocd", "-O2"]] as const) {
  Deno.test(`an assert that blinks is no critical section, on ${type} at ${level}`, async () => {
    await using bench = await debugBench(
      type,
      await interrupted(level, "-DASSERT_BLINKS"),
    );
    await assertScenes(bench, [
      [session("a", "blink"), FAILED],
      [session("a", "on_timer"), FAILED],
      [choose("A"), FAILED],
      [session("e", "blink")],
      [session("g", "blink")],
      [session("g", "vApplicationIdleHook")],
    ]);
  });
}

Deno.test("a mask that a handler has set is not taken for the task's", async () => {
  await using bench = await debugBench("qemu", await interrupted("-DOWN_MASK=0x10"));
  await assertScenes(bench, [[session("a", "on_timer"), FAILED], [session("R", "on_timer")], [
    session("S", "on_timer"),
  ]]);
  await bench.ws.copy(await interrupted("-DOWN_MASK=0x50"), APP);
  const boot = [{ action: "uart_open" }, FLASH_APP, expect("boot")];
  const { report } = await bench.run(...boot, ...session("r", "on_timer"));
  assert.deepEqual([report.verdict, report.health[0].status], ["passed", "partly_checked"]);
});

Deno.test("a breakpoint in an empty loop asks for that loop", async () => {
  await using bench = await debugBench("qemu", await interrupted("-O0"));
  await assertScenes(bench, [[session("f", { file: "main.c", line })], [
    session("f", "on_timer"),
    FROZEN,
  ]]);
});

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`a handler that another preempts, or that is inlined, is red on ${type}`, async () => {
    await using bench = await debugBench(type, await panicsFirmware(...INLINED));
    const stuck = /loops for ever in .* handler.*PendSV/;
    await assertScenes(bench, [
      [session("e", "spin"), /panicked.*error handler/],
      [session("t", "on_tick")],
      ...Array(5).fill([choose("h"), stuck]),
    ]);
    // So busy a handler may pass for one that keeps the core, but not for an endless one.
    assert.equal((await runLetters(bench, "ttt")).verdict, "passed");
  });
}

Deno.test("a debug session on RISC-V hides no panic", async () => {
  const panics = await readSources("tests/rigs/panics");
  const elf = await machineFirmware("virt", ["-DHANDLER=pushing", "-O2"], panics);
  await using bench = await machineBench("virt", elf);
  await assertScenes(bench, [[session("e", "spin"), /panicked/], [session("l", "spin")]]);
});
