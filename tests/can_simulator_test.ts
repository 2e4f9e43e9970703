import assert from "node:assert/strict";
import { busBench, can } from "./support/can.ts";
import { canEchoFirmware, labwiredBench } from "./support/labwired.ts";
import { workspace } from "./support/mod.ts";
import { reportOf } from "./support/reports.ts";

Deno.test("simulated firmware answers frames, and its answer does not outlast a reset", async () => {
  const chip = { debuggers: { dut: { chip: "stm32f407" } } };
  await using ws = await workspace(labwiredBench(chip, busBench({ channel: "sim://dut" })));
  await ws.copy(await canEchoFirmware(), "build/echo.elf");
  const report = await reportOf(ws, [
    can.open(),
    { action: "flash", image_path: "build/echo.elf", reset_after_flash: true },
    can.send({ frame_id: 0x120, data_hex: "01" }),
    can.expect({ id: 0x121, equals: "01" }, { timeout_s: 0.01 }),
    can.send({ frame_id: 0x120, data_hex: "02" }),
    { action: "delay", device: "dut", duration_ms: 2 },
    { action: "reset" },
    can.expect({ id: 0x121 }, { timeout_s: 0.01 }),
  ]);
  assert.deepEqual([report.failed_step, report.simulated], [8, true], JSON.stringify(report));
  assert.match(report.summary, /121#02 would have matched, but it came before the reset/);
});
