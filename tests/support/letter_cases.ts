/** Cases for firmware that prints "boot", and answers a letter with "!". */
import assert from "node:assert/strict";

export const BOOTED = { action: "uart_expect", text: "boot", timeout_s: 30 };
export const RESET = [{ action: "reset" }, BOOTED];
export const REBOOT = [{ action: "uart_write", text: "r" }, BOOTED];

export const doing = (letter) => [
  { action: "uart_write", text: letter },
  { action: "uart_expect", text: "!", timeout_s: 30 },
  { action: "delay", device: "dut", duration_ms: 100 },
];

export async function runCases({ ws }, ...cases) {
  const plan = await ws.writePlan("plan.yaml", {
    setup: [{ action: "uart_open" }],
    cases: cases.map((it, index) => ({ name: `case ${index}`, ...it })),
  });
  const { json, output } = await ws.hilt("run", plan, "--json");
  assert.equal(json.test_cases?.length, cases.length, output);
  return json;
}

/** By a letter for each case: green, red for a panic, or "?" where its boot is unknown. */
export function colours({ test_cases: cases }): string {
  return cases.map(({ verdict, summary }) => {
    if (verdict === "passed") return "g";
    if (verdict === "failed" && /"dut" panicked/.test(summary)) return "R";
    return verdict === "error" && /"dut" may have panicked/.test(summary) ? "?" : `(${summary})`;
  }).join("");
}
