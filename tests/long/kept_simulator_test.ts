/** All that a simulator can do also works while another process keeps it. */
import assert from "node:assert/strict";
import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { dimmerWorkspace } from "../support/dimmer.ts";
import { keptSimulator } from "../support/kept.ts";
import { I2C_SENSOR, labwiredBench, proximityImage } from "../support/labwired.ts";
import { machineFirmware } from "../support/machines.ts";
import { connectMcp } from "../support/mcp.ts";
import { eventually, qemuBench, repoPath, rigFirmware, workspace } from "../support/mod.ts";
import { bareFirmware, semihostBenches } from "../support/semihosting.ts";

const hasEvent = (ws, pattern) =>
  globSync(`${ws.stateRoot}/**/events.jsonl`).some((it) => pattern.test(readFileSync(it, "utf8")));

const json = async (ws, ...args) => JSON.parse((await ws.hilt(...args, "--json")).stdout);
const status = async (ws) => (await json(ws, "sim", "status")).simulators[0];

async function passes(ws, ...args) {
  const result = await ws.hilt(...args);
  assert.equal(result.code, 0, result.output);
  return result;
}

Deno.test("a server that began with its own simulator joins the kept one", async () => {
  await using ws = await dimmerWorkspace(qemuBench());
  await passes(ws, "flash", "build/dimmer.elf");
  await using mcp = await connectMcp(ws);
  const count = async () => (await mcp.call("com_ask", { text: "count" })).answer;
  assert.equal(await count(), "count=1");
  await passes(ws, "sim", "start");
  assert.equal(await count(), "count=1");
  await passes(ws, "send", "count", "--expect", "count=2");
  assert.equal(await count(), "count=3");
  await passes(ws, "sim", "stop");
  assert.equal(await count(), "count=1");
});

Deno.test("a crash stays for diagnose, and a debug session that is killed leaves a usable board", async () => {
  await using ws = await workspace(qemuBench());
  await ws.copy(await rigFirmware(), "build/app.elf");
  await passes(ws, "sim", "start");
  await passes(ws, "flash", "build/app.elf", "--reset");
  assert.match((await ws.hilt("send", "fault")).stdout, /^✗ No answer came.*HardFault/);
  assert.match((await ws.hilt("diagnose")).stdout, /undefined instruction in handle_command/);

  const debugs = [
    { action: "debug_start", image_path: "build/app.elf", mode: "load" },
    { action: "run_until_breakpoint", location: "main" },
  ];
  const waits = { action: "delay", device: "dut", duration_ms: 60_000 };
  const killed = ws.spawn(["run", await ws.writePlan("a.yaml", [...debugs, waits])]);
  await eventually(() => hasEvent(ws, /"step_started".*"delay"/));
  killed.kill("SIGKILL");
  await killed.finished();
  await passes(ws, "run", await ws.writePlan("b.yaml", debugs), "--wait", "10");
  await passes(ws, "reset");
  await passes(ws, "send", "ping", "--expect", "pong");

  await ws.writeBench(qemuBench({ debuggers: { dut: { machine: "netduino2" } } }));
  assert.match((await ws.hilt("probe")).stdout, /started with other settings/);
  await passes(ws, "sim", "stop");
});

Deno.test("semihosting works on a kept simulator", async () => {
  await using ws = await workspace((await semihostBenches.QEMU()).bench);
  await ws.copy(await bareFirmware(), "build/bare.elf");
  await passes(ws, "sim", "start");
  const plan = await ws.writePlan("plan.yaml", [
    { action: "flash", image_path: "build/bare.elf", reset_after_flash: false },
    { action: "uart_open" },
    { action: "reset" },
    { action: "uart_expect", text: "boot: semihosting\n", timeout_s: 20 },
    { action: "uart_write", text: "exit 3\n" },
    { action: "semihost_exit", status: 3, timeout_s: 20 },
  ]);
  await passes(ws, "run", plan, "--repeat", "2");
  await passes(ws, "sim", "stop");
});

