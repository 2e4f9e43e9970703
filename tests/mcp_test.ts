/** The server as an agent uses it, through the official client. */
import assert from "node:assert/strict";
import { connectMcp, NEWEST_REVISION } from "./support/mcp.ts";
import {
  buildFirmware,
  eventually,
  exampleFirmware,
  openocdBench,
  portBench,
  ptyBoard,
  qemuBench,
  readSources,
  rigFirmware,
  startProbe,
  workspace,
} from "./support/mod.ts";

const IMAGE = "build/example.elf";
const NAMES = ["nominal", "diagnostic", "recovery"];
const WAITING = "steps: [{action: uart_open}, {action: uart_write, text: here}, " +
  "{action: delay, duration_ms: 600000}, {action: uart_write, text: late}]";

const sizeOf = (value) =>
  new Blob([typeof value === "string" ? value : JSON.stringify(value)]).size;
const sizesOf = ({ content, structuredContent }) =>
  [content[0].text, structuredContent].map(sizeOf);

async function example(changes) {
  const ws = await workspace(qemuBench(changes));
  await ws.addExample("fixed");
  return ws;
}

for (const revision of [NEWEST_REVISION, "2025-06-18"]) {
  Deno.test(`an agent repairs the firmware through OpenOCD on revision ${revision}`, async () => {
    await using probe = await startProbe({ pty: true });
    await using ws = await workspace(openocdBench(probe));
    await ws.addExample("defective");
    const sources = await readSources("plans/firmware");
    await ws.copy(await buildFirmware(sources), IMAGE);
    await using mcp = await connectMcp(ws, { revision });
    assert.equal(mcp.client.getNegotiatedProtocolVersion(), revision);
    const runAll = () =>
      Promise.all(
        NAMES.map((name) =>
          mcp.callRaw("test_reactor_run", { test_config_path: `plans/${name}.yaml` })
        ),
      );

    const [green, red, third] = await runAll();
    assert.deepEqual([green, red, third].map(({ isError }) => isError), [false, true, false]);
    const { error_type, failed_step, steps, diagnosis, report_uri } = red.structuredContent;
    assert.deepEqual([error_type, failed_step, diagnosis.state], [
      "comparator_unmet",
      6,
      "sleeping",
    ]);
    assert.match(steps.at(-1).result.expected, /DEGRADED/);
    assert.match(steps.at(-1).result.received_tail.text, /"state":"READY"/);
    assert.match(
      red.content[0].text,
      /^{"ok":false,"verdict":"failed","error_type":"comparator_unmet"/,
    );
    assert.ok(Math.max(...sizesOf(green)) <= 800, `green: ${sizesOf(green)}`);
    assert.ok(Math.max(...sizesOf(red)) <= 1500, `red: ${sizesOf(red)}`);
    const full = JSON.parse((await mcp.client.readResource({ uri: report_uri })).contents[0].text);
    assert.equal(full.steps[4].result.data.text, "DIAG ON\n");

    sources["main.c"] = sources["main.c"].replace('"DIAG ENABLE"', '"DIAG ON"');
    await ws.copy(await buildFirmware(sources), IMAGE);
    assert.deepEqual((await runAll()).map(({ structuredContent }) => structuredContent.ok), [
      true,
      true,
      true,
    ]);
  });
}

Deno.test("the tools of a probe and a port take at most 10,000 bytes", async () => {
  for (const type of ["openocd", "pyocd"]) {
    await using ws = await workspace(qemuBench({
      debuggers: { dut: { type } },
      com_ports: { dut_uart: { device: "/dev/ttyACM0" } },
    }));
    await using mcp = await connectMcp(ws);
    const listing = await mcp.client.listTools();
    assert.ok(sizeOf(listing) <= 10_000, `${sizeOf(listing)} bytes`);
    const names = listing.tools.map(({ name }) => name);
    for (
      const name of [
        "flash_firmware",
        "com_ask",
        "debug_start_session",
        "diagnose_target",
      ]
    ) {
      assert.ok(names.includes(name), name);
    }
    assert.ok(
      listing.tools.every(({ inputSchema, description }) =>
        inputSchema.type === "object" && description
      ),
    );
  }
});

Deno.test("only tools with a device are listed, and `debugger` only with several probes", async () => {
  await using ws = await workspace(portBench("/dev/ttyACM0"));
  {
    await using mcp = await connectMcp(ws);
    assert.deepEqual(
      (await mcp.toolNames()).filter((name) => /flash|debug|can_|power|reset/.test(name)),
      [],
    );
  }
  await ws.writeBench(qemuBench({ debuggers: { second: { type: "qemu" } } }));
  await using mcp = await connectMcp(ws);
  const reset = (await mcp.client.listTools()).tools.find(({ name }) => name === "reset_target");
  assert.deepEqual(reset.inputSchema.properties.debugger.enum, ["dut", "second"]);
  assert.match((await mcp.call("reset_target")).summary, /Name the debugger/);
  const { permission } = await mcp.call("reset_target", { debugger: "second" });
  assert.equal(permission, "debuggers.second.permissions.allow_reset");
});

Deno.test("a stored run is no pass if a read of it missed its text", async () => {
  await using ws = await example();
  for (const until of ["boot", "nothing"]) {
    await using mcp = await connectMcp(ws);
    await mcp.call("com_session_start");
    await mcp.call("flash_firmware", { image_path: IMAGE, reset_after_flash: true });
    const poll = { until, wait_timeout_s: until === "boot" ? 60 : 0.2 };
    assert.equal((await mcp.call("com_read", poll)).ok, true);
  }
  assert.match((await ws.hilt("runs")).stdout, /RAN .* 1 unmet wait.*\n.* PASS /);
  assert.match((await ws.hilt("show")).stdout, /`until` of 1 read did not come.*\nRAN /);
  const { runs } = (await ws.hilt("runs", "--json")).json;
  assert.deepEqual(runs.map(({ unmet_waits }) => unmet_waits), [1, undefined]);
});

Deno.test("single calls flash, capture, talk and read the log, on a board that lives on", async () => {
  await using ws = await example();
  await using mcp = await connectMcp(ws, { args: ["mcp-stdio"] });
  const flashed = await mcp.call("flash_firmware", {
    image_path: IMAGE,
    reset_after_flash: true,
    capture: { port_id: "dut_uart", until: ["nothing", '"boot"'] },
  });
  assert.deepEqual([flashed.ok, flashed.verify, flashed.capture.until_matched], [true, true, true]);
  assert.equal(flashed.capture.data.text, '{"event":"boot"');
  assert.match((await mcp.call("get_last_report")).summary, /verdict is passed/);
  const capture = { until: "nothing", wait_timeout_s: 1 };
  const mute = await mcp.call("flash_firmware", { image_path: IMAGE, capture });
  assert.deepEqual(
    [mute.ok, mute.error_type, mute.side_effect_status, mute.capture.until_matched],
    [false, "uart_expect_timeout", "committed", false],
  );
  assert.match(mute.summary, /^Read \d+ bytes, without `nothing`. The flash itself was done.$/);
  assert.equal((await mcp.call("get_last_report")).verdict, "failed");
  assert.equal((await mcp.call("com_ask", { text: "DIAG ON", pattern: "DEGRADED" })).ok, true);

  const port_id = "dut_uart";
  assert.equal((await mcp.call("com_read", { port_id })).error_type, "session_not_active");
  assert.equal((await mcp.call("com_session_start", { port_id })).already_active, false);
  assert.equal((await mcp.call("com_write", { port_id, text: "STATUS\n" })).bytes_written, 7);
  assert.match((await mcp.call("com_read", { port_id, until: "}" })).data.text, /DEGRADED.*}$/);
  const plan = await mcp.call("test_reactor_run", { test_config_path: "plans/nominal.yaml" });
  assert.equal(plan.error_type, "session_already_active");
  assert.equal((await mcp.call("com_session_stop", { port_id })).was_active, true);

  const wrong = await mcp.call("com_ask", { text: "STATUS", equals: "fine" });
  assert.deepEqual([wrong.error_type, wrong.simulated], ["comparator_unmet", true]);
  assert.equal((await mcp.call("probe_target")).target_detected, true);
  assert.equal((await mcp.call("get_last_report")).report.tool, "probe_target");
  const { ok, error_type, source_tool } = await mcp.call("classify_last_error");
  assert.deepEqual([ok, error_type, source_tool], [true, "comparator_unmet", "com_ask"]);

  let text = "";
  for (let offset = 0; offset !== undefined;) {
    const page = await mcp.call("read_log", { log: port_id, offset, limit: 40 });
    [text, offset] = [text + page.text, page.next_offset];
  }
  assert.equal(text.match(/E_SELF_TEST"}\r\n/g).length, 3);
});

Deno.test("an upload is flashed by its id, unless it has changed since", async () => {
  await using ws = await example({ artifacts: { allow_upload: true } });
  await using mcp = await connectMcp(ws);
  const data_base64 = (await Deno.readFile(exampleFirmware("fixed"))).toBase64();
  const { artifact_id } = await mcp.call("artifact_upload", {
    filename: "../../app.ELF",
    data_base64,
  });
  assert.equal((await mcp.call("artifact_upload", { image_path: IMAGE })).artifact_id, artifact_id);
  const { artifact } = await mcp.call("flash_firmware", { artifact_id });
  assert.equal(`${artifact.sha256}.elf`, artifact_id);
  await ws.copy(exampleFirmware("defective"), artifact.path);
  assert.equal((await mcp.call("flash_firmware", { artifact_id })).error_type, "artifact_changed");
  const text = await mcp.call("artifact_upload", { filename: "a.elf", data_base64: btoa("hello") });
  assert.equal(text.error_type, "artifact_validation_failed");
});

Deno.test("an inline plan reports progress, and cancelling it stops the work", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  await using mcp = await connectMcp(ws);
  const cancel = new AbortController();
  const messages = [];
  const options = { signal: cancel.signal, onprogress: ({ message }) => messages.push(message) };
  const running = mcp.call("test_reactor_run", { plan: WAITING }, options);
  await eventually(() => messages.includes("Step 3 of 4: delay"));
  cancel.abort();
  await assert.rejects(running);
  // This call queues behind the plan, so it shows that the plan has let go.
  assert.equal((await mcp.call("com_session_start")).ok, true);
  const { runs } = await mcp.call("test_reactor_status");
  assert.deepEqual([runs[0].state, board.heard], ["stopped", "here"]);
});

Deno.test("a detached plan is asked after, awaited and stopped", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  await using mcp = await connectMcp(ws);
  const { run } = await mcp.call("test_reactor_run", { plan: WAITING, detach: true });
  try {
    assert.equal((await mcp.call("com_session_start")).error_type, "device_busy");
    await board.hear("here");
    assert.equal((await mcp.call("test_reactor_status", { run })).state, "running");

    const second = { plan: WAITING, detach: true };
    const queued = await mcp.call("test_reactor_run", { ...second, wait_s: 900 });
    assert.equal((await mcp.call("test_reactor_stop", { run: queued.run })).state, "stopped");
    const refused = await mcp.call("test_reactor_run", second);
    const status = await mcp.call("test_reactor_status", { run: refused.run, wait_s: 60 });
    assert.equal(status.run_ok, false);
  } finally {
    assert.equal((await mcp.call("test_reactor_stop", { run })).state, "stopped");
  }
  const plan = "steps: [{action: uart_open}, {action: uart_expect, text: x, timeout_s: 0.2}]";
  const red = await mcp.call("test_reactor_run", { plan, detach: true });
  const status = await mcp.call("test_reactor_status", { run: red.run, wait_s: 60 });
  assert.deepEqual([status.state, status.run_ok, status.failed_step], ["finished", false, 2]);
});

