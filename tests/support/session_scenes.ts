/** Cases in which a debug session stops firmware that has, or has not, given up. */
import assert from "node:assert/strict";
import { APP, FLASH_APP } from "./debug_bench.ts";
import { pause } from "./health.ts";

export const expect = (text) => ({ action: "uart_expect", text, timeout_s: 30 });
export const write = (text) => ({ action: "uart_write", text });
export const choose = (text) => [write(text), expect("!"), pause(100)];
export const stopAt = (location) => ({ action: "run_until_breakpoint", location, timeout_s: 30 });
export const attach = { action: "debug_start", image_path: APP };
export const detach = { action: "debug_stop" };

/** The firmware gets its letter only once the session has begun. */
export const session = (letter, ...stops) => [attach, write(letter), ...stops.map(stopAt), detach];

/** A scene is its steps after a boot, and what its summary must say if it is red. */
export async function assertScenes({ ws }, scenes: [object[], RegExp?][]): Promise<void> {
  const cases = scenes.map(([steps], index) => ({
    name: `${index}`,
    steps: [index === 0 ? FLASH_APP : { action: "reset" }, expect("boot"), ...steps],
  }));
  const plan = await ws.writePlan("plan.yaml", { setup: [{ action: "uart_open" }], cases });
  const { json, output } = await ws.hilt("run", plan, "--json");
  assert.equal(json.test_cases?.length, scenes.length, output);
  for (const [index, { verdict, summary }] of json.test_cases.entries()) {
    const words = scenes[index][1];
    assert.equal(verdict, words ? "failed" : "passed", `${index}: ${summary}`);
    if (words) assert.match(summary, words);
  }
  assert.doesNotMatch(json.health[0].reason ?? "", /panic/);
}
