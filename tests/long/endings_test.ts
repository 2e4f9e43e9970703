/** Firmware that answers rightly and then dies is red, however it was asked. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { readSources } from "../support/firmware.ts";
import { pause, send } from "../support/health.ts";
import { machineBench, machineFirmware } from "../support/machines.ts";
import { connectMcp } from "../support/mcp.ts";
import { eventually, tempFolder } from "../support/mod.ts";
import { endAfterMain, endingsFirmware, heldLogFirmware } from "../support/panics.ts";

const FAULT = /is in its HardFault handler/;
const FROZEN = /spins for ever with interrupts masked/;
const HELD = /keeps other code from running/;

const stepsOf = (letter) => [
  { action: "uart_open" },
  FLASH_APP,
  { action: "uart_expect", text: "boot", timeout_s: 30 },
  { action: "uart_ask", text: `${letter}\n`, comparator: { equals: "OK" } },
];

async function runPlan({ ws }, plan) {
  return (await ws.hilt("run", await ws.writePlan("plan.yaml", plan), "--json")).json;
}

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`hilt send fails on ${type} if the firmware dies after its answer`, async () => {
    await using bench = await debugBench(type, await endingsFirmware());
    const { ws } = bench;
    await ws.hilt("flash", "build/app.elf");
    const endings = [
      ["a"],
      ["r", /restarted by itself/],
      ["f", FAULT],
      ["e", /panicked/],
      ["s", FROZEN],
      ["b", /breakpoint instruction|HardFault/],
    ];
    for (const [letter, words] of endings) {
      await ws.hilt("reset", "--until", "boot");
      const { code, json, output } = await ws.hilt("send", letter, "--expect", "OK", "--json");
      assert.deepEqual([code, json.verdict], words ? [1, "failed"] : [0, "passed"], output);
      if (words) assert.match(json.summary, words);
    }
    await ws.hilt("reset", "--until", "boot");
    // The restart of one command is not held against the next.
    for (
      const words of [["r"], ["r", "--expect", "boot", "--allow", "reset"], ["a", "--expect", "OK"]]
    ) {
      const { code, output } = await ws.hilt("send", ...words);
      assert.equal(code, 0, output);
    }
    const { code, output } = await ws.hilt("send", "f");
    assert.deepEqual(
      [code, /No answer/.test(output), FAULT.test(output)],
      [1, false, true],
      output,
    );
  });
}

Deno.test("so do `com_ask` and a monitor that waits for a text", async () => {
  await using bench = await debugBench("qemu", await endingsFirmware());
  const { ws } = bench;
  await ws.hilt("flash", "build/app.elf", "--reset");
  for (const [letter, status] of [["a", 0], ["f", 1]]) {
    const monitor = ws.spawn(["monitor", "--until", "OK", "--for", "20"], { stdin: `${letter}\n` });
    const { code, output } = await monitor.finished();
    assert.deepEqual([code, FAULT.test(output)], [status, status === 1], output);
  }
  await using mcp = await connectMcp(ws);
  assert.equal((await mcp.call("com_ask", { text: "a", equals: "OK" })).ok, true);
  const restarts = [];
  for (const keys of [{ equals: "OK" }, { equals: "OK", allow: ["reset"] }, {}]) {
    restarts.push((await mcp.call("com_ask", { text: "r", ...keys })).error_type);
  }
  assert.deepEqual(restarts, ["unexpected_reset", undefined, undefined]);
  const { ok, summary } = await mcp.call("com_ask", { text: "f", equals: "OK" });
  assert.deepEqual([ok, FAULT.test(summary)], [false, true], summary);
});

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`bare firmware that keeps its interrupts waiting is red on ${type}`, async () => {
    await using bench = await debugBench(type, await endingsFirmware());
    const endings = {
      s: FROZEN,
      p: FROZEN,
      w: HELD,
      z: HELD,
      i: HELD,
      u: FAULT,
      v: /panicked/,
      t: null,
      d: null,
    };
    const cases = Object.keys(endings).map((name) => ({ name, steps: stepsOf(name).slice(1) }));
    const { test_cases, health } = await runPlan(bench, {
      setup: [{ action: "uart_open" }],
      cases,
    });
    for (const { name, verdict, summary } of test_cases) {
      assert.equal(verdict, endings[name] ? "failed" : "passed", `${name}: ${summary}`);
      if (endings[name]) assert.match(summary, endings[name]);
    }
    assert.deepEqual([test_cases.length, health[0].status], [9, "checked"]);
  });
}

Deno.test("`allow: [spin]` excuses a spin, and no fault", async () => {
  await using bench = await debugBench("qemu", await endingsFirmware());
  const verdicts = [];
  for (const letter of "swf") {
    verdicts.push((await runPlan(bench, { allow: ["spin"], steps: stepsOf(letter) })).verdict);
  }
  assert.deepEqual(verdicts, ["passed", "passed", "failed"]);
  assert.match((await runPlan(bench, stepsOf("s"))).next_step, /allow: \[spin\].*--allow spin/);
  const codeOf = async (letter, what) =>
    (await bench.ws.hilt("send", letter, "--expect", "OK", "--allow", what)).code;
  const codes = [await codeOf("w", "spin"), await codeOf("f", "spin"), await codeOf("f", "fault")];
  assert.deepEqual([...codes, await codeOf("a", "all")], [0, 1, 0, 2]);
});

Deno.test("a reset does not wait for the end of masked work, which it may be meant to cut", async () => {
  await using bench = await debugBench("qemu", await endingsFirmware());
  const steps = [...stepsOf("a"), send("w"), pause(50), { action: "reset" }];
  assert.match(
    (await runPlan(bench, steps)).summary,
    /keeps other code from running before step 7/,
  );
  assert.equal((await runPlan(bench, { allow: ["spin"], steps })).verdict, "passed");
});

Deno.test("a masked loop is red though no diagnosis is allowed", async () => {
  const changes = { debug: { diagnose: false } };
  await using bench = await debugBench("qemu", await endingsFirmware(), changes);
  assert.match((await runPlan(bench, stepsOf("s"))).summary, FROZEN);
  assert.match((await runPlan(bench, stepsOf("w"))).summary, HELD);
  assert.match((await runPlan(bench, { allow: ["spin"], steps: stepsOf("e") })).summary, FROZEN);
});

Deno.test("hilt send says when it could not look at the board, and fails if it is stopped meanwhile", async () => {
  await using bench = await debugBench("openocd", await endingsFirmware());
  await bench.ws.hilt("flash", "build/app.elf", "--until", "boot");
  await bench.rewrite({ debuggers: { dut: { executable: "/bin/false" } } });
  const { code, output } = await bench.ws.hilt("send", "a", "--expect", "OK");
  assert.deepEqual([code, /health of "dut" was not checked/.test(output)], [0, true], output);

  await using folder = await tempFolder();
  const executable = folder.path("openocd");
  await Deno.writeTextFile(executable, '#!/bin/sh\n: > "$0.ran"\nexec sleep 30\n', { mode: 0o755 });
  await bench.rewrite({ debuggers: { dut: { executable } } });
  const stopped = bench.ws.spawn(["send", "a", "--expect", "OK"]);
  await eventually(() => existsSync(`${executable}.ran`));
  stopped.kill("SIGINT");
  assert.equal((await stopped.finished()).code, 3);
});

Deno.test("a RISC-V core starts masked, so only a loop that masks it again is red", async () => {
  const sources = await readSources("tests/rigs/endings");
  const elf = await machineFirmware("virt", ["-DHANDLER=pushing", "-O2"], sources);
  await using bench = await machineBench("virt", elf);
  assert.match((await runPlan(bench, stepsOf("s"))).summary, FROZEN);
  assert.equal((await runPlan(bench, stepsOf("d"))).verdict, "passed");
});

Deno.test("what Zephyr's log holds back at the end is waited for", async () => {
  await using bench = await debugBench("qemu", await heldLogFirmware());
  const run = (letter, keys = { fail_on: ["<err>"] }, ...more) => {
    const steps = stepsOf(letter).with(2, { action: "uart_expect", text: "ready", timeout_s: 30 });
    return runPlan(bench, { ...keys, steps: [...steps, ...more] });
  };
  assert.deepEqual((await run("a")).health, [{ device: "dut", status: "checked" }]);
  assert.match((await run("e")).summary, /<err>.*`fail_on` forbids/);
  assert.match((await run("m")).summary, /<err>.*`fail_on` forbids/);
  const debugs = [{ action: "debug_start", image_path: "build/app.elf", mode: "attach" }];
  for (const more of [[{ action: "uart_close" }], [{ action: "reset" }], debugs]) {
    assert.match((await run("e", undefined, ...more)).summary, /`fail_on` forbids/);
  }
  assert.match((await run("f", {})).summary, /fatal error.*Kernel oops/);
  assert.match((await run("h")).summary, /does not print 1 message that Zephyr's log holds/);
  const unguarded = await run("h", {});
  assert.deepEqual([unguarded.verdict, unguarded.health[0].status], ["passed", "partly_checked"]);

  const send = (...words) => bench.ws.hilt("send", ...words, "--expect", "OK");
  const [sound, fatal] = [await send("a"), await send("f")];
  assert.deepEqual([sound.code, fatal.code], [0, 1], sound.output + fatal.output);
  assert.match(fatal.output, /fatal error.*Kernel oops/);
  assert.equal((await send("f", "--allow", "fault")).code, 0);
});

Deno.test("the loop in which Zephyr means to end is no spin", async () => {
  const name = "z_arm_switch_to_main_no_multithreading";
  await using bench = await debugBench("qemu", await endAfterMain(name));
  const steps = [FLASH_APP, pause(200)];
  const { ok, health } = await runPlan(bench, steps);
  assert.deepEqual([ok, health[0].status], [true, "checked"]);
  await bench.ws.copy(await endAfterMain("give_up"), "build/app.elf");
  assert.match((await runPlan(bench, steps)).summary, FROZEN);
});
