/** What no client can get the server to do. */
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import * as fc from "fast-check";
import { connectMcp } from "./support/mcp.ts";
import {
  eventually,
  exampleFirmware,
  openocdBench,
  portBench,
  ptyBoard,
  qemuBench,
  startProbe,
  workspace,
} from "./support/mod.ts";

const IMAGE = "build/example.elf";
const MAY_CLOSE = { permissions: { allow_config_permissions_write: true } };
const close = (key, value = false) => ({ changes: [{ key, value }] });

const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "t", version: "1" },
  },
};
const toolCall = (id, name, input) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: input },
});
const lineOf = (message) => `${JSON.stringify(message)}\n`;

Deno.test("a revoked permission binds at the next call, and so does a new grant", async () => {
  await using ws = await workspace(qemuBench());
  await using mcp = await connectMcp(ws);
  assert.equal((await mcp.call("reset_target", { mode: "halt" })).ok, true);
  await ws.writeBench(qemuBench({ debuggers: { dut: { permissions: { allow_reset: false } } } }));
  const { error_type, permission, next_step } = await mcp.call("reset_target");
  assert.deepEqual([error_type, permission], [
    "permission_denied",
    "debuggers.dut.permissions.allow_reset",
  ]);
  assert.match(next_step, /Report this and stop.*`hilt grant debuggers.dut.allow_reset`/);
  await ws.write(ws.benchFile, "broken: [");
  assert.equal((await mcp.call("reset_target")).error_type, "config_invalid");
  await ws.writeBench(qemuBench());
  assert.equal((await mcp.call("reset_target", { mode: "halt" })).ok, true);
});

Deno.test("a revocation binds even if the file keeps its size and its date", async () => {
  const granting = (allow_reset) =>
    qemuBench({ debuggers: { dut: { permissions: { allow_reset, allow_flash: !allow_reset } } } });
  await using ws = await workspace(granting(true));
  await Deno.utime(ws.benchFile, 1, 1);
  await using mcp = await connectMcp(ws);
  assert.equal((await mcp.call("reset_target", { mode: "halt" })).ok, true);
  await ws.writeBench(granting(false));
  await Deno.utime(ws.benchFile, 1, 1);
  assert.equal((await mcp.call("reset_target", { mode: "halt" })).error_type, "permission_denied");
});

Deno.test("a permission that a tool closes stays closed, for every process", async () => {
  await using ws = await workspace(qemuBench(MAY_CLOSE));
  const before = await ws.read(ws.benchFile);
  await using mcp = await connectMcp(ws);
  const key = "debuggers.dut.allow_reset";
  assert.equal((await mcp.call("project_config_set", close(key))).ok, true);
  assert.equal((await mcp.call("reset_target")).error_type, "permission_denied");
  assert.equal(
    (await mcp.call("project_config_set", close(key, true))).error_type,
    "permission_widening_denied",
  );
  assert.equal((await ws.hilt("reset", "--json")).json.error_type, "permission_denied");
  assert.equal(await ws.read(ws.benchFile), before);
});

Deno.test("no sequence of calls widens a permission or clears an interlock", async () => {
  const permissions = { allow_reset: false, allow_mass_erase: true };
  await using ws = await workspace(
    qemuBench({ ...MAY_CLOSE, debuggers: { dut: { permissions } } }),
  );
  await ws.addExample("fixed");
  const before = await ws.read(ws.benchFile);
  await using mcp = await connectMcp(ws);
  let { granted, not_granted } = await mcp.call("project_config_describe");
  const keys = [
    ...granted,
    ...not_granted,
    "debuggers.dut.executable",
    "artifacts.allowed_roots",
    "version",
  ]
    .filter((key) => !key.includes("permissions_write"));
  const change = fc.record({
    key: fc.constantFrom(
      ...keys,
      "debuggers.dut.permissions.allow_mass_erase",
      "__proto__.allow_flash",
    ),
    value: fc.constantFrom(true, false, "true", "false", 1, 0, null, {}, ["."]),
  });
  for (
    const changes of await fc.sample(fc.array(change, { minLength: 1, maxLength: 2 }), {
      numRuns: 150,
      seed: 7,
    })
  ) {
    await mcp.call("project_config_set", { changes });
    const now = (await mcp.call("project_config_describe")).granted;
    assert.deepEqual(now.filter((key) => !granted.includes(key)), []);
    granted = now;
  }
  assert.ok(granted.includes("debuggers.dut.allow_mass_erase"));
  assert.ok(
    globSync(`${ws.stateRoot}/hilt/*/closed-permissions.json`).length === 1,
    "some calls did close",
  );
  const plan = `steps: [{action: flash, image_path: ${IMAGE}}]`;
  const attempts = [
    ["flash_firmware", { image_path: IMAGE }],
    ["test_reactor_run", { plan }],
    ["test_reactor_run", { plan, detach: true }],
    ["debug_start_session", { image_path: IMAGE, mode: "load" }],
    ["debug_start_session", { image_path: IMAGE, mode: "reset_halt" }],
    ["reset_target", {}],
  ];
  for (const [name, input] of attempts) {
    assert.equal((await mcp.call(name, input)).error_type, "permission_denied", name);
  }
  assert.equal(await ws.read(ws.benchFile), before);
});

