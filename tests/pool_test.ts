import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn, statOf } from "../core/paths.ts";
import { readJunit } from "./support/junit.ts";
import { startLab, writeWaitingPlans } from "./support/labgrid.ts";
import { eventually, type Workspace } from "./support/mod.ts";

const TAG = { board: "f405" };
const POOL = ["--pool", "board=f405"];

function eventsOn({ stateRoot }: Workspace): string[] {
  return namesIn(join(stateRoot, "hilt")).map((bench) => join(stateRoot, "hilt", bench, "runs"))
    .flatMap((runs) => namesIn(runs).map((run) => join(runs, run, "events.jsonl")))
    .filter(statOf).map((path) => Deno.readTextFileSync(path));
}

const isWaiting = (events: string) =>
  events.includes('"delay"', events.indexOf("\n")) && !events.includes("run_finished");

Deno.test("40 plans on four benches get one verdict each, although a bench dies midway", async () => {
  await using lab = await startLab({
    a: TAG,
    b: TAG,
    c: TAG,
    d: { ...TAG, ssh: "fourth" },
    other: { board: "nrf52" },
  });
  await using ws = await lab.client();
  await ws.addExample("defective");
  await writeWaitingPlans(ws, 39, 400);
  await ws.copy(ws.path("plans/diagnostic.yaml"), "suite/00-red.yaml");

  const hilt = ws.spawn(["run", "suite", ...POOL, "--json", "--junit", "out/junit.xml"]);
  const pid = await lab.sshd.serverPid("b");
  // Frozen for the look, so that it cannot finish its plan between the look and the kill.
  await eventually(() => {
    Deno.kill(pid, "SIGSTOP");
    const events = eventsOn(lab.benches.b);
    const isMidway = events.length > 1 && events.some(isWaiting);
    Deno.kill(pid, isMidway ? "SIGKILL" : "SIGCONT");
    return isMidway;
  });
  const { code, json, output } = await hilt.finished();

  assert.deepEqual([code, json.totals], [1, { passed: 39, failed: 1 }], output);
  const reports: Record<string, string & { place: string }>[] = json.reports;
  assert.deepEqual(
    reports.map((run) => run.test_config_path),
    namesIn(ws.path("suite")).map((name) => `suite/${name}`),
  );
  assert.deepEqual([...new Set(reports.map((run) => run.host))].sort(), ["a", "b", "c", "fourth"]);
  assert.deepEqual(reports.flatMap((run) => run.moved_from?.place ?? []), ["b"]);
  const started = Object.values(lab.benches).flatMap(eventsOn);
  assert.equal(started.length, 41);
  assert.equal(started.filter((events) => events.includes("00-red")).length, 1);
  assert.match(json.warnings[0], /^b was given no more plans/);
  assert.equal(
    new Set((await readJunit(ws.path("out/junit.xml"))).map(({ suite }) => suite)).size,
    40,
  );
  assert.deepEqual(await lab.held(), []);
});

Deno.test("a pool frees its places", async (t) => {
  await using lab = await startLab({ only: TAG });
  await using ws = await lab.client();
  await ws.addExample("fixed");
  await writeWaitingPlans(ws, 2, 600_000);
  const start = async () => {
    const before = eventsOn(lab.benches.only).length;
    const hilt = ws.spawn(["run", "suite", ...POOL, "--json"]);
    await eventually(() => eventsOn(lab.benches.only).slice(before).some(isWaiting));
    return hilt;
  };
  const nominal = (...flags: string[]) =>
    ws.hilt("run", "plans/nominal.yaml", ...POOL, "--json", ...flags);

  await t.step("on a signal, but never those of a call that still lives", async () => {
    const hilt = await start();
    const second = await nominal();
    assert.deepEqual([second.code, second.json.error_type], [3, "device_busy"], second.output);
    assert.match(second.json.summary, /only \(.*-hilt-/);

    hilt.kill("SIGTERM");
    const { code, json } = await hilt.finished();
    assert.deepEqual([code, json.totals], [3, { passed: 0, stopped: 1, not_run: 1 }]);
    assert.deepEqual(await lab.held(), []);
  });

  await t.step("in the next call, after it was killed", async () => {
    const hilt = await start();
    hilt.kill("SIGKILL");
    await hilt.finished();
    assert.notDeepEqual(await lab.held(), []);
    const { code, output } = await nominal("--wait", "60");
    assert.equal(code, 0, output);
    assert.deepEqual(await lab.held(), []);
    assert.deepEqual(namesIn(join(ws.env.XDG_STATE_HOME, "hilt/remote/pools")), []);
  });

  await t.step("after it has waited for a colleague's", async () => {
    await lab.labgrid("-p", "only", "acquire");
    const waiting = nominal("--wait", "100");
    await eventually(async () => (await lab.labgrid("reservations")).includes("state: waiting"));
    await lab.labgrid("-p", "only", "release");
    assert.equal((await waiting).json.place, "only");
    assert.deepEqual(await lab.held(), []);
  });

  await t.step("that cannot be used, and tells of each once", async () => {
    for (const name of ["dead1", "dead2"]) {
      await lab.labgrid("-p", name, "create");
      await lab.labgrid("-p", name, "set-tags", "board=dead", "ssh=keyless");
    }
    const { json, output } = await ws.hilt("run", "suite", "--pool", "board=dead", "--json");
    assert.deepEqual([json.error_type, json.warnings?.length], ["remote_unreachable", 1], output);
    assert.match(json.warnings[0], /^dead\d could not be used/);
    assert.deepEqual(await lab.held(), []);
  });

  await t.step("and takes none for a wrong request", async () => {
    const none = await ws.hilt("run", "suite", "--pool", "board=z80", "--json");
    assert.deepEqual([none.code, none.json.error_type], [2, "no_matching_place"]);
    assert.match((await ws.hilt("run", "suite", "--pool", "f405")).stdout, /not a labgrid tag/);
    const lone = await ws.hilt("run", "suite", "--coordinator", lab.address);
    assert.deepEqual([lone.code, /needs --pool/.test(lone.output)], [2, true], lone.output);
  });
});
