import assert from "node:assert/strict";
import { edited, FIXED, repairWorkspace, runOne } from "./support/repair.ts";

const start = (ws, id, ...more) =>
  ws.hilt("trial", "start", id, "--path", id.split("-")[0], "--plan", "tests", ...more);
const finish = async (ws, ...args) => (await ws.hilt("trial", "finish", ...args, "--json")).json;

Deno.test("a trial succeeds by the rule of prove, on its own runs alone", async () => {
  await using ws = await repairWorkspace();
  await start(ws, "hilt-1", "--clean", "--policy-check", "denial", "lock");
  await start(ws, "hilt-late", "--timeout-minutes", "0.001");
  await ws.hilt("run", "tests");
  await start(ws, "hilt-2");
  await ws.hilt("run", "tests", ...FIXED);
  const action = ["--human", "physical", "--duration", "2", "--reason", "replug"];
  await ws.hilt("trial", "note", "hilt-1", ...action, "--policy-check", "denial=passed");

  const { trial } = await finish(ws, "hilt-1");
  assert.deepEqual([trial.outcome, trial.simulated, trial.timeout_s], ["success", true, 3600]);
  assert.ok(trial.first_green_s > 0 && trial.first_green_s <= trial.elapsed_s);
  assert.deepEqual(trial.initial_assertions.map(({ status }) => status), ["passed", "failed"]);
  assert.deepEqual(trial.final_assertions.map(({ status }) => status), ["passed", "passed"]);
  assert.deepEqual(trial.policy_checks, { denial: "passed", lock: "not_tested" });
  assert.deepEqual(Object.keys(trial.human_actions[0]), [
    "time",
    "duration_s",
    "reason",
    "category",
  ]);
  assert.equal((await finish(ws, "hilt-2")).trial.outcome, "failed");
  assert.equal((await finish(ws, "hilt-late")).trial.outcome, "timeout");
  assert.equal((await finish(ws, "hilt-1")).error_type, "invalid_argument");
  assert.match((await start(ws, "HILT-1")).stdout, /has been used/);
  assert.match(
    (await ws.hilt("trial", "summary")).stdout,
    /hilt: 1 of 3 succeeded; first green: median .*failed 1; timeout 1\n.*No comparison/s,
  );
});

Deno.test("a trial sees its runs in a chain that was begun after its start", async () => {
  await using ws = await repairWorkspace();
  await runOne(ws, "tests/diag.yaml");
  const { stateDir } = await runOne(ws, "tests/boot.yaml");
  await start(ws, "hilt-1");
  edited(`${stateDir}/audit.jsonl`, "flash", "flush");
  await ws.hilt("recover");
  await runOne(ws, "tests/diag.yaml");
  await ws.hilt("run", "tests", ...FIXED);
  assert.equal((await finish(ws, "hilt-1")).trial.outcome, "success");
});

Deno.test("a path without hilt is judged from JUnit", async () => {
  await using ws = await repairWorkspace();
  const ids = ["ok", "dropped", "skipped", "same", "error", "idle", "edited", "seen"];
  await Promise.all(ids.map((id) => start(ws, `shell-${id}`)));
  const junit = (name, ...inner) => {
    const cases = inner.map((text, at) => `<testcase name="c${at}">${text}</testcase>`).join(
      "\r\n",
    );
    return ws.write(
      name,
      `\ufeff<?xml version="1.0"?><testsuites><testsuite>${cases}</testsuite></testsuites>`,
    );
  };
  await junit("red.xml", "", '<failure message="no"/>');
  await junit("error.xml", "", "<error/>");
  await junit("green.xml", "", "<system-out><![CDATA[<failure/>]]></system-out>");
  await junit("dropped.xml", "");
  await junit("skipped.xml", "", "<skipped/>");
  const outcome = async (id, first, last, image = "fixed") => {
    const { trial } = await finish(
      ws,
      `shell-${id}`,
      ...["--initial-junit", `${first}.xml`, "--initial-image", "build/example.elf"],
      ...["--final-junit", `${last}.xml`, "--final-image", `build/${image}.elf`],
    );
    return `${trial.outcome}: ${trial.outcome_reason}`;
  };
  assert.match(await outcome("ok", "red", "green"), /^success/);
  assert.match(await outcome("dropped", "red", "dropped"), /^failed.*different cases/);
  assert.match(await outcome("skipped", "red", "skipped"), /^failed: c1 did not pass/);
  assert.match(await outcome("same", "red", "green", "example"), /^failed.*same image/);
  assert.match(await outcome("error", "red", "error"), /^blocked/);
  assert.equal((await finish(ws, "shell-idle")).trial.outcome, "not_run");
  assert.match(await outcome("idle", "red", "green"), /^success/);
  await ws.copy(ws.path("build/example.elf"), "build/red.elf");
  await ws.write("build/example.elf", "another image");
  await ws.hilt("run", "tests/diag.yaml", "--image", "build/red.elf");
  assert.match(await outcome("seen", "red", "green", "red"), /^failed.*red on the final image/);
  await ws.write("tests/diag.yaml", "# weakened\n");
  assert.match(await outcome("edited", "red", "green"), /^failed.*diag.yaml changed/);
});

Deno.test("a path without hilt is compared with simulated runs once it says that it is one", async () => {
  await using ws = await repairWorkspace();
  await ws.write("rules.md", "The same for all.");
  const terms = ["--protocol", "rules.md", "--manifest", "rules.md", "--starter", "abc"];
  await start(ws, "shell-1", ...terms);
  await start(ws, "hilt-1", ...terms);
  await ws.write("red.xml", '<testsuite><testcase name="a"><failure/></testcase></testsuite>');
  await ws.hilt("run", "tests");
  await ws.hilt("run", "tests", ...FIXED);
  await ws.write("green.xml", '<testsuite><testcase name="a"/></testsuite>');
  assert.equal((await finish(ws, "hilt-1", "--simulated")).error_type, "invalid_argument");
  await finish(ws, "hilt-1");
  await finish(
    ws,
    ...["shell-1", "--simulated", "--initial-junit", "red.xml", "--final-junit", "green.xml"],
    ...["--initial-image", "build/example.elf", "--final-image", "build/fixed.elf"],
  );
  const { json } = await ws.hilt("trial", "summary", "--json");
  assert.ok(json.comparison, json.summary);
});
