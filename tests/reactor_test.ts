import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { assertSaidReady } from "./support/example.ts";
import { HILT, portBench, ptyBoard, qemuBench, run, workspace } from "./support/mod.ts";

const FLASH = { action: "flash", image_path: "build/example.elf" };
const OPEN = { action: "uart_open" };
const BOOT = [FLASH, OPEN, { action: "reset" }, {
  action: "uart_expect",
  text: "boot",
  timeout_s: 60,
}];
const ask = (text, pattern) => ({
  action: "uart_ask",
  text: `${text}\n`,
  comparator: { pattern },
  timeout_s: 60,
});
const WAITING = [OPEN, { action: "uart_write", text: "here\n" }, {
  action: "delay",
  duration_ms: 600_000,
}];

async function example(build = "fixed", changes = {}) {
  const ws = await workspace(qemuBench(changes));
  await ws.addExample(build);
  return ws;
}

Deno.test("a run's folder holds its report, events, plan and logs, with their digests", async () => {
  await using ws = await example();
  // `equals` is met at the CR, so the port could close before the LF is in the log.
  const nominal = await ws.read("plans/nominal.yaml");
  await ws.write("plans/nominal.yaml", nominal.replace(/equals: '(.*)'/, "pattern: '$1\\r\\n'"));
  const { json } = await ws.hilt("run", "plans/nominal.yaml", "--json");
  const digest = (path) =>
    createHash("sha256").update(Deno.readFileSync(ws.path(path))).digest("hex");
  assert.equal(json.test_config_sha256, digest("plans/nominal.yaml"));
  assert.equal(json.firmware[0].sha256, digest("build/example.elf"));
  assert.equal(json.config_in_force.digest, `sha256:${digest(ws.benchFile)}`);
  assert.deepEqual([json.format, json.simulated, Object.keys(json.tools).length], [1, true, 2]);
  assert.deepEqual(json.cleanup.map(({ port_id, action }) => [port_id, action]), [[
    "dut_uart",
    "uart_close",
  ]]);

  const folder = dirname(json.canonical_report_path);
  assert.deepEqual(
    { ...await ws.readJson(`${folder}/report.json`), report_path: json.report_path },
    json,
  );
  assert.deepEqual(await ws.readJson(json.report_path), json);
  assert.equal(digest(`${folder}/plan.yaml`), json.test_config_sha256);
  assert.match(
    await ws.read(`${folder}/dut_uart.uart.log`),
    /^{"event":"boot".*\r\n{"state".*\r\n$/,
  );
  assert.match(await ws.read(`${folder}/events.jsonl`), /"run_started".*"run_finished"/s);
});

Deno.test("a green run fits in ten lines, and a red one leads with its place and evidence", async () => {
  await using ws = await example("defective");
  const green = await ws.hilt("run", "plans/nominal.yaml");
  assert.deepEqual([green.stdout.trimEnd().split("\n").length, green.stderr], [7, ""]);
  const red = await ws.hilt("run", "plans/diagnostic.yaml");
  const [place, claim, said] = red.stdout.split("\n");
  const line = Number(place.match(/^✗ plans\/diagnostic.yaml:(\d+): /)[1]);
  assert.match(
    (await ws.read("plans/diagnostic.yaml")).split("\n").slice(line - 1).join(),
    /^[^-]*- [^-]*DEGRADED/,
  );
  assert.match(claim, /expected .*DEGRADED/);
  assert.match(said, /board said/);
  assertSaidReady(red.stdout);
  assert.match(red.stdout, /left halted/);
});

Deno.test("a terminal gets a spinner and colour, and a board's escapes stay text", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  await ws.writePlan("plan.yaml", [
    OPEN,
    { action: "delay", duration_ms: 500 },
    ask("GO", "^fine$"),
  ]);
  const command = [...HILT, "run", "plan.yaml"].map((word) => `'${word}'`).join(" ");
  const { NO_COLOR: _, ...env } = ws.env;
  const running = run("script", ["-qec", command, "/dev/null"], {
    cwd: ws.root,
    env,
    clearEnv: true,
    stdin: true,
  });
  await board.hear("GO\n");
  await board.send("\x1b]0;title\x07\x1b[2Jbad\n");
  const { code, stdout } = await running;
  assert.equal(code, 1, stdout);
  assert.match(stdout, /[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] 2 {2}delay/);
  assert.ok(
    stdout.includes("\x1b[31m✗") && !stdout.includes("\x1b[2J") && !stdout.includes("\x07"),
  );
});

Deno.test("recovery follows the bench's policy and grants, and never the verdict", async () => {
  const noReset = { debuggers: { dut: { permissions: { allow_reset: false } } } };
  const cases = [
    [{}, "recovered", ["reap_processes", "reset_halt", "probe_target"], undefined],
    [
      { recovery: { auto_recover: "readonly" } },
      "recovered",
      ["reap_processes", "probe_target"],
      undefined,
    ],
    [{ recovery: { auto_recover: "off" } }, "skipped", [], "auto_recover_policy_off"],
    [noReset, "skipped", [], "allow_reset_missing"],
  ];
  for (const [changes, ...expected] of cases) {
    await using ws = await example("fixed", changes);
    await ws.writePlan("plan.yaml", [FLASH, OPEN, {
      action: "uart_expect",
      text: "x",
      timeout_s: 0.01,
    }]);
    const { code, json: { recovery, error_type } } = await ws.hilt("run", "plan.yaml", "--json");
    assert.deepEqual([code, error_type], [1, "uart_expect_timeout"]);
    assert.deepEqual([recovery.outcome, recovery.actions, recovery.reason_not_attempted], expected);
  }
});

Deno.test("a repeat keeps its totals and its first, last and failing iterations", async () => {
  await using ws = await example();
  const long = { action: "repeat", count: 400, steps: [ask("STATUS", "state")] };
  const timed = {
    action: "repeat",
    duration_s: 0.05,
    steps: [{ action: "delay", device: "dut", duration_ms: 10 }],
  };
  const inner = { action: "repeat", count: 2, steps: [ask("STATUS", "READY")] };
  const failing = { action: "repeat", count: 5, steps: [inner, ask("DIAG ON", "DEGRADED")] };
  await ws.writePlan("plan.yaml", [...BOOT, long, timed, failing]);
  const { code, json } = await ws.hilt("run", "plan.yaml", "--json");
  assert.deepEqual([code, json.failed_step, json.error_type], [1, 7, "comparator_unmet"]);

  const [first, second, third] = json.steps.slice(4);
  assert.deepEqual([first.result.iterations_run, first.result.exit_reason], [400, "count"]);
  assert.deepEqual([first.iterations[0].iteration, first.iterations.at(-1).iteration], [1, 400]);
  assert.ok(first.iterations.length < 250);
  assert.equal(second.result.exit_reason, "duration_s");
  const { failed_iteration, failed_nested_step, failed_nested_action, exit_reason } = third.result;
  assert.deepEqual([failed_iteration, failed_nested_step, failed_nested_action], [2, 1, "repeat"]);
  assert.equal(exit_reason, "step_failed");
  assert.match(third.iterations[1].steps[0].iterations[0].steps[0].result.answer, /DEGRADED/);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  Deno.test(`${signal} stops a run with its cleanup and report`, async () => {
    await using board = await ptyBoard();
    await using ws = await workspace(portBench(board.device));
    const running = ws.spawn(["run", await ws.writePlan("plan.yaml", WAITING), "--json"]);
    await board.hear("here\n");
    running.kill(signal);
    const { code, json } = await running.finished();
    assert.deepEqual([code, json.ok, json.error_type, json.stopped], [
      3,
      false,
      "interrupted",
      true,
    ]);
    assert.deepEqual([json.cleanup[0].action, json.recovery], ["uart_close", undefined]);
  });
}

Deno.test("a repeat that never waits can still be interrupted", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const spin = { action: "repeat", duration_s: 600, steps: [{ action: "uart_read" }] };
  const running = ws.spawn([
    "run",
    await ws.writePlan("plan.yaml", [...WAITING.slice(0, 2), spin]),
    "--json",
  ]);
  await board.hear("here\n");
  running.kill("SIGINT");
  assert.equal((await running.finished()).json.error_type, "interrupted");
});

Deno.test("a detached run outlives its command, and can be asked after and stopped", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const { json: { run } } = await ws.hilt(
    "run",
    await ws.writePlan("plan.yaml", WAITING),
    "--detach",
    "--json",
  );
  try {
    await board.hear("here\n");
    const { json } = await ws.hilt("test-reactor-status", "--json");
    assert.deepEqual([json.active_runs, json.runs[0].run_ok], [[run], null]);
  } finally {
    assert.equal((await ws.hilt("stop", run.slice(-6), "--json")).json.state, "stopped");
  }
  const { code, json } = await ws.hilt("test-reactor-status", "--run", run, "--json");
  assert.deepEqual([code, json.state, json.run_ok], [0, "stopped", false]);
  const report = await ws.readJson(json.report_path);
  assert.deepEqual([report.error_type, report.stopped_after_step], ["run_stopped", 2]);

  await ws.writePlan("bad.yaml", [{ action: "nothing" }]);
  assert.equal((await ws.hilt("run", "bad.yaml", "--detach")).code, 2);
  assert.equal((await ws.hilt("stop", "run-unknown", "--json")).json.error_type, "run_not_found");
});

Deno.test("--image stands in for the image that a plan names", async () => {
  await using ws = await example("fixed");
  await Deno.rename(ws.path(FLASH.image_path), ws.path("build/other.elf"));
  const { json } = await ws.hilt([
    "run",
    "../plans/diagnostic.yaml",
    "--image",
    "other.elf",
    "--json",
  ], { cwd: "build" });
  assert.deepEqual([json.ok, json.firmware[0].path], [true, "build/other.elf"]);
});
