import assert from "node:assert/strict";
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