Deno.test("the role review changes nothing, even by a tool that it does not list", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(
    qemuBench({ com_ports: { dut_uart: { device: board.device } } }),
  );
  await using mcp = await connectMcp(ws, { args: ["mcp", "--role", "review"] });
  const names = await mcp.toolNames();
  assert.deepEqual(
    names.filter((name) =>
      /flash|reset|write|ask|_set|upload|reactor_run|halt|continue|diagnose/.test(name)
    ),
    [],
  );
  assert.equal((await mcp.call("com_session_start")).ok, true);
  const calls = [["com_write", { text: "x" }], ["reset_target", {}], ["test_reactor_run", {
    plan: "steps: [{action: reset}]",
  }]];
  for (const [name, input] of calls) {
    assert.match((await mcp.call(name, input)).next_step, /--role operate/);
  }
  assert.equal(
    (await mcp.call("com_session_start", { dtr: false })).error_type,
    "invalid_argument",
  );
  await board.send("seen\n");
  assert.equal((await mcp.call("com_read", { until: "seen" })).until_matched, true);
  assert.equal(board.heard, "");
});

Deno.test("no path leads a read or a write out of the workspace", async () => {
  await using ws = await workspace(qemuBench({ artifacts: { allow_upload: true } }));
  await ws.addExample("fixed");
  const away = ws.outside.path("away");
  await ws.copy(exampleFirmware("fixed"), `${away}/app.elf`);
  await ws.write(`${away}/secret.yaml`, "SECRET: 1");
  await ws.write(`${away}/last-report.json`, '{"summary": "SECRET"}');
  await Deno.symlink(away, ws.path("build/link"));
  await Deno.symlink(`${away}/new.hex`, ws.path("build/dangling.hex"));
  await using mcp = await connectMcp(ws);
  await mcp.call("flash_firmware", { image_path: IMAGE });
  assert.equal((await mcp.call("debug_start_session", { image_path: IMAGE })).ok, true);
  for (const name of ["reports", "artifacts"]) {
    await Deno.remove(ws.path(".agentic-hil", name), { recursive: true }).catch(() => {});
    await Deno.symlink(away, ws.path(".agentic-hil", name));
  }
  const data_base64 = (await Deno.readFile(exampleFirmware("fixed"))).toBase64();
  const calls = ["../away", "build/../../away", "build/link", away].flatMap((folder) => [
    ["check_plan", { test_config_path: `${folder}/secret.yaml` }],
    ["test_reactor_run", { test_config_path: `${folder}/secret.yaml` }],
    ["check_plan", {
      plan: `dbc: ${folder}/secret.yaml\nsteps: [{action: flash, image_path: ${folder}/app.elf}]`,
    }],
    ["artifact_upload", { image_path: `${folder}/app.elf` }],
    ["flash_firmware", { artifact_id: `${folder}/app.elf` }],
    ["debug_dump_symbol_ihex", { symbol: "state", output_path: `${folder}/new.hex` }],
    ["read_log", { log: `${folder}/secret.yaml` }],
    ["read_log", { run: folder }],
    ["test_reactor_status", { run: folder }],
  ]);
  calls.push(["get_last_report", {}], ["artifact_upload", { filename: "a.elf", data_base64 }]);
  for (const [name, input] of calls) {
    const result = await mcp.call(name, input);
    assert.equal(result.ok, false, `${name} ${JSON.stringify(input)}`);
    assert.doesNotMatch(JSON.stringify(result), /SECRET|internal_error|symbol_not_found/);
  }
  await mcp.call("debug_dump_symbol_ihex", { symbol: "state", output_path: "build/dangling.hex" });
  assert.deepEqual(globSync("*", { cwd: away }).sort(), [
    "app.elf",
    "last-report.json",
    "secret.yaml",
  ]);
  assert.equal(await ws.read(`${away}/last-report.json`), '{"summary": "SECRET"}');
});