Deno.test("a detached suite is awaited in one call, and one that is stopped is no pass", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const ask = (text) => [{ action: "uart_open" }, { action: "uart_expect", text, timeout_s: 0.1 }];
  await ws.writePlan("red/a.yaml", ask("x"));
  await ws.writePlan("red/b.yaml", [{ action: "uart_open" }]);
  await ws.write("long.yaml", WAITING);
  await using mcp = await connectMcp(ws);
  const start = (test_config_path) =>
    mcp.call("test_reactor_run", { test_config_path, detach: true });

  const ended = await mcp.call("test_reactor_status", {
    run: (await start("red")).run,
    wait_s: 60,
  });
  assert.deepEqual([ended.state, ended.verdict, ended.run_ok], ["finished", "failed", false]);
  assert.deepEqual(ended.failures.map(({ plan }) => plan), ["red/a.yaml"]);
  assert.deepEqual(ended.warnings, ["These ran, but are no pass: b."]);
  assert.equal((await mcp.call("get_last_report")).verdict, "failed");

  assert.equal((await start(["long.yaml", "gone.yaml"])).verdict, "refused");
  assert.match((await start(["red", ".."])).summary, /leads outside the workspace/);
  const { run } = await start(["red/b.yaml", "long.yaml", "red/a.yaml"]);
  try {
    await board.hear("here");
    const status = await mcp.call("test_reactor_status", { run, wait_s: 0.05 });
    assert.deepEqual([status.summary, status.run_ok], ["Running; 1 of 3 plans done.", null]);
  } finally {
    const { state, run_ok, summary } = await mcp.call("test_reactor_stop", { run });
    assert.deepEqual([state, run_ok], ["stopped", false]);
    assert.match(summary, /1 stopped, 1 not run/);
  }
});

