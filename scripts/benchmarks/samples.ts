/** 100 sensor samples through hilt's step, with its audit records, against a direct Python loop. */
import assert from "node:assert/strict";
import { I2C_SENSOR, labwiredBench, proximityImage } from "../../tests/support/labwired.ts";
import { repoPath, sh, venvProgram, workspace } from "../../tests/support/mod.ts";
import { interleave, printRatios, target } from "./support/measure.ts";

await using ws = await workspace(labwiredBench(I2C_SENSOR));
await ws.copy(proximityImage("naive"), "build/a.elf");
const plan = await ws.writePlan("plan.yaml", [
  { action: "flash", image_path: "build/a.elf", reset_after_flash: true },
  {
    action: "sample",
    wave: { shape: "cosine", samples: 100, offset: 200, amplitude: 100 },
    output: { pin: "PA5", on_when: { below: 150 } },
    settle_ms: 0,
  },
]);

async function python(): Promise<number> {
  const args = [repoPath("scripts/benchmarks/samples.py"), proximityImage("naive"), ws.root];
  return Number(await sh(venvProgram("python"), args));
}

async function hilt(): Promise<number> {
  const { json } = await ws.hilt("run", plan, "--json");
  assert(json.ok, json.summary);
  return json.steps[1].elapsed_ms;
}

const ratios = printRatios(await interleave({ python, hilt }, { rounds: 15 }));
target("100 samples take at most 1.25 times a direct Python loop", ratios.hilt <= 1.25);
