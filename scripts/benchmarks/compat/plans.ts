/** Plans through `test-reactor`: green, red and refused. */
import { bridgeBench, can } from "../../../tests/support/can.ts";
import { namesIn } from "../../../core/paths.ts";
import type { Scene, Stage } from "./scene.ts";
import { claim, dut, image_path, onBoard, onEcho, pause, uart } from "./steps.ts";

const open = uart("open");
const say = (text: string): object => uart("write", { text });

async function evidence(stage: Stage, label: string): Promise<void> {
  const { ws } = stage.rival;
  const report = ".agentic-hil/reports/last-report.json";
  stage.note(`${label}: last-report.json`, await ws.readJson(report));
  await stage.command(`${label}: run-evidence`, "run-evidence", "--report", report, "--out", label);
  stage.note(`${label}: files`, { files: namesIn(ws.path(label)).sort() });
  stage.note(`${label}: run-summary.json`, await ws.readJson(`${label}/run-summary.json`));
}

export const serial: Scene = async (stage) => {
  await onEcho(stage);
  const range = { pattern: "T=(\\d+);", range: { min: 20, max: 30 } };
  await stage.plan("green", [
    ...[open, say("OK\n"), claim({ equals: "OK" }), say("T=25;"), claim(range)],
    ...[uart("write", { hex: "68 69" }), uart("expect", { text: "hi", timeout_s: 10 })],
    ...[say("v1;"), uart("expect", { pattern: "v\\d;", timeout_s: 10 })],
    ...[say("x"), pause(300), uart("read"), uart("close")],
  ]);
  await stage.plan("unequal", [open, say("NO\n"), claim({ equals: "OK" }, 0.5), uart("close")]);
  await stage.plan("out of range", [open, say("T=99;"), claim(range, 0.5)]);
  await stage.plan("silence", [open, uart("expect", { text: "hi", timeout_s: 0.2 })]);
  const repeat = (...steps: object[]): object => ({ action: "repeat", count: 2, steps });
  await stage.plan("repeat", [open, repeat(say("a\n"), claim({ equals: "a" }))]);
  await stage.plan("red repeat", [open, repeat(say("a\n"), claim({ equals: "b" }, 0.5))]);
  const burst = [open, say("A\nB\n"), pause(300), claim({ equals: "A" })];
  await stage.plan("two claims on a burst", [...burst, claim({ equals: "B" }, 0.5)]);
  await stage.plan("early line", [
    open,
    say(`OK\n${"x".repeat(900)}\n`),
    pause(300),
    claim({ equals: "OK" }, 0.5),
  ]);
};

export const refused: Scene = async (stage) => {
  await onEcho(stage, { com_ports: { dut_uart: { permissions: { allow_write: false } } } });
  await stage.plan("no permission", [open, say("x")]);
  await evidence(stage, "refused");
  await stage.plan("unknown device", [{ ...open, device: "nope" }]);
  await stage.plan("not open", [uart("read")]);
  await stage.plan("opened twice", [open, open]);
  await stage.plan("bad pattern", [open, claim({ pattern: "(" })]);
  await stage.plan("unknown key", [{ ...open, colour: 1 }]);
  await stage.plan("unknown action", [uart("dance")]);
  await stage.plan("no steps", []);
  await stage.plan("not YAML", "version: 3\nsteps: [\n");
  await stage.plan("duplicate key", "version: 3\nversion: 3\n");
  await stage.plan("version 1", "version: 1\nsteps: [{device: dut_uart, action: uart_open}]\n");
  await stage.plan("no version", "steps: [{device: dut_uart, action: uart_open}]\n");
  await stage.command("no plan", "test-reactor", "--test-config", "none.yaml");
  await stage.command("no default plan", "test-reactor");
};

export const board: Scene = async (stage) => {
  const ws = await onBoard(stage);
  const boot = [dut("flash", { image_path }), open, dut("reset"), claim({ pattern: "boot" })];
  await stage.plan("green", boot);
  await evidence(stage, "green");
  await stage.plan("red", [...boot, claim({ equals: "never" }, 0.3), uart("close")]);
  await evidence(stage, "red");
  stage.note("last-failure.json", await ws.readJson(".agentic-hil/reports/last-failure.json"));
  await stage.plan("no image", [dut("flash", { image_path: "build/none.elf" })]);
  await ws.write("build/text.elf", "text");
  await stage.plan("bad image", [dut("flash", { image_path: "build/text.elf" })]);
  const start = dut("debug_start", { image_path, mode: "reset_halt" });
  const symbol = "commands_handled";
  await stage.plan("debug", [
    ...[start, dut("run_until_breakpoint", { location: "main" })],
    dut("read_symbol", { symbol, comparator: { equals: 0, mask: 255 } }),
    ...[dut("dump_memory", { symbol, output_path: "build/dump.hex" }), dut("debug_stop")],
  ]);
  const main = dut("run_until_breakpoint", { location: "main" });
  await stage.plan("wrong value", [
    start,
    main,
    dut("read_symbol", { symbol, comparator: { equals: 7 } }),
  ]);
  await stage.plan("flash in a session", [start, dut("flash", { image_path })]);
};

export const bus: Scene = async (stage) => {
  const ws = await stage.open(bridgeBench());
  const send = can.send({ frame_id: "0x100", data_hex: "AB cd" });
  await stage.plan("green", [
    ...[can.open(), send, can.expect({ id: 0x101, equals: "abcd" }, { timeout_s: 5 })],
    ...[send, can.read({ wait_timeout_s: 5 }), { action: "can_close", device: "bus" }],
  ]);
  await stage.plan("red", [
    can.open(),
    send,
    can.expect({ id: 1, equals: "" }, { timeout_s: 0.5 }),
  ]);
  await ws.writeBench(bridgeBench({ listen_only: true }));
  await stage.plan("listen only", [can.open(), send]);
  for (const channel of ["missing", "old", "stuck"]) {
    await stage.open(bridgeBench({ channel }));
    await stage.plan(`${channel} bridge`, [can.open()]);
  }
};
