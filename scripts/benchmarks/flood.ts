/** A board floods a pty during `hilt run`. $FLOOD_S and $FLOOD_MBIT change the time and rate. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { portBench, ptyBoard, workspace } from "../../tests/support/mod.ts";
import { median, target } from "./support/measure.ts";

const SECONDS = Number(Deno.env.get("FLOOD_S") ?? 60);
const BYTES_PER_MS = Number(Deno.env.get("FLOOD_MBIT") ?? 4) * 1000 / 8;
/** A pty holds its sender back, and a wire does not: Linux drops what a tty has beyond this. */
const TTY_BUFFER_BYTES = 640 * 1024;

await using board = await ptyBoard();
await using ws = await workspace(portBench(board.device));
const plan = await ws.writePlan("flood.yaml", {
  fail_on: ["PANIC"],
  steps: [
    { action: "uart_open" },
    { action: "uart_write", text: "GO\n" },
    { action: "uart_read", comparator: { equals: "END" }, timeout_s: SECONDS * 2 + 30 },
  ].map((step) => ({ device: "dut_uart", ...step })),
});
const hilt = ws.spawn(["run", plan, "--json"]);
await board.hear("GO\n");

const sha = createHash("sha256");
const residentMb: number[] = [];
const start = performance.now();
let [sent, lines, worstLag] = [0, 0, 0];

async function send(text: string): Promise<void> {
  sha.update(text);
  sent += text.length;
  await board.send(text);
}

for (let elapsed; (elapsed = performance.now() - start) < SECONDS * 1000; await sleep(1)) {
  const lag = elapsed * BYTES_PER_MS - sent;
  worstLag = Math.max(worstLag, lag);
  let text = "";
  while (text.length < lag) text += `[${lines}] adc=${lines++ * 7919 % 4096} state=RUNNING\r\n`;
  await send(text);
  if (residentMb.length < elapsed / 250) {
    const status = Deno.readTextFileSync(`/proc/${hilt.pid}/status`);
    residentMb.push(Number(status.match(/VmRSS:\s*(\d+)/)![1]) / 1024);
  }
}
const mbits = sent * 8 / 1000 / (performance.now() - start);
const ticks = Deno.readTextFileSync(`/proc/${hilt.pid}/stat`).split(" ").slice(13, 15).map(Number);
await send("END\r\n");
const { code, json } = await hilt.finished();

const log = await Deno.readFile(join(json.canonical_report_path, "../dut_uart.uart.log"));
const quarter = (n: number): number =>
  median(residentMb.slice(residentMb.length * (n - 1) / 4, residentMb.length * n / 4));
console.log(`sent ${sent} bytes at ${mbits.toFixed(2)} Mbit/s; the log has ${log.length}`);
console.log(`resident MB by quarter: ${[1, 2, 3, 4].map((n) => quarter(n).toFixed(0)).join(", ")}`);
console.log(`CPU: ${((ticks[0] + ticks[1]) / SECONDS).toFixed(0)}% of a core`);
console.log(`the board was held back by at most ${(worstLag / 1024).toFixed(0)} kB`);
target("the plan passes at 3 Mbit/s or more", code === 0 && mbits >= 3);
target(
  "the log equals what was sent",
  createHash("sha256").update(log).digest("hex") === sha.digest("hex"),
);
target("a real port's buffer would not have overflowed", worstLag < TTY_BUFFER_BYTES / 2);
target(
  "memory grows by under 5% from the second quarter to the last",
  quarter(4) < quarter(2) * 1.05,
);
