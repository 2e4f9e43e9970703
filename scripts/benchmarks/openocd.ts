/** A plan through OpenOCD on the virtual probe, against one bare OpenOCD call that only flashes. */
import assert from "node:assert/strict";
import {
  exampleFirmware,
  openocdBench,
  sh,
  startProbe,
  workspace,
} from "../../tests/support/mod.ts";
import { interleave, printRatios, target, timed } from "./support/measure.ts";

await using probe = await startProbe();
await using ws = await workspace(
  openocdBench(probe, { debuggers: { dut: { skip_identical: true } } }),
);
await ws.addExample("fixed");

/** Leaves the other build on the board, so that hilt's image is always a new one. */
const bare = timed(() =>
  sh("openocd", [
    ...["-f", probe.interfaceCfg, "-f", "target/stm32f4x.cfg"],
    ...["-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled"],
    ...["-c", `program {${exampleFirmware("defective")}} verify reset exit`],
  ])
);

function afterAnotherImage(...plans: string[]): () => Promise<number> {
  const run = timed(async () => {
    const { code, output } = await ws.hilt("run", ...plans.map((name) => `plans/${name}.yaml`));
    assert.equal(code, 0, output);
  });
  return () => bare().then(run);
}

const ratios = printRatios(
  await interleave({
    "bare OpenOCD": bare,
    "one plan": afterAnotherImage("nominal"),
    "three plans": afterAnotherImage("nominal", "diagnostic", "recovery"),
  }, { rounds: 5 }),
);
target("one plan takes at most 1.25 times the bare call", ratios["one plan"] <= 1.25);
