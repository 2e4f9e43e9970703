/** What months of stored runs cost, and what a very long run costs its page. */
import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually, portBench, spawn, tempFolder, workspace } from "../../tests/support/mod.ts";
import type { Workspace } from "../../tests/support/workspace.ts";
import { interleave, printRatios, target, timed } from "./support/measure.ts";

const STORED = 10_000;
const ITERATIONS = 100_000;

await using folder = await tempFolder();
const device = folder.path("tty");
await using _ = spawn("socat", [`PTY,link=${device},rawer`, "PIPE"]);
await eventually(() => existsSync(device));

const open = { action: "uart_open" };
const comparator = { pattern: "T=(\\d+)", range: { min: 0, max: 50 } };
const ask = { action: "uart_ask", text: "T=21\n", echo: false, comparator };

async function pass(ws: Workspace, ...args: string[]): Promise<string> {
  const { code, output } = await ws.hilt(args, { timeoutMs: 900_000 });
  if (code !== 0) throw new Error(output);
  return output;
}

async function benchWith(stored: number): Promise<Workspace> {
  const ws = await workspace(portBench(device, { retention: { max_runs: 2 * STORED } }));
  const report = JSON.parse(
    await pass(ws, "run", await ws.writePlan("p.yaml", [open, ask]), "--json"),
  );
  const dir = dirname(report.canonical_report_path);
  for (let older = 1; older < stored; older++) {
    const id = `run-${(Date.now() - older * 60_000).toString(16)}00000`;
    cpSync(dir, join(dir, "..", id), { recursive: true });
  }
  return ws;
}

await using few = await benchWith(10);
await using many = await benchWith(STORED);
const first = await timed(() => pass(many, "runs"))();
console.log(`The first \`runs\`, which indexes ${STORED} runs: ${first.toFixed(0)} ms`);
const listings = printRatios(
  await interleave({
    "10 stored": timed(() => pass(few, "runs")),
    "10,000 stored": timed(() => pass(many, "runs")),
  }, { rounds: 9 }),
);
target("`runs` takes at most twice as long", listings["10,000 stored"] <= 2);

await few.writePlan("long.yaml", [open, { action: "repeat", count: ITERATIONS, steps: [ask] }]);
const ratios = printRatios(
  await interleave({
    "100,000 iterations": timed(() => pass(few, "run", "long.yaml")),
    "their page": timed(() => pass(few, "show", "--html", "long.html")),
  }, { rounds: 1, warmups: 0 }),
);
const { size } = Deno.statSync(few.path("long.html"));
target("the page takes at most a tenth of the run's time", ratios["their page"] <= 0.1);
target(`the page has under 100 kB (${(size / 1000).toFixed(0)} kB)`, size < 100_000);
