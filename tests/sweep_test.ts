import assert from "node:assert/strict";
import { dirname } from "node:path";
import {
  I2C_SENSOR,
  labwiredBench,
  proximityImage,
  proximityWith,
  UART_SENSOR,
} from "./support/labwired.ts";
import { qemuBench, venvProgram, workspace } from "./support/mod.ts";

const STEP = {
  action: "sweep",
  image_path: "build/naive.elf",
  wave: { shape: "cosine", samples: 100, offset: 200, amplitude: 100 },
  output: { pin: "PA5", on_when: { below: 150 } },
  settle_ms: 0,
  runs: 3,
  noise: [{ bit_flips: [0.1] }],
};

async function project(bench = labwiredBench(I2C_SENSOR)) {
  const ws = await workspace(bench);
  for (const build of ["naive", "hardened"]) {
    await ws.copy(proximityImage(build), `build/${build}.elf`);
  }
  return ws;
}

async function sweep(ws, changes = {}, before = []) {
  const step = JSON.parse(JSON.stringify({ ...STEP, ...changes }));
  const { code, json } = await ws.hilt(
    "run",
    await ws.writePlan("plan.yaml", [...before, step]),
    "--json",
  );
  return { code, report: json, result: json.steps.at(-1)?.result };
}

const means = ({ levels }) =>
  levels.map((row) => [row.false_negatives.mean, row.false_positives.mean]);

Deno.test("the demo shows the naive build failing a bound that the hardened one passes", async () => {
  await using ws = await workspace();
  ws.env.PATH = `${dirname(venvProgram("python"))}:${ws.env.PATH}`;
  const { code, output } = await ws.hilt(["demo", "sweep", "--csv", "sweep.csv"], {
    timeoutMs: 300_000,
  });
  assert.equal(code, 0, output);
  assert.match(output, /100 of 100 samples acknowledged/);
  assert.match(output, /✗ FN ≤ 2[^]*FAIL proximity-naive[^]*✓ FN ≤ 2[^]*PASS proximity-sweep/);
  const row = (start) =>
    Deno.readTextFileSync(ws.path("sweep.csv")).split("\n").find((line) => line.startsWith(start))
      .split(",");
  const [naive, hardened] = ["naive", "hardened"].map((build) =>
    row(`build/proximity-${build}.elf,bit_flips,0.1,`)
  );
  assert(Number(naive[5]) > Number(hardened[6]), "their intervals do not overlap");
  assert.equal(naive[14], "false_negatives");
  assert.equal(row("build/proximity-naive.elf,bit_flips[0],0.1,")[14], "symmetric");
});

Deno.test("a seed decides the results, and a bad run is the same when replayed alone", async () => {
  await using ws = await project();
  const bounded = { max_false_negatives: 0.5 };
  const { code, result } = await sweep(ws, bounded);
  assert.deepEqual([code, result.error_type], [1, "sweep_bound_exceeded"]);
  assert.deepEqual((await sweep(ws, bounded)).result.levels, result.levels);
  assert.notDeepEqual((await sweep(ws, { ...bounded, seed: 2 })).result.levels, result.levels);

  const alone = (await sweep(ws, { ...bounded, replay: result.replay })).result;
  assert.deepEqual(alone.mistakes, result.mistakes);
  assert.match(alone.warnings[0], /only the run bit_flips/);
  assert.equal(alone.levels[0].false_negatives.mean, result.levels[1].false_negatives.worst);
  for (const { clean, sent, error } of alone.mistakes) {
    assert.deepEqual(
      [clean < 150, sent < 150],
      error === "false_negative" ? [true, false] : [false, true],
    );
  }
});

Deno.test("quantised and dropped samples are scored against the clean value", async () => {
  await using ws = await project();
  const { result } = await sweep(ws, {
    wave: undefined,
    values: [100, 145, 149, 150, 155, 200],
    noise: [{ quantisation: [32, 140] }, { drops: [1] }],
  });
  // Steps of 32 read 145 and 149 as 160, steps of 140 read all as 140, and drops leave the alarm on.
  assert.deepEqual(means(result), [[0, 0], [2, 0], [0, 3], [0, 3]]);
  assert.match(result.warnings[0], /no bounds/);
});

Deno.test("lines on QEMU score as registers on LabWired do, with no event for a sample", async () => {
  const changes = {
    runs: 2,
    noise: [{ bit_flips: [0.2] }, { drops: [0.5] }],
    image_path: "build/hardened.elf",
    csv_path: "build/table.csv",
  };
  await using labwired = await project();
  const expected = (await sweep(labwired, changes)).result;
  await using ws = await project(qemuBench(UART_SENSOR));
  for (const source of [{ uart: "alarm=(\\d)" }, { symbol: "alarm" }]) {
    const output = { ...source, on_when: { below: 150 } };
    const { code, report, result } = await sweep(ws, { ...changes, output }, [{
      action: "uart_open",
    }]);
    assert.equal(code, 0, report.summary);
    assert.deepEqual(result.levels, expected.levels);
    const events = Deno.readTextFileSync(`${dirname(report.canonical_report_path)}/events.jsonl`);
    assert(events.split("\n").length < 50);
  }
  assert.equal(await ws.read("build/table.csv"), await labwired.read("build/table.csv"));
});

