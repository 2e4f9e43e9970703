import assert from "node:assert/strict";
import { eventsOf, reportOf } from "./support/reports.ts";
import { rigFirmware, workspace } from "./support/mod.ts";

const board = { type: "qemu", permissions: { allow_flash: true, allow_reset: true } };
const port = (name) => ({ device: `sim://${name}`, permissions: { allow_write: true } });
const write = (device, text) => ({ action: "uart_write", device, text });
const expect = (device, text, timeout_s = 60) => ({
  action: "uart_expect",
  device,
  text,
  timeout_s,
});

Deno.test("a reset cuts only its own board's port, and both boards share one timeline", async () => {
  await using ws = await workspace({
    version: 2,
    debuggers: { a: board, b: board },
    com_ports: { a_uart: port("a"), b_uart: port("b") },
  });
  await ws.copy(await rigFirmware(), "build/rig.elf");
  const report = await reportOf(ws, [
    ...["a", "b"].flatMap((device) => [
      { action: "uart_open", device: `${device}_uart` },
      { action: "flash", device, image_path: "build/rig.elf", reset_after_flash: true },
      expect(`${device}_uart`, "v1\r\n"),
    ]),
    write("a_uart", "echo from-a\n"),
    write("b_uart", "echo from-b\n"),
    { action: "delay", device: "a", duration_ms: 500 },
    { action: "reset", device: "a" },
    expect("b_uart", "from-b"),
    expect("a_uart", "boot"),
    expect("a_uart", "from-a", 0.1),
  ]);
  assert.deepEqual([report.failed_step, report.error_type], [13, "uart_expect_timeout"]);
  assert.deepEqual(Object.keys(report.recoveries), ["a", "b"]);

  const events = eventsOf(ws);
  const times = events.map(({ t }) => t);
  assert.deepEqual(times, times.toSorted((a, b) => a - b));
  const traffic = (direction) =>
    events.filter((event) => event.direction === direction).map(({ device }) => device);
  assert.deepEqual(traffic("tx"), ["a_uart", "b_uart"]);
  assert.match(traffic("rx").join(""), /^(a_uart)+(b_uart)+.*a_uart/);
});
