import assert from "node:assert/strict";
import { connectMcp } from "./support/mcp.ts";
import { openocdBench, qemuBench, startProbe, workspace } from "./support/mod.ts";
import { twoPorts } from "./support/two_ports.ts";

Deno.test("a panic on a port that no step reads ends the wait on the board's other", async () => {
  await using rig = await twoPorts();
  const plan = await rig.ws.writePlan("plan.yaml", {
    fail_on: ["PANIC"],
    steps: [
      { action: "uart_open", device: "a" },
      { action: "uart_open", device: "b" },
      { action: "uart_write", device: "a", text: "go\n" },
      { action: "uart_expect", device: "a", text: "OK", timeout_s: 30 },
      { action: "uart_close", device: "b" },
    ],
  });
  const running = rig.ws.hilt("run", plan);
  await rig.a.hear("go\n");
  await rig.b.send("PANIC\n");
  const { code, stdout } = await running;
  assert.equal(code, 1);
  assert.match(stdout, /b printed `PANIC`/);
});

Deno.test("a question that overlaps a flash is answered by the new firmware", async () => {
  await using probe = await startProbe();
  await using ws = await workspace(openocdBench(probe));
  await ws.addExample("fixed");
  await using mcp = await connectMcp(ws);
  const flash = { image_path: "build/example.elf" };
  await mcp.call("flash_firmware", { ...flash, capture: { until: "\n" } });
  await mcp.call("com_session_start");
  await ws.addExample("defective");
  const [flashed, asked] = await Promise.all([
    mcp.call("flash_firmware", { ...flash, reset_after_flash: true }),
    mcp.call("com_ask", { text: "DIAG ON", pattern: "DEGRADED", ignore: "boot", timeout_s: 30 }),
  ]);
  assert.deepEqual([flashed.ok, asked.ok], [true, false]);
  assert.match(asked.answer, /READY/);
});

Deno.test("a plan that flashes nothing cannot pass for --image", async () => {
  await using ws = await workspace(qemuBench());
  await ws.addExample("fixed");
  const plan = await ws.writePlan("plan.yaml", [{ action: "reset" }]);
  const { code, output } = await ws.hilt("run", plan, "--image", "build/example.elf");
  assert.equal(code, 2);
  assert.match(output, /--image would not be used/);
});