Deno.test("firmware that hangs on a noisy reading fails with the run to replay", async () => {
  await using ws = await project();
  await ws.copy(
    await proximityWith(["distance_mm = mm;", "while (mm > 1000) {}"]),
    "build/naive.elf",
  );
  const { code, result } = await sweep(ws, { timeout_s: 0.002 });
  assert.deepEqual([code, result.replay], [1, "bit_flips/0.1/1"]);
  assert.match(result.summary, /In run bit_flips\/0.1\/1 of build\/naive.elf: Sample \d+ of 100/);
});

Deno.test("an output that is stuck, or not driven, does not pass a bound on one kind", async () => {
  await using ws = await project();
  const short = { wave: undefined, values: [100, 200], runs: 1 };
  const output = { ...STEP.output, pin: "PA6" };
  const undriven = await sweep(ws, { ...short, output, max_false_positives: 0 });
  assert.equal(undriven.code, 1);
  assert.match(undriven.result.summary, /PA6 was not driven after sample 1/);

  await ws.copy(await proximityWith(["mm < ALARM_BELOW_MM", "1"]), "build/naive.elf");
  const stuck = await sweep(ws, { ...short, noise: [{ drops: [0.1], max_false_negatives: 0 }] });
  assert.equal(stuck.code, 1);
  assert.match(stuck.result.summary, /With no noise, a run had 1 false positives/);
});

Deno.test("a sweep that could not fail, or may not run, is refused", async () => {
  await using ws = await project();
  const cases = [
    [{ wave: undefined, values: [200], max_false_negatives: 1 }, /cannot be exceeded/],
    [{ noise: [{ drops: [0.1], max_false_positives: 68 }] }, /cannot be exceeded.* 32 of 100/],
    [{ noise: [{ bit_flips: [0.1], bytes: [2] }] }, /only the bytes 0 to 1/],
    [{ replay: "bit_flips/0.1/4" }, /no run/],
    [
      { runs: 10_000, noise: [{ drops: Array.from({ length: 11 }, (_, n) => n / 11) }] },
      /the most is/,
    ],
    [{ image_path: undefined, baseline_image_path: "build/naive.elf" }, /give `image_path` too/],
    [{ csv_path: "../table.csv" }, /outside/],
  ];
  for (const [changes, message] of cases) {
    const { code, report } = await sweep(ws, changes);
    assert.equal(code, 2);
    assert.match(report.summary, message);
  }
  for (const grant of ["allow_reset", "allow_flash"]) {
    await ws.writeBench(
      labwiredBench(I2C_SENSOR, { debuggers: { dut: { permissions: { [grant]: false } } } }),
    );
    const { code, report } = await sweep(ws);
    assert.equal(code, 2);
    assert.match(JSON.stringify(report), new RegExp(grant));
  }
});

Deno.test("a plan's `fail_on` holds in every run, not only the last", async () => {
  await using ws = await project();
  const edit = ["distance_mm = mm;", 'if (mm == 128) print_line("PANIC");'];
  await ws.copy(await proximityWith(edit), "build/naive.elf");
  const step = { ...STEP, values: [130], runs: 1, noise: [{ quantisation: [32, 1] }] };
  delete step.wave;
  const plan = { fail_on: ["PANIC"], steps: [{ action: "uart_open" }, step] };
  const { json } = await ws.hilt("run", await ws.writePlan("plan.yaml", plan), "--json");
  assert.equal(json.error_type, "fail_on_matched");
  assert.match(json.summary, /quantisation\/32\/1/);
});

Deno.test("the HTML report plots each axis, with both images and their names as text", async () => {
  await using ws = await project();
  await ws.copy(proximityImage("naive"), "build/<b>old.elf");
  const noise = [{ bit_flips: [0.1], max_false_negatives: 0 }, { drops: [0.1] }];
  const step = { ...STEP, runs: 2, noise, baseline_image_path: "build/<b>old.elf" };
  await ws.hilt("run", await ws.writePlan("plan.yaml", [step]), "--html", "report.html");
  const page = await ws.read("report.html");
  const plots = page.match(/<figure>.*?<\/figure>/g);
  // Two kinds of mistake, two levels with the clean one, and two images.
  assert.deepEqual(plots.map((plot) => plot.match(/<rect /g).length), [8, 8]);
  assert.deepEqual(plots.map((plot) => plot.includes("bound exceeded")), [true, false]);
  assert.match(page, /&#60;b&#62;old\.elf/);
  assert.doesNotMatch(page, /<b>old|NaN/);
});
