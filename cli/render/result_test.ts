import assert from "node:assert/strict";
import { runScripted } from "../../tests/support/scripted_port.ts";
import { renderResult } from "./result.ts";

Deno.test("the terminal shows in hex what came for a failed hex claim", async () => {
  const step = { action: "uart_read", comparator: { hex: "aa 55" }, timeout_s: 1 };
  const { last } = await runScripted([{ hex: "aa5600ff" }], [step]);
  assert.match(renderResult(last).join("\n"), /board said.* aa 56 00 ff/);
});

Deno.test("the terminal shows what a shell said without its colours", async () => {
  const step = { action: "uart_expect", text: "pong", timeout_s: 1 };
  const { last } = await runScripted([{ send: "\x1b[1;31mno such command\x1b[m\r\n" }], [step]);
  assert.match(renderResult(last).join("\n"), /board said +no such command$/m);
});
