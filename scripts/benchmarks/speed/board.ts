/** Plans through the real OpenOCD on the virtual probe. The board always holds another image. */
import {
  exampleFirmware,
  merge,
  openocdBench,
  type Probe,
  sh,
} from "../../../tests/support/mod.ts";
import { interleave, printRatios, type Rounds, timed } from "../support/measure.ts";
import { sharedProbe } from "../support/rivals.ts";
import { atMost, bothOn, finish, type Row, runArgs } from "./row.ts";

type Samples = Record<"Agentic HIL" | "hilt" | "bare OpenOCD", number[]>;

function program(probe: Probe, build: "defective" | "fixed"): Promise<string> {
  return sh("openocd", [
    ...["-f", probe.interfaceCfg, "-f", "target/stm32f4x.cfg"],
    ...["-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled"],
    ...["-c", `program {${exampleFirmware(build)}} verify reset exit`],
  ]);
}

async function measure(names: string[], rounds: Rounds): Promise<Samples> {
  await using probe = await sharedProbe();
  const bench = openocdBench(probe);
  // As `hilt init` writes it.
  const ours = merge(bench, { debuggers: { dut: { skip_identical: true } } });
  await using rivals = await bothOn(bench, ours);
  const plans = names.map((name) => `plans/${name}.yaml`);
  for (const { ws } of rivals.both) {
    await ws.addExample("fixed");
    for (const plan of plans) await ws.write(plan, `version: 3\n${await ws.read(plan)}`);
  }
  const afterAnotherImage = (task: () => Promise<unknown>) => () =>
    program(probe, "defective").then(timed(task));
  const samples = await interleave({
    "Agentic HIL": afterAnotherImage(async () => {
      for (const plan of plans) await finish(rivals.other, runArgs(rivals.other, plan));
    }),
    hilt: afterAnotherImage(() => finish(rivals.hilt, ["run", ...plans])),
    "bare OpenOCD": afterAnotherImage(() => program(probe, "fixed")),
  }, rounds);
  printRatios(samples);
  return samples;
}

export const plan: Row = async (rounds) => {
  console.log(
    "A six-step plan with a new image. The bare call only programs, verifies and resets.",
  );
  const samples = await measure(["nominal"], rounds);
  atMost(0.65, "Agentic HIL", samples.hilt, samples["Agentic HIL"]);
  atMost(1.25, "one bare OpenOCD call", samples.hilt, samples["bare OpenOCD"]);
};

export const suite: Row = async (rounds) => {
  console.log("Three plans on one image. The bare call programs it once.");
  const samples = await measure(["nominal", "diagnostic", "recovery"], rounds);
  atMost(0.35, "Agentic HIL", samples.hilt, samples["Agentic HIL"]);
};