Deno.test("a read is lean in both forms, unless it is `full` or asked of mcp-stdio", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  for (
    const [command, full, hex] of [["mcp"], ["mcp", true, "6869"], ["mcp-stdio", false, "6869"]]
  ) {
    await using mcp = await connectMcp(ws, { args: [command] });
    await mcp.call("com_session_start");
    await board.send("hi");
    const { data, audit_ok } = await mcp.call("com_read", { until: "hi", full });
    assert.deepEqual([data.text, data.hex, audit_ok], ["hi", hex, hex && true]);
  }
});

Deno.test("a device is held only during a call, a session or a bench run", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(
    portBench(board.device, { com_ports: { aux: { device: "/dev/null" } } }),
  );
  const isFree = async () =>
    (await ws.hilt("send", "x", "--device", "dut_uart", "--timeout", "0.01")).code === 0;
  const port_id = "dut_uart";
  {
    await using mcp = await connectMcp(ws);
    await mcp.call("com_ask", { port_id, text: "x", timeout_s: 0.01 });
    assert.equal(await isFree(), true);
    const devices = [{ kind: "uart", id: port_id }];
    assert.equal((await mcp.call("bench_run_start", { devices, label: "mine" })).ok, true);
    assert.equal(await isFree(), false);
    assert.equal((await mcp.call("bench_run_start", { devices })).error_type, "run_already_active");
    assert.equal(
      (await mcp.call("com_session_start", { port_id: "aux" })).error_type,
      "undeclared_device",
    );
    await mcp.call("com_session_start", { port_id });
    await mcp.call("bench_run_stop");
    assert.deepEqual([(await mcp.call("bench_run_status")).active, await isFree()], [false, false]);
  }
  assert.equal(await isFree(), true);
});

