/** hilt itself on real drivers. A1 leads to the example firmware, and E1 echoes. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { eventually, PATIENCE_MS, workspace } from "../support/mod.ts";
import { EVERY_BYTE } from "../support/open_port.ts";
import { eventsOf } from "../support/reports.ts";
import { acmBoard, plug, replug } from "./usb.ts";

const READY = '{"state":"READY","diagnostic":"NONE"}';
const timeout_s = 100;

const port = (device, serial_number, more = {}) => ({
  device,
  serial_number,
  vid: "0403",
  pid: "6001",
  permissions: { allow_write: true },
  ...more,
});

const bench = (more = {}) => ({
  version: 3,
  com_ports: { board: port("/dev/ttyUSB0", "A1"), echo: port("/dev/ttyUSB1", "E1") },
  ...more,
});

const on = (device, ...steps) => steps.map((step) => ({ device, ...step }));
const open = { action: "uart_open" };
const status = { action: "uart_ask", text: "STATUS\n", comparator: { equals: READY }, timeout_s };
const hex = Buffer.from(EVERY_BYTE).toString("hex");
const bothPorts = [
  ...on("board", open, status),
  ...on("echo", open, { action: "uart_write", hex }, {
    action: "uart_read",
    comparator: { hex },
    timeout_s,
  }),
];

async function pass(ws, steps) {
  const { code, output, json } = await ws.hilt(
    "run",
    await ws.writePlan("plan.yaml", steps),
    "--json",
  );
  assert.equal(code, 0, output);
  return json;
}

const opened = (report) =>
  report.steps.filter(({ action }) => action === "uart_open")
    .map((
      { result },
    ) => [result.path, result.identity.found_serial_number, result.identity.status]);
const stored = (report, name) => Deno.readFileSync(join(report.canonical_report_path, "..", name));

Deno.test("a plan talks to the example firmware, and all 256 byte values stay intact", async () => {
  await replug("A1", "E1");
  await using ws = await workspace(bench());
  const report = await pass(ws, bothPorts);
  assert.deepEqual(opened(report), [["/dev/ttyUSB0", "A1", "confirmed"], [
    "/dev/ttyUSB1",
    "E1",
    "confirmed",
  ]]);
  assert.deepEqual(stored(report, "echo.uart.log"), EVERY_BYTE);
});

Deno.test("the same plan passes when the two adapters have swapped names", async () => {
  await replug("E1", "A1");
  await using ws = await workspace(bench());
  assert.deepEqual(opened(await pass(ws, bothPorts)), [
    ["/dev/ttyUSB1", "A1", "confirmed"],
    ["/dev/ttyUSB0", "E1", "confirmed"],
  ]);
});

Deno.test("an unplug mid-plan ends it at once, as the bench's fault", async () => {
  await using ws = await workspace(bench());
  const wait = { action: "uart_expect", text: "never", timeout_s: 86_400 };
  const plan = await ws.writePlan("plan.yaml", on("board", open, status, wait));
  const running = ws.hilt("run", plan, "--json");
  await eventually(async () => {
    await sleep(1000); // The guest has one slow core, which hilt needs.
    return eventsOf(ws).some(({ action }) => action === "uart_expect");
  }, { timeoutMs: PATIENCE_MS });
  await plug("out", "A1");
  const { code, json } = await running;
  await plug("in", "A1");
  assert.deepEqual([code, json.error_type, json.failed_step], [3, "serial_read_failed", 3]);
});

Deno.test("a port that a power cycle replugs under another name is followed mid-plan", async () => {
  await replug("A1", "E1");
  const hub = {
    off_command: ["/bin/sh", "-c", "usb-plug out A1; usb-plug out E1"],
    on_command: ["/bin/sh", "-c", "usb-plug in E1; usb-plug in A1"],
    timeout_s,
    permissions: { allow_power: true },
  };
  await using ws = await workspace(bench({ power_switches: { hub } }));
  const report = await pass(ws, [
    ...on("board", open, status),
    { device: "hub", action: "power", state: "cycle" },
    ...on("board", status),
  ]);
  assert.match(
    String(Buffer.from(stored(report, "events.jsonl"))),
    /Gap: .* came back as \/dev\/ttyUSB1/,
  );
});

Deno.test("hilt init finds an adapter by its USB identity, which outlasts its name", async () => {
  await plug("out", "E1");
  await replug("A1");
  await using ws = await workspace();
  const { code, output, json } = await ws.hilt("init", "--json");
  assert.equal(code, 0, output);
  const { dut_uart, ...others } = parse(await ws.read(json.path)).com_ports;
  const { device, serial_number, vid, pid } = dut_uart;
  assert.deepEqual([device, serial_number, vid, pid, others], [
    "/dev/ttyUSB0",
    "A1",
    0x0403,
    0x6001,
    {},
  ]);

  await replug("E1", "A1");
  const report = await pass(ws, on("dut_uart", open, status));
  assert.deepEqual(opened(report), [["/dev/ttyUSB1", "A1", "confirmed"]]);
});

Deno.test("an OpenOCD bench lists the probes that its interface script drives", async () => {
  await using _debugProbe = await acmBoard("000c");
  const listed = async (script) => {
    const dut = { type: "openocd", interface_cfg: `interface/${script}.cfg` };
    await using ws = await workspace({ version: 3, debuggers: { dut } });
    const { json } = await ws.hilt("debugger-probes", "--json");
    return json.probes ?? json.error_type;
  };
  assert.deepEqual(await listed("cmsis-dap"), [{ probe_id: "B1" }]);
  assert.deepEqual(await listed("stlink"), []);
});
