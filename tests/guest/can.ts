/** Runs in the guest, against can-utils. can0 and can1 are emulated SJA1000s on one bus. */
import assert from "node:assert/strict";
import { busBench, can } from "../support/can.ts";
import { eventually, type Process, sh, spawn, workspace } from "../support/mod.ts";
import { reportOf } from "../support/reports.ts";

const shell = (script: string): Promise<string> => sh("sh", ["-ec", script]);
const socketBench = (channel: string, entry = {}) =>
  busBench({ adapter: "socketcan", channel, ...entry });
const framesOf = ({ stdout }: Process): string[] =>
  // Newer kernels also set the FDF flag (4), which candump prints.
  stdout.trim().split("\n").map((line) =>
    line.split(" ")[2]?.replace("##5", "##1").replace("##4", "##0")
  );

function configure(name: string, listenOnly: "on" | "off"): Promise<string> {
  return shell(
    `ip link set ${name} down; ip link set ${name} up type can bitrate 500000 listen-only ${listenOnly}`,
  );
}

/** Nothing says when it is listening, but the kernel does. */
function listening(name: string): Promise<unknown> {
  const entry = new RegExp(`${name} +000 `);
  return eventually(() => entry.test(Deno.readTextFileSync("/proc/net/can/rcvlist_all")));
}

async function candump(name: string): Promise<Process> {
  const dump = spawn("candump", ["-L", name]);
  await listening(name);
  return dump;
}

Deno.test("a plan exchanges every kind of frame with can-utils, and ignores its own", async () => {
  await using ws = await workspace(socketBench("vcan0", { fd: true }));
  await using dump = await candump("vcan0");
  const long = Array.from({ length: 64 }, (_, byte) => byte.toString(16).padStart(2, "0")).join("");
  const running = reportOf(ws, [
    can.open(),
    can.send({ frame_id: 0x123, data_hex: "dead", fd: false }),
    can.send({ frame_id: 0x1abcdef0, extended: true, fd: false }),
    can.send({ frame_id: 0x124, rtr: true, dlc: 3 }),
    can.send({ frame_id: 0x125, data_hex: "01" }),
    can.send({ frame_id: 0x456, data_hex: long, brs: true }),
    can.expect({ id: 0x200, pattern: "^01(....)", range: { min: 256, max: 300 } }),
    can.expect({ id: 0x200, extended: true, equals: "" }),
    can.expect({ id: 0x201, rtr: true }),
    can.expect({ id: 0x202, fd: true, equals: long }),
    can.expect({ id: 0x456 }, { timeout_s: 0.1 }),
  ]);
  await dump.waitFor("3E3F");
  assert.deepEqual(framesOf(dump), [
    ...["123#DEAD", "1ABCDEF0#", "124#R3", "125##001"],
    `456##1${long.toUpperCase()}`,
  ]);
  const answers = ["200#010001", "200#01012C", "00000200#", "201#R2", `202##1${long}`];
  await shell(answers.map((frame) => `cansend vcan0 ${frame}`).join("\n"));
  const report = await running;
  assert.deepEqual([report.failed_step, report.error_type], [11, "comparator_unmet"]);
  const results = report.steps.map(({ result }: { result: unknown }) => result);
  assert.equal(results[6].captured_value, 300);
  assert.equal(results[8].frame.dlc, 2);
  assert.equal(results[9].frame.brs, true);
});

Deno.test("listen-only is refused until the controller is in that mode, and then hears", async () => {
  await Promise.all([configure("can0", "off"), configure("can1", "off")]);
  await using ws = await workspace(socketBench("can0", { listen_only: true }));
  const steps = [can.open(), can.expect({ id: 0x123, equals: "dead" })];
  const refused = await reportOf(ws, steps);
  assert.equal(refused.error_type, "can_listen_only_unconfirmed");
  assert.match(refused.steps[0].result.next_step, /type can bitrate 500000 listen-only on$/);

  await configure("can0", "on");
  const running = reportOf(ws, steps);
  await listening("can0");
  await shell("cansend can1 123#DEAD");
  const report = await running;
  assert.equal(report.ok, true, JSON.stringify(report));
  const { listen_only, bitrate } = report.steps[0].result;
  assert.deepEqual({ listen_only, bitrate }, { listen_only: true, bitrate: 500000 });
  assert.equal(Deno.readTextFileSync("/sys/class/net/can0/statistics/tx_packets"), "0\n");
});

Deno.test("a send passes only once the controller has sent the frame", async () => {
  await Promise.all([configure("can0", "off"), configure("can1", "off")]);
  await using ws = await workspace(
    socketBench("can0", { receive_own_messages: true, timeout_s: 1 }),
  );
  await using dump = await candump("can1");
  const running = reportOf(ws, [
    can.open(),
    can.send({ frame_id: 0x100, data_hex: "01" }),
    can.expect({ id: 0x100, equals: "01" }),
    can.expect({ id: 0x101 }),
    can.send({ frame_id: 0x102 }),
  ]);
  await dump.waitFor("100#01");
  // From here on can0 takes frames and never sends them, as when no node acknowledges.
  await shell("tc qdisc add dev can0 root blackhole; cansend can1 101#");
  const report = await running;
  await shell("tc qdisc del dev can0 root");
  assert.deepEqual([report.failed_step, report.error_type], [5, "can_send_failed"]);
});

Deno.test("hilt can dump prints what candump prints", async () => {
  await using ws = await workspace(socketBench("vcan0"));
  const hilt = ws.spawn(["can", "dump", "--count", "3"]);
  await listening("vcan0");
  const frames = ["123#DEAD", "00000123#R3", "456##1AABB"];
  await shell(frames.map((frame) => `cansend vcan0 ${frame}`).join("\n"));
  assert.equal((await hilt.finished()).code, 0, hilt.output);
  assert.deepEqual(framesOf(hilt), frames);
});

Deno.test("frames that the kernel drops are reported, and so is bus-off", async () => {
  await using ws = await workspace(socketBench("vcan0"));
  await using dump = await candump("vcan0");
  const plan = [can.open(), can.send({ frame_id: 1 }), can.expect({ id: 2 })];
  const hilt = ws.spawn(["run", await ws.writePlan("plan.yaml", plan), "--json"]);
  await dump.waitFor("001#");
  dump.kill();
  hilt.kill("SIGSTOP");
  await shell("cangen vcan0 -g 0 -I 300 -n 800");
  hilt.kill("SIGCONT");
  // An error frame of the class CAN_ERR_BUSOFF, repeated until the queue has room for it.
  await using _off = spawn("sh", [
    "-c",
    "while sleep 0.5; do cansend vcan0 20000040#0000000000000000; done",
  ]);
  const { code, json } = await hilt.finished();
  assert.deepEqual([code, json.error_type], [3, "can_bus_off"]);
  assert.match(json.steps[2].result.warnings[0], /the kernel dropped \d+ frames/);
});