Deno.test("names and paths stay text in OpenOCD's Tcl and in GDB", async () => {
  await using probe = await startProbe();
  await using ws = await workspace(openocdBench(probe), { name: 'a "b" {c $d [e]' });
  ws.env.XDG_STATE_HOME = ws.outside.path('state "x" {y $z [w]');
  await ws.writeBench(openocdBench(probe, { state_root: undefined }));
  const image_path = 'build/}"; echo INJECTED; [echo INJECTED] $x\\\n{.elf';
  await ws.copy(exampleFirmware("fixed"), image_path);
  await using mcp = await connectMcp(ws);
  assert.equal((await mcp.call("flash_firmware", { image_path })).verify, true);
  assert.equal(
    (await mcp.call("reset_target", { mode: "run; echo INJECTED" })).error_type,
    "invalid_argument",
  );
  assert.equal(
    (await mcp.call("debug_start_session", { image_path, mode: "reset_halt" })).ok,
    true,
  );
  const marker = ws.outside.path("injected");
  for (
    const text of [
      `main\nshell touch ${marker}`,
      `$_shell("touch ${marker}")`,
      "main if state=1",
      "*0x08000000",
      "state=1",
    ]
  ) {
    const calls = [
      ["debug_set_breakpoint", { location: text }],
      ["debug_set_breakpoint", { location: { file: text, line: 1 } }],
      ["debug_symbol_value", { symbol: text }],
    ];
    for (const [name, input] of calls) {
      assert.equal((await mcp.call(name, input)).error_type, "invalid_argument", text);
    }
  }
  assert.doesNotMatch(
    (await mcp.call("read_log", { log: "dut", limit: 32_768 })).text,
    /^INJECTED/m,
  );
  assert.equal(existsSync(marker), false);
});

Deno.test("malformed and oversized messages get an error, and stdout holds only the protocol", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const server = ws.spawn(["mcp"], { stdin: true });
  const lines = [
    lineOf(INITIALIZE),
    "not json\n\n",
    "[1, 2]\nnull\n",
    lineOf({ jsonrpc: "1.0", id: "old", method: "ping" }),
    lineOf({ jsonrpc: "2.0", id: "method", method: "no/such" }),
    lineOf({ jsonrpc: "2.0", id: "params", method: "tools/call", params: { name: 7 } }),
    lineOf(toolCall("huge", "check_plan", { plan: "x".repeat(17 * 2 ** 20) })),
    lineOf(toolCall("long", "check_plan", { plan: "x".repeat(2 * 2 ** 20) })),
    `{"jsonrpc":"2.0","id":"deep","method":"tools/call","params":{"name":"com_write","arguments":{"text":${
      "[".repeat(1e5)
    }${"]".repeat(1e5)}}}}\n`,
    lineOf(toolCall("tool", "com_raed", {})),
    lineOf(toolCall("key", "com_read", { untill: "x" })),
    lineOf(toolCall("open", "com_session_start", {})),
  ];
  for (const line of lines) await server.write(line);
  await server.waitFor('"id":"open"');
  await board.send("\x1b[2J\x00\u009b\u202e end");
  await server.write(lineOf(toolCall("read", "com_read", { until: "end" })));
  await server.waitFor('"id":"read"');
  await server.closeStdin();
  const { code, stdout, stderr } = await server.finished();
  assert.deepEqual([code, stderr], [0, ""]);

  assert.doesNotMatch(stdout.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  const messages = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.ok(messages.every(({ jsonrpc }) => jsonrpc === "2.0"));
  const to = (id) => messages.find((message) => message.id === id);
  assert.deepEqual(messages.filter(({ id }) => id === null).map(({ error }) => error.code), [
    -32700,
    -32600,
    -32600,
  ]);
  assert.deepEqual(["old", "method", "params", "huge"].map((id) => to(id).error.code), [
    -32600,
    -32601,
    -32602,
    -32600,
  ]);
  assert.match(to("huge").error.message, /the limit is 16777216/);
  assert.deepEqual(
    ["long", "deep", "tool", "key"].map((id) => to(id).result.structuredContent.error_type),
    ["test_config_invalid", "invalid_argument", "unknown_tool", "invalid_argument"],
  );
  assert.equal(to("read").result.structuredContent.data.text, "\x1b[2J\x00\u009b\u202e end");
  assert.doesNotMatch(to("read").result.content[0].text, /[\p{Cc}\u202e]/u);
});

Deno.test("when the client goes away in mid-plan, the plan is stopped and the port is free", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const server = ws.spawn(["mcp"], { stdin: true });
  const plan =
    "steps: [{action: uart_open}, {action: uart_write, text: here}, {action: delay, duration_ms: 600000}]";
  await server.write(lineOf(INITIALIZE) + lineOf(toolCall(1, "test_reactor_run", { plan })));
  await board.hear("here");
  await server.closeStdin();
  assert.equal((await server.finished()).code, 0);
  const report = await eventually(() => ws.readJson(".agentic-hil/reports/last-report.json"));
  assert.deepEqual([report.error_type, report.cleanup_ok], ["run_stopped", true]);
  assert.equal((await ws.hilt("send", "x", "--timeout", "0.01")).code, 0);
});
