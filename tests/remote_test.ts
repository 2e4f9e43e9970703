/** Work on a bench over ssh. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { sha256 } from "../core/digest.ts";
import { filesIn, statOf } from "../core/paths.ts";
import { readJunit } from "./support/junit.ts";
import { connectMcp } from "./support/mcp.ts";
import { eventually, exampleFirmware, rigFirmware } from "./support/mod.ts";
import { LAST_REPORT, offerOf, remote } from "./support/remote.ts";

const FLASH = { action: "flash", image_path: "build/example.elf" };
const LONG = [FLASH, { action: "delay", device: "dut", duration_ms: 600_000 }];

Deno.test("the repair loop passes over ssh, and the evidence comes back", async () => {
  await using lab = await remote("defective");
  const { ws } = lab;
  const red = await lab.hilt("run", "plans", "--junit", "out/junit.xml", "--html", "out/page.html");
  assert.deepEqual([red.code, red.json.totals], [1, { passed: 2, failed: 1 }], red.output);
  const [failed] = red.json.reports;
  const sent = sha256(await Deno.readFile(ws.path("build/example.elf")));
  assert.deepEqual(failed.firmware, [{ path: "build/example.elf", sha256: sent }]);
  assert.deepEqual([failed.test_config_path, failed.host], ["plans/diagnostic.yaml", "lab"]);
  assert.ok(failed.canonical_report_path.startsWith(ws.home));
  for (const name of ["report.json", "events.jsonl", "plan.yaml", "dut_uart.uart.log"]) {
    const copy = await ws.read(join(dirname(failed.canonical_report_path), name));
    assert.equal(copy, await ws.read(lab.state(`runs/${failed.run}/${name}`)));
  }
  assert.equal((await ws.readJson(".agentic-hil/reports/last-failure.json")).run, failed.run);
  assert.equal((await ws.readJson(LAST_REPORT)).run, failed.run);
  assert.equal(
    new Set((await readJunit(ws.path("out/junit.xml"))).map(({ suite }) => suite)).size,
    3,
  );
  assert.match(await ws.read("out/page.html"), /DIAG ON/);

  const plan = lab.state(`received/${failed.test_config_sha256}`);
  const { ino } = statOf(plan)!;
  assert.equal((await lab.hilt("prove", "plans")).json.error_type, "not_proved");
  await ws.addExample("fixed");
  const green = await lab.hilt("run", "plans");
  assert.deepEqual([green.code, green.json.totals], [0, { passed: 3 }], green.output);
  assert.equal(statOf(plan)!.ino, ino, "a plan that the bench had was sent again");

  for (const path of ["plans", ".", ws.path("plans/diagnostic.yaml")]) {
    const { code, json, output } = await lab.hilt("prove", path);
    assert.deepEqual([code, json.red?.run, json.warnings ?? []], [0, failed.run, []], output);
  }
  await ws.write("plans/diagnostic.yaml", `${await ws.read("plans/diagnostic.yaml")}# edited\n`);
  assert.equal((await lab.hilt("prove", "plans")).json.error_type, "not_proved");
  assert.deepEqual(lab.visits(), []);
});

Deno.test("a red plan that a client removes from its folder still stops a proof", async () => {
  await using lab = await remote("defective");
  const { ws } = lab;
  await lab.hilt("run", "plans/diagnostic.yaml");
  await ws.copy(ws.path("plans/diagnostic.yaml"), "plans/removed.yaml");
  await lab.hilt("run", "plans/removed.yaml");
  await Deno.remove(ws.path("plans/removed.yaml"));
  await ws.addExample("fixed");
  await lab.hilt("run", "plans");
  assert.match((await lab.hilt("prove", "plans")).json.summary, /removed.yaml was red/);
});

Deno.test("step lists, tables, values and the choice of cases reach a bench", async () => {
  await using lab = await remote();
  const { ws } = lab;
  const boot = [{ ...FLASH, image_path: "build/${{ image }}" }, { action: "uart_open" }];
  await ws.write("suite/boot.yaml", JSON.stringify([...boot, { action: "reset" }]));
  await ws.write("suite/rows.csv", "says\nREADY\nNEVER\n");
  await ws.writePlan("suite/other.yaml", [FLASH]);
  await ws.writePlan("suite/status.yaml", {
    tags: ["smoke"],
    setup: [{ action: "include", path: "suite/boot.yaml" }],
    cases: [{
      name: "${{ row.says }}",
      each: { csv: "suite/rows.csv" },
      steps: [{ action: "uart_ask", text: "STATUS\n", comparator: { pattern: "${{ row.says }}" } }],
    }],
  });
  const given = ["suite", "--var", "image=example.elf"];
  const casesOf = async (...flags) => {
    const { json } = await lab.hilt("run", ...given, ...flags);
    return json.reports?.map((run) => run.test_cases.map((it) => `${it.name} ${it.verdict}`)) ??
      json;
  };
  assert.match((await casesOf("--failed")).summary, /selects nothing/);
  assert.deepEqual(await casesOf("--tag", "smoke"), [["READY passed", "NEVER failed"]]);
  assert.deepEqual(await casesOf("--failed"), [["NEVER failed"]]);
  const { json } = await lab.hilt("check", ...given, "--case", "READY");
  assert.deepEqual(json.plans.map(({ summary }) => summary), [
    "suite/status.yaml: 1 case, 4 steps, no findings.",
  ]);
});

Deno.test("one-liners work over ssh, with their exit codes and what is typed", async () => {
  await using lab = await remote();
  const flashed = await lab.hilt("flash", lab.ws.path("build/example.elf"), "--until", "boot");
  assert.deepEqual([flashed.code, flashed.json.artifact.path], [0, "build/example.elf"]);
  assert.equal((await lab.ws.readJson(LAST_REPORT)).run, flashed.json.run);
  assert.equal((await lab.hilt("send", "STATUS", "--expect=--junit", "--timeout", "0.2")).code, 1);
  const args = ["monitor", "--until", "READY", "--for", "60", "--on", "lab"];
  const heard = await lab.ws.hilt(args, { stdin: "STATUS\n" });
  assert.deepEqual([heard.code, /"state":"READY/.test(heard.stdout)], [0, true], heard.output);
});

Deno.test("an agent repairs firmware through `mcp --on`", async () => {
  await using lab = await remote("defective");
  const { ws } = lab;
  await using mcp = await connectMcp(ws, { args: ["mcp", "--on", "lab"] });
  const test = () =>
    mcp.call("test_reactor_run", { test_config_path: ws.path("plans/diagnostic.yaml") });
  assert.equal((await test()).error_type, "comparator_unmet");
  await ws.addExample("fixed");
  assert.equal((await test()).ok, true);
  assert.equal((await mcp.call("handoff")).error_type, "not_supported");
  await Deno.remove(ws.path("build/example.elf"));
  assert.match((await test()).summary, /build\/example.elf does not exist/);
  const outside = await mcp.call("flash_firmware", { image_path: exampleFirmware("fixed") });
  assert.match(outside.summary, /leads outside the workspace/);

  await ws.addExample("fixed");
  const waiting = mcp.call("test_reactor_run", { plan: JSON.stringify({ steps: LONG }) });
  await eventually(async () => (await lab.bench.hilt("status", "--json")).json.active_runs.length);
  Deno.kill(await lab.sshd.serverPid("lab"), "SIGKILL");
  assert.equal((await waiting).error_type, "remote_connection_lost");
  assert.equal((await ws.readJson(LAST_REPORT)).error_type, "remote_connection_lost");

  const again = await mcp.call("test_reactor_run", {
    test_config_path: "plans/nominal.yaml",
    wait_s: 60,
  });
  assert.equal(again.verdict, "passed");
  assert.match(again.warnings[0], /connection to lab is a new one/);
});

Deno.test("two clients at once each flash their own image", async () => {
  await using lab = await remote("fixed");
  await using other = await lab.sshd.client();
  await using first = await connectMcp(lab.ws, { args: ["mcp", "--on", "lab"] });
  await using second = await connectMcp(other, {
    args: ["mcp", "--on", "lab"],
    revision: "2026-07-28",
  });
  const image = { image_path: "build/example.elf" };
  const mine = (await first.call("flash_firmware", image)).artifact.sha256;
  assert.equal((await second.call("flash_firmware", image)).error_type, "artifact_not_found");
  assert.equal((await second.call("flash_firmware", { image_path: "/x.elf" })).ok, false);
  await other.addExample("defective");
  assert.notEqual((await second.call("flash_firmware", image)).artifact.sha256, mine);
  assert.equal((await first.call("flash_firmware", image)).artifact.sha256, mine);

  const bytes = await Deno.readFile(lab.ws.path("build/example.elf"));
  const answer = await (await lab.talk()).ask(offerOf("build/a.elf", bytes));
  assert.deepEqual(answer.wanted, [mine], "a digest alone must not fetch another's image");
});

Deno.test("a cut connection frees the bench, and is no pass", async (t) => {
  await using lab = await remote();
  await lab.ws.writePlan("long.yaml", LONG);
  const status = async () => (await lab.bench.hilt("status", "--json")).json;
  const start = async () => {
    const hilt = lab.ws.spawn(["run", "long.yaml", "--on", "lab", "--json"]);
    return { hilt, id: await eventually(async () => (await status()).active_runs[0]) };
  };
  const isFree = async () =>
    (await status()).devices.every(({ holder }: { holder: unknown }) => !holder);

  await t.step("when the server is killed", async () => {
    const { hilt } = await start();
    Deno.kill(await lab.sshd.serverPid("lab"), "SIGKILL");
    const { code, json } = await hilt.finished();
    assert.deepEqual([code, json.error_type], [3, "remote_connection_lost"]);
    assert.ok(await isFree());
  });
  await t.step("when the client is killed", async () => {
    const { hilt, id } = await start();
    hilt.kill("SIGKILL");
    await eventually(() => lab.visits().length === 0);
    const report = await lab.bench.readJson(lab.state(`runs/${id}/report.json`));
    assert.deepEqual([report.state, report.cleanup_ok], ["stopped", true]);
    assert.ok(await isFree());
  });
  await t.step("on Ctrl-C, which still brings the report", async () => {
    const { hilt, id } = await start();
    hilt.kill("SIGINT");
    const { code, json } = await hilt.finished();
    assert.deepEqual([code, json.state, json.run], [3, "stopped", id]);
  });
});

Deno.test("dumps come back, and a detached run outlives its connection", async () => {
  await using lab = await remote();
  const { ws } = lab;
  await ws.copy(
    await rigFirmware({ "extra.c": "const char stamp[4] = {1, 2, 3, 4};" }, ["-Wl,-u,stamp"]),
    "build/example.elf",
  );
  const dump = [
    FLASH,
    { action: "debug_start", image_path: "build/example.elf" },
    { action: "dump_memory", symbol: "stamp", output_path: "build/stamp.hex" },
    { action: "debug_stop" },
  ];
  const vendors = await ws.write("build/stamp.hex", ":00000001FF\n");
  const refused = await lab.hilt("run", await ws.writePlan("dump.yaml", dump));
  assert.deepEqual([refused.json.error_type, refused.json.steps], ["output_validation_failed", []]);
  await Deno.remove(vendors);
  const dumped = await lab.hilt("run", "dump.yaml");
  assert.equal(dumped.code, 0, dumped.output);
  assert.match(await ws.read("build/stamp.hex"), /01020304/);

  const plan = await ws.writePlan("long.yaml", [
    { ...LONG[1], duration_ms: 1500 },
    ...dump,
    LONG[1],
  ]);
  const { run: id } = (await lab.hilt("run", plan, "--detach")).json;
  await eventually(async () => (await lab.hilt("show", id)).json.steps.length === 5);
  assert.deepEqual((await lab.hilt("status")).json.active_runs, [id]);
  assert.equal((await lab.hilt("stop", id)).json.state, "stopped");
  assert.equal((await lab.hilt("runs")).json.runs[0].run, id);
  await lab.hilt("show", id, "--junit", "out.xml");
  assert.equal(new Set((await readJunit(ws.path("out.xml"))).map(({ suite }) => suite)).size, 1);
  const runs = join(ws.env.XDG_STATE_HOME, "hilt/remote/hosts/lab/runs");
  assert.match(await ws.read(join(runs, id, "outputs/build/stamp.hex")), /01020304/);

  // This dump is written while the agent is still connected, and it leaves without another call.
  const mcp = await connectMcp(ws, { args: ["mcp", "--on", "lab"] });
  const { run } = await mcp.call("test_reactor_run", {
    test_config_path: "dump.yaml",
    detach: true,
  });
  await eventually(() => statOf(lab.state(`runs/${run}/report.json`)));
  await mcp[Symbol.asyncDispose]();
  await eventually(() => !lab.visits().some((name) => name.endsWith(".lock")));
  await lab.hilt("show", run);
  assert.deepEqual(filesIn(join(runs, run, "outputs")), ["build/stamp.hex"]);
});
