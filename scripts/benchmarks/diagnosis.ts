/** What diagnosis adds to a red run, beside the flash step of the same run. */
import { dirname, join } from "node:path";
import { debugBench } from "../../tests/support/debug_bench.ts";
import { debugFirmware, FAILING_STEPS } from "../../tests/support/debug_firmware.ts";
import { printRatios } from "./support/measure.ts";

const ROUNDS = 9;

for (const type of ["qemu", "openocd"] as const) {
  await using bench = await debugBench(type, await debugFirmware("crashes", "-DCRASH=bad_read"));
  const samples = { flash: [] as number[], diagnosis: [] as number[] };
  for (let round = 0; round < ROUNDS; round++) {
    const { report, output } = await bench.run(...FAILING_STEPS);
    if (report.diagnosis?.state !== "faulted") throw new Error(output);
    const events = Deno.readTextFileSync(
      join(dirname(report.canonical_report_path), "events.jsonl"),
    )
      .trim().split("\n").map((line) => JSON.parse(line));
    const timeOf = (wanted: string): number => events.findLast(({ type }) => type === wanted).t;
    samples.flash.push(report.steps[1].elapsed_ms);
    samples.diagnosis.push(timeOf("diagnosis") - timeOf("step_finished"));
  }
  console.log(`A BusFault on ${type}`);
  printRatios(samples);
}
