/** `hilt green` as the Stop hook that `setup` installs. */
import assert from "node:assert/strict";
import { blocks, givesWay, IMAGE, install, MAIN, project, stop } from "./support/green.ts";
import { portBench, qemuBench, workspace } from "./support/mod.ts";

Deno.test("the hook blocks after an edit, a build and a red run, but not for ever", async () => {
  await using ws = await project(await workspace(qemuBench()));
  const theirs = { hooks: [{ type: "command", command: "make lint" }] };
  await ws.write(".claude/settings.json", JSON.stringify({ hooks: { Stop: [theirs] } }));
  await install(ws, "--bench", "test");
  await install(ws);
  const { Stop } = (await ws.readJson(".claude/settings.json")).hooks;
  assert.deepEqual([Stop.length, Stop[0]], [2, theirs]);

  await ws.hilt("run", "my tests");
  assert.deepEqual(await stop(ws), {});
  await ws.write(MAIN, "/* Edited. */");
  await ws.write("Makefile", "CFLAGS = -O3");
  await blocks(ws, /main.c and 1 other file changed after build\/example.elf was built. Build it/);
  await ws.addExample("defective");
  await blocks(ws, /diag.yaml has not run on this build of build\/example.elf/, true);
  await ws.hilt("run", "my tests");
  await blocks(ws, /diag.yaml failed in run-.*READY/, true);
  await givesWay(ws, /NOT green. The agent was sent back 3 times.\n.*diag.yaml failed/);
  await blocks(ws, /failed/);

  await ws.addExample("fixed");
  await ws.hilt("run", "my tests");
  await blocks(ws, /changed after build\/example.elf was built/);
  await Deno.remove(ws.path(IMAGE));
  await ws.addExample("fixed");
  await ws.hilt("run", "my tests");
  assert.deepEqual(await stop(ws, true), {});
  await ws.hilt("revoke", "debuggers.dut.allow_flash");
  await givesWay(ws, /cannot mend this.\n.*allow_flash/);
  await ws.writeBench(qemuBench({ com_ports: portBench(ws.path("unplugged")).com_ports }));
  await ws.hilt("run", "my tests");
  await givesWay(ws, /met bench trouble/);
  assert.equal((await ws.hilt("green", "my tests")).code, 3);
});
