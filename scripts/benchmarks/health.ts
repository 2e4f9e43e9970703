/**
 * What the health check adds to a green plan, and to each exchange. hilt has no switch for it, so the
 * rival is a copy of this checkout that is built with a check which does nothing.
 *
 *     scripts/bench health [--seconds N]
 */
import { cpSync, symlinkSync } from "node:fs";
import { parseArgs } from "node:util";
import {
  openocdBench,
  qemuBench,
  repoPath,
  sh,
  startProbe,
  tempFolder,
  workspace,
} from "../../tests/support/mod.ts";
import { interleave, median, printRatios, quantile, target, timed } from "./support/measure.ts";

const IDLE_CHECK = `export class Health {
  begin() {}
  conclude() {}
  suspend() {}
  async [Symbol.asyncDispose]() {}
}`;
const EXCHANGES = 100;
/** For an exchange, that is as close to nothing as the rounds can tell. */
const MOST = { plan: 1.03, exchange: 1.01 };
/** Fewer give no interval of 95%. */
const MIN_PAIRS = 6;

/** For each of the four rows. In much less time, the interval is wider than what is measured. */
const { values } = parseArgs({ options: { seconds: { type: "string", default: "180" } } });

await using copies = await tempFolder();
/** Both are built alike, so that they differ in nothing else. */
async function build(name: string, check?: string): Promise<string> {
  const sources = "backends cli core ffi plans examples scripts main.ts deno.json deno.lock docs";
  for (const each of sources.split(" ")) {
    cpSync(repoPath(each), copies.path(name, each), { recursive: true });
  }
  symlinkSync(repoPath(".tools"), copies.path(name, ".tools"));
  if (check) await copies.write(`${name}/core/health/mod.ts`, check);
  await sh(copies.path(name, "scripts/build"), []);
  return copies.path(name, "scripts/hilt");
}
const BUILDS = { without: await build("a", IDLE_CHECK), with: await build("b") };

/** Rounds are compared in pairs, since a busy machine slows both of a pair. */
async function compare(
  rivals: Record<"without" | "with", () => Promise<number>>,
  most: number,
): Promise<void> {
  const samples = { without: [] as number[], with: [] as number[] };
  const end = performance.now() + Number(values.seconds) * 1000;
  do {
    const next = await interleave(rivals, { rounds: 2, warmups: samples.with.length ? 0 : 1 });
    samples.without.push(...next.without);
    samples.with.push(...next.with);
  } while (performance.now() < end || samples.with.length < MIN_PAIRS);
  printRatios(samples);
  const ratios = samples.with.map((ms, round) => ms / samples.without[round]);
  // The median of the means of all twos (Hodges and Lehmann) is steadier than the plain median.
  const means = ratios.flatMap((a, at) => ratios.slice(at).map((b) => Math.sqrt(a * b)));
  const n = ratios.length;
  const reach = Math.min(1.96 * Math.sqrt(n * (n + 1) * (2 * n + 1) / 24) / means.length, 0.5);
  const [low, high] = [0.5 - reach, 0.5 + reach].map((at) => quantile(means, at).toFixed(3));
  const ratio = median(means);
  target(
    `under ${most} x without (${ratio.toFixed(3)}; 95% within ${low} to ${high})`,
    ratio < most,
  );
}

type Measure = (run: (plan: string) => Promise<string>) => Promise<number>;

for (const type of ["QEMU", "OpenOCD"]) {
  await using probe = type === "OpenOCD" ? await startProbe({ adapter: "stlink" }) : undefined;
  await using ws = await workspace(probe ? openocdBench(probe) : qemuBench());
  await ws.addExample("fixed");
  const asking = await ws.writePlan("asking.yaml", [
    { action: "uart_open" },
    { action: "reset" },
    { action: "uart_expect", text: "boot", timeout_s: 5 },
    {
      action: "repeat",
      count: EXCHANGES,
      steps: [{ action: "uart_ask", text: "STATUS\n", comparator: { json: { state: "READY" } } }],
    },
  ]);

  const row = (title: string, most: number, measure: Measure): Promise<void> => {
    console.log(`\n${title}, on ${type}`);
    const by = (hilt: string) => () =>
      measure((plan) => sh(hilt, ["run", plan, "--json"], { cwd: ws.root, env: ws.env }));
    return compare({ without: by(BUILDS.without), with: by(BUILDS.with) }, most);
  };

  await row("The six-step plan", MOST.plan, (run) => timed(() => run("plans/nominal.yaml"))());
  await row(
    "One question and its answer",
    MOST.exchange,
    async (run) => JSON.parse(await run(asking)).steps.at(-1).elapsed_ms / EXCHANGES,
  );
}
