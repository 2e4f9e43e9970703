/** The matcher alone, on a scripted port: its cost per exchange, in a flood and at its worst. */
import { runScripted, type ScriptStep } from "../../tests/support/scripted_port.ts";
import { target } from "./support/measure.ts";

const LINE = "I (123456) sensor: T=215 state=RUNNING queue=3\r\n";
const FLOOD_BYTES_PER_S = 3_000_000 / 10;
const EXCHANGES = 5000;

const read = (comparator: object): object => ({ action: "uart_read", comparator, timeout_s: 9 });

/** Processor time, so that a busy machine changes little. */
async function costMs(script: ScriptStep[], steps: object[], verdict: string): Promise<number> {
  const before = process.cpuUsage();
  const run = await runScripted(script, steps);
  const { user, system } = process.cpuUsage(before);
  if (run.verdict !== verdict) throw new Error(`Expected ${verdict}, got ${run.verdict}.`);
  return (user + system) / 1000;
}

function flood(seconds: number, comparator: object): Promise<number> {
  const chunks = Math.round(seconds * FLOOD_BYTES_PER_S / (8 * LINE.length));
  const script = [{ send: "BEGIN\r\n" }, ...Array(chunks).fill({ send: LINE, times: 8 })];
  return costMs(script, [read(comparator)], "comparator_unmet at 1");
}

const exchange = await costMs(
  Array(EXCHANGES).fill([{ await: "ping\n" }, { send: "pong\r\n" }]).flat(),
  Array(EXCHANGES).fill([{ action: "uart_write", text: "ping\n" }, read({ equals: "pong" })])
    .flat(),
  "pass",
) / EXCHANGES;
console.log(`A write and a matched read: ${exchange.toFixed(3)} ms, preflight included`);

for (
  const comparator of [
    { pattern: "READY" },
    { equals: "READY" },
    { pattern: "T=(\\d+)", range: { min: 0, max: 9 } },
    { pattern: ".*READY" },
    { pattern: "(?s)BEGIN.*END" },
  ]
) {
  const [short, long] = [await flood(4, comparator), await flood(16, comparator)];
  const share = `${(long / 160).toFixed(1)}% of a core at 3 Mbit/s`;
  const growth = long / short / 4;
  const claim = `${JSON.stringify(comparator)}: ${share}, ${
    growth.toFixed(2)
  }× per byte in 4× the flood`;
  target(claim, growth < 1.5);
}

const slow = [read({ pattern: "(a*)*c" })];
const worst = await costMs([{ send: "a".repeat(99) }], slow, "pattern_too_slow at 1");
console.log(`A catastrophic pattern is given up after ${worst.toFixed(0)} ms`);