Deno.test("a kept LabWired counts the same cycles, and takes a sensor's samples", async () => {
  await using ws = await workspace(labwiredBench(I2C_SENSOR));
  await ws.addExample("fixed");
  await ws.copy(repoPath("examples/proximity/sweep.yaml"), "sweep.yaml");
  for (const build of ["naive", "hardened"]) {
    await ws.copy(proximityImage(build), `build/proximity-${build}.elf`);
  }
  const cycles = async (plan) =>
    (await passes(ws, "run", plan, "--json")).json.steps.map(({ result }) => result.cycles);
  const alone = await cycles("plans/diagnostic.yaml");
  assert.ok(alone.some((it) => it > 0));
  await passes(ws, "sim", "start");
  assert.deepEqual(await cycles("plans/diagnostic.yaml"), alone);
  await passes(ws, "send", "DIAG ON");
  await passes(ws, "send", "STATUS", "--expect", "DEGRADED");
  await passes(ws, "run", "sweep.yaml");
  await passes(ws, "sim", "stop");
});

Deno.test("what the board said long ago meets no --until, and a stranger cannot end it", async () => {
  await using ws = await dimmerWorkspace(qemuBench());
  await passes(ws, "flash", "build/dimmer.elf");
  await passes(ws, "sim", "start");
  const { port } = JSON.parse(readFileSync(globSync(`${ws.stateRoot}/**/keeper.json`)[0], "utf8"));
  for (const line of ['{"call":0,"id":0,"args":["guess"]}', "no JSON"]) {
    const socket = await Deno.connect({ hostname: "127.0.0.1", port });
    await socket.write(new TextEncoder().encode(`${line}\n`));
    assert.equal(await new Response(socket.readable).text(), "");
  }
  for (const _ of ["the first boot", "a later one"]) {
    await new Promise((resolve) => setTimeout(resolve, 5500));
    const { code, output } = await ws.hilt("monitor", "--until", "booted", "--for", "1");
    assert.equal(code, 1, output);
    await passes(ws, "reset");
  }
  assert.match((await passes(ws, "sim", "stop")).stdout, /Stopped/);
});

Deno.test("a kept QEMU gives the same coverage", async () => {
  await using ws = await dimmerWorkspace(qemuBench());
  await passes(ws, "run", "plans/dimmer/link.yaml", "--coverage", "alone.info");
  await using _ = await keptSimulator(ws);
  for (const _ of ["once", "again"]) {
    await passes(ws, "run", "plans/dimmer/link.yaml", "--coverage", "kept.info");
    assert.equal(await ws.read("kept.info"), await ws.read("alone.info"));
  }
});

Deno.test("a kept RISC-V explains its silence, and its live values end at a trap", async () => {
  await using ws = await workspace(qemuBench({ debuggers: { dut: { machine: "sifive_e" } } }));
  await ws.copy(await machineFirmware("sifive_e", ["-DHANDLER=fault_handler"]), "build/app.elf");
  await using _ = await keptSimulator(ws);
  await passes(ws, "flash", "build/app.elf", "--until", "boot");
  await passes(ws, "read", "sink", "--every", "10ms", "--count", "3");
  assert.match((await ws.hilt("send", "i", "--expect", "!")).stdout, /^✗ .*trap handler/);
  assert.match((await ws.hilt("send", "i")).stdout, /^✗ No answer came.*trap handler/);
  assert.match((await ws.hilt("diagnose")).stdout, /[Ii]llegal instruction in illegal/);
  const live = await ws.hilt("read", "sink", "--every", "10ms", "--count", "3");
  assert.deepEqual([live.code, live.stdout], [1, ""], live.output);
});

Deno.test("a kept simulator ends when it is idle, and a killed one leaves nothing", async () => {
  await using ws = await dimmerWorkspace(qemuBench());
  await ws.hilt("flash", "build/dimmer.elf");
  const [{ pid }] = (await json(ws, "sim", "start")).simulators;
  const qemuOf = () =>
    Number(
      readdirSync(`/proc/${pid}/task`)
        .map((task) => Deno.readTextFileSync(`/proc/${pid}/task/${task}/children`)).join(""),
    );
  const first = qemuOf();
  assert.ok(pid > 1 && first > 1);
  Deno.kill(first, "SIGKILL");
  await eventually(() => !existsSync(`/proc/${first}`));
  assert.match((await passes(ws, "send", "settings")).output, /fresh boot/);
  const second = qemuOf();
  assert.ok(second > 1);
  Deno.kill(pid, "SIGKILL");
  await eventually(() => !existsSync(`/proc/${second}/exe`));
  assert.equal((await status(ws)).running, false);

  const [again] = (await json(ws, "sim", "start", "--idle", "2")).simulators;
  await eventually(() => !existsSync(`/proc/${again.pid}/exe`));
  assert.equal((await status(ws)).running, false);
});
