import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { assertSaidReady } from "./support/example.ts";
import { sh, workspace } from "./support/mod.ts";

async function demoWorkspace() {
  const ws = await workspace();
  await Deno.mkdir(ws.env.TMPDIR = ws.outside.path("temporary files"));
  return ws;
}

Deno.test("the demo shows two green and one red, then three green, and leaves nothing", async () => {
  await using ws = await demoWorkspace();
  await ws.write(ws.benchFile, "not: [a bench file");
  const { code, stdout, output } = await ws.hilt("demo");
  assert.equal(code, 0, output);
  assert.deepEqual(stdout.match(/^(PASS|FAIL) \w+/gm), [
    ...["PASS nominal", "FAIL diagnostic", "PASS recovery"],
    ...["PASS nominal", "PASS diagnostic", "PASS recovery"],
  ]);
  assert.match(stdout, /plans\/diagnostic.yaml:\d+:.*board said .*\+.*"DIAG ON"/s);
  assertSaidReady(stdout);
  assert.match(stdout, /diagnosis +\w+ in read_char, board.c:\d+/);
  assert.ok(!stdout.includes(ws.env.TMPDIR), "it names a file that is gone");
  for (const folder of [ws.root, ws.env.TMPDIR, ws.env.HILT_LOCK_DIR]) {
    assert.deepEqual(readdirSync(folder), []);
  }
});

Deno.test("a kept demo project can be repaired with an editor and make", async () => {
  await using ws = await demoWorkspace();
  const { json } = await ws.hilt("demo", "--keep", "--json");
  assert.deepEqual(json.runs.map(({ ok }) => ok), [true, false, true, true, true, true]);
  const there = { cwd: json.workspace, env: { HILT_CONFIG: json.bench_file } };
  assert.equal((await ws.hilt(["run", "plans/diagnostic.yaml"], there)).code, 1);
  await sh("sed", ["-i", "s/DIAG ENABLE/DIAG ON/", "plans/firmware/main.c"], there);
  await sh("make", ["-C", "plans/firmware"], there);
  assert.equal((await ws.hilt(["run", "plans/diagnostic.yaml"], there)).code, 0);
});

Deno.test("an interrupted demo does not claim success, and removes its folder", async () => {
  await using ws = await demoWorkspace();
  const demo = ws.spawn(["demo"]);
  await demo.waitFor("1. Three plans");
  demo.kill("SIGINT");
  const { code, output } = await demo.finished();
  assert.equal(code, 3, output);
  assert.deepEqual(readdirSync(ws.env.TMPDIR), []);
});

Deno.test("the demo fails when QEMU does, and says what QEMU said", async () => {
  await using ws = await demoWorkspace();
  await ws.outside.write("bin/qemu-system-arm", "#!/bin/sh\necho out of order >&2; exit 1", 0o755);
  ws.env.PATH = `${ws.outside.path("bin")}:${ws.env.PATH}`;
  const { code, output } = await ws.hilt("demo");
  assert.equal(code, 3, output);
  assert.match(output, /out of order/);
  assert.doesNotMatch(output, /PASS/);
});
