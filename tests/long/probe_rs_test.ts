/** The real probe-rs on the virtual chip. With HILT_RECORD=1, this renews tests/data/probe_rs. */
import assert from "node:assert/strict";
import { ProbeRs } from "../../backends/probe_rs/link.ts";
import { Ear, failureOf, flashAndRun, processesIn, signal } from "../support/backend_rig.ts";
import { debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { testDebugSessions } from "../support/debug_sessions.ts";
import { testDiagnoses } from "../support/diagnoses.ts";
import { testFlashRules } from "../support/flash_rules.ts";
import { boot, healthRig, pause, ping, send } from "../support/health.ts";
import {
  boardBench,
  readSources,
  rigFirmware,
  startProbe,
  tempFolder,
  workspace,
} from "../support/mod.ts";
import { endingsFirmware } from "../support/panics.ts";
import { testContract } from "../support/probe_contract.ts";
import { PROBE_RS, probeRsEntry, probeRsRig } from "../support/probe_rs.ts";
import { playScene, SCENES, tapeOf } from "../support/probe_rs_scenes.ts";
import { bytes, testRtt } from "../support/rtt.ts";
import { bareFirmware } from "../support/semihosting.ts";
import { deepSleeper } from "../support/under_reset.ts";

testContract("probe-rs", (options) => probeRsRig({}, options));
testFlashRules("probe-rs", probeRsRig, ({ seen }) => {
  assert.match(
    seen.log,
    /halted\n> program 15 bytes at 0x08004000\n> monitor reset halt\n.*\n.*\n$/,
  );
});
testRtt("probe-rs", probeRsRig);
testDebugSessions("probe-rs");
testDiagnoses("probe-rs");

for (const name of Object.keys(SCENES)) {
  Deno.test(`probe-rs plays the scene ${name}, and its recording replays`, async () => {
    await using folder = await tempFolder();
    const tape = Deno.env.get("HILT_RECORD") ? tapeOf(name) : folder.path("tape");
    await playScene(name, tape, "record");
    await playScene(name, tape, "replay");
  });
}

Deno.test("the repair loop passes through probe-rs, which takes no settings but hilt's", async () => {
  await using probe = await startProbe();
  await using ws = await workspace(boardBench(probeRsEntry(probe), probe.uartUrl));
  // probe-rs would not start with any of these.
  for (const folder of [ws.root, ws.env.HOME]) await ws.write(`${folder}/.probe-rs.toml`, "[[[");
  ws.env.PROBE_RS_CONFIG_PRESET = "absent";
  const verdicts = [];
  for (const build of ["defective", "fixed"]) {
    await ws.addExample(build);
    for (const name of ["nominal", "diagnostic", "recovery"]) {
      const { json } = await ws.hilt("run", `plans/${name}.yaml`, "--json");
      verdicts.push(json.error_type ?? json.verdict);
    }
  }
  assert.deepEqual(verdicts, ["passed", "comparator_unmet", ...Array(4).fill("passed")]);
  assert.deepEqual(processesIn(ws.stateRoot), []);

  const { checks } = (await ws.hilt("doctor", "--json")).json;
  const { status, summary } = checks.find(({ name }) => name === "debugger dut");
  assert.equal(status, "ok", summary);
  assert.match(summary, /0\.32\.0.*the board answers/);
});

Deno.test("probe-rs sees a restart of a board that it found running", async () => {
  await using rig = await healthRig("probe-rs");
  const sound = await rig.run({ steps: [...boot, ping, pause(300), ping] });
  assert.deepEqual([sound.verdict, Object.values(sound.health)[0].status], ["passed", "checked"]);
  const steps = [
    { action: "uart_open" },
    { action: "read_symbol", symbol: "xTickCount" },
    ping,
    send("restart"),
    pause(600),
    ping,
  ];
  assert.match((await rig.run({ steps })).summary, /restarted by itself/);
});

Deno.test("RTT buffers whose offsets take two bytes carry every byte both ways", async () => {
  const sources = await readSources("tests/rigs/rtt");
  sources["main.c"] = sources["main.c"]
    .replace("UP_BYTES = 128, DOWN_BYTES = 16", "UP_BYTES = 1000, DOWN_BYTES = 600");
  await using rig = await probeRsRig({}, { port: "rtt://dut" });
  await flashAndRun(rig, await rigFirmware(sources));
  const ear = new Ear();
  const stream = await rig.board.openStream(rig.port, ear, signal);
  try {
    let wanted = "rtt boot v1\n";
    for (let round = 0; round < 20; round++) {
      const line = `${`${round} `.repeat(47)}\n`;
      await stream.write(bytes(line), signal);
      await ear.hear(wanted += `echo: ${line}`);
    }
    assert.deepEqual([ear.text, ear.gaps], [wanted, []]);
    assert.match(rig.seen.log, /> pause to write/);
  } finally {
    await stream.close();
  }
});

Deno.test("a halt away from the reset vector passes only if the chip did reset", async () => {
  await using rig = await probeRsRig({}, { firmware: await rigFirmware() });
  const { resetAndHalt } = ProbeRs.prototype;
  const pc = async () => (await rig.probe.core!.registers(signal)).pc;
  try {
    // As a chip that halts only once its boot ROM has run.
    ProbeRs.prototype.resetAndHalt = async function (signal) {
      await resetAndHalt.call(this, signal);
      await this.resume(signal, "step");
    };
    assert.equal((await rig.reset("halt")).core_state, "halted");
    const before = await pc();
    ProbeRs.prototype.resetAndHalt = ProbeRs.prototype.halt;
    assert.match((await failureOf(rig.reset("run"), "reset_failed")).message, /did not reset/);
    assert.equal(await pc(), before);
  } finally {
    ProbeRs.prototype.resetAndHalt = resetAndHalt;
  }
});

Deno.test("under_reset flashes a fresh chip, and what only looks does not reset it", async () => {
  await using rig = await probeRsRig({ connect_mode: "under_reset" });
  const ear = new Ear();
  const say = await rig.openUart(ear);
  await flashAndRun(rig, await rigFirmware());
  await ear.hear("boot");
  await say("count\n");
  await ear.hear("1\r\n");
  await rig.probe.close();
  assert.equal((await rig.probe.detect(signal)).core_state, "running");
  await say("count\n");
  await ear.hear("2\r\n");
  await rig.probe.close();
  assert.deepEqual(await rig.reset("run"), { core_state: "running" });
  await ear.hear("2\r\nboot: demo firmware v1\r\n");
});

Deno.test("firmware that waits at a semihosting call is reset, and is said to wait", async () => {
  await using bench = await debugBench("probe-rs", await bareFirmware());
  const { report, output } = await bench.run(FLASH_APP, pause(200));
  assert.equal(report.steps[0].result.ok, true, output);
  assert.match(report.summary, /semihosting/, output);
});

Deno.test("under_reset says what to do for a chip that probe-rs cannot win back", async () => {
  const options = { firmware: await deepSleeper(), sleeps: true };
  await using rig = await probeRsRig({ connect_mode: "under_reset" }, options);
  const { facts } = await failureOf(rig.reset("run"), "target_not_detected");
  assert.match(facts.next_step, /through `openocd` or `pyocd`/);
  assert.equal(facts.side_effect_status, "unknown");
});

Deno.test("the sectors of other chips are read from probe-rs", async () => {
  // probe-rs does not check the chip. The first of these has a description of 1.6 MB.
  const chips = {
    STM32L476RG: [[0x08080000, 0x800, 0xff], [0x08100000, 0x800, 0xff]],
    STM32L073RZ: [[0x08030000, 0x400, 0]],
  };
  await using rig = await probeRsRig();
  for (const [chip, regions] of Object.entries(chips)) {
    rig.device.config.chip = chip;
    const found = await rig.probe.flashRegions(signal);
    assert.deepEqual(
      found.map(({ end, sectorSize, erased }) => [end, sectorSize, erased]),
      regions,
    );
    await rig.probe.close();
  }
});

Deno.test("init writes a working bench for a probe that probe-rs lists", async () => {
  await using probe = await startProbe();
  await using ws = await workspace();
  // probe-rs lists only USB probes, so that one call is played here, in its format.
  const listing = `[0]: Black Magic Probe -- 1d50:6018:127.0.0.1:${probe.bmpPort} (Black Magic)`;
  const script = `#!/bin/sh\n[ "$1" = list ] && echo '${listing}' || exec '${PROBE_RS}' "$@"\n`;
  await ws.outside.write("bin/probe-rs", script, 0o755);
  ws.env.PATH = `${ws.outside.path("bin")}:/usr/bin:/bin`;
  assert.match((await ws.hilt("init")).output, /name the chip with --target/);
  assert.match((await ws.hilt("init", "--target", "NOPE")).output, /does not know this `chip`/);
  const { code, output } = await ws.hilt("init", "--target", "STM32F405RG");
  assert.equal(code, 0, output);
  const probed = await ws.hilt("probe", "--json");
  assert.equal(probed.json.ok, true, probed.output);
});

Deno.test("hilt send attaches probe-rs, which halts the core, only where the bench lets it", async () => {
  await using bench = await debugBench("probe-rs", await endingsFirmware());
  await bench.ws.hilt("flash", "build/app.elf", "--until", "boot");
  const send = () => bench.ws.hilt("send", "f", "--expect", "OK");
  assert.match((await send()).stdout, /^✗ .*HardFault/);
  await bench.ws.hilt("reset", "--until", "boot");
  await bench.rewrite({ debuggers: { dut: { permissions: { allow_debug_execution: false } } } });
  assert.match((await send()).output, /was not checked.*`allow_debug_execution`/);
});