Deno.test("without a bench file the server starts, checks plans and says what to run", async () => {
  await using ws = await workspace();
  await using mcp = await connectMcp(ws);
  assert.match(mcp.client.getInstructions(), /hilt init.*permission_denied/);
  assert.deepEqual(await mcp.toolNames(), ["check_plan", "project_config_describe"]);
  for (const name of ["project_config_describe", "probe_target"]) {
    assert.match((await mcp.call(name)).next_step, /hilt init/);
  }
  const { findings } = await mcp.call("check_plan", { plan: "steps: [{action: rest}]" });
  assert.deepEqual(findings, ['(inline):1:18: Unknown action "rest". Did you mean "reset"?']);
});

Deno.test("the references are resources", async () => {
  await using ws = await workspace();
  await using mcp = await connectMcp(ws);
  const texts = {};
  for (const { name, uri } of (await mcp.client.listResources()).resources) {
    texts[name] = (await mcp.client.readResource({ uri })).contents[0].text;
  }
  assert.match(texts.plan, /## `uart_absent`.*`pattern\*`/s);
  assert.match(texts.errors, /`device_busy` \(bench\)/);
  assert.ok(JSON.parse(texts["plan-schema"]).$defs.step.oneOf.length > 10);
  await assert.rejects(
    mcp.client.readResource({ uri: "hilt://runs/../../audit.jsonl" }),
    /not found/i,
  );
});

Deno.test("a server's simulator runs what another process has flashed since", async () => {
  await using ws = await workspace(qemuBench());
  await ws.copy(await rigFirmware(), "build/1.elf");
  await ws.copy(await rigFirmware({}, ['-DVERSION="2"']), "build/2.elf");
  await using mcp = await connectMcp(ws);
  async function assertBoots(version) {
    const test_config_path = await ws.writePlan("boot.yaml", [
      { action: "uart_open" },
      { action: "reset" },
      { action: "uart_expect", text: `firmware v${version}`, timeout_s: 10 },
    ]);
    const { verdict, summary } = await mcp.call("test_reactor_run", { test_config_path });
    assert.equal(verdict, "passed", summary);
  }
  assert.equal((await mcp.call("flash_firmware", { image_path: "build/1.elf" })).ok, true);
  await assertBoots(1);
  assert.equal((await ws.hilt("flash", "build/2.elf")).code, 0);
  await assertBoots(2);
});
