/** `hilt green` at a shell, and with a remote bench. */
import assert from "node:assert/strict";
import { blocks, givesWay, IMAGE, install, MAIN, project, stop } from "../support/green.ts";
import { qemuBench, workspace } from "../support/mod.ts";
import { BOOT_STEPS, edited } from "../support/repair.ts";
import { startSshd } from "../support/sshd.ts";

Deno.test("green holds only for the plan, the image and the sources that passed", async () => {
  await using ws = await project(await workspace(qemuBench()));
  async function lacks(reason, ...args) {
    const { code, stdout } = await ws.hilt("green", ...args.length ? args : ["my tests"]);
    assert.equal(code, 1, stdout);
    assert.match(stdout, reason);
  }
  await lacks(/diag.yaml has not run. Run it/);
  await Deno.rename(ws.path(IMAGE), ws.path("build/other.elf"));
  await lacks(/needs a build: .*example.elf does not exist/);
  const other = ["my tests", "--image", "build/other.elf"];
  await ws.hilt("run", ...other);
  assert.match((await ws.hilt("green", ...other)).stdout, /^✓ Green in simulation: 1 plan passed/);
  await ws.addExample("defective");
  await lacks(/has not run on this build/);
  {
    using _ = edited(ws.path("my tests/diag.yaml"), "60", "61");
    await lacks(/has changed since it ran/, ...other);
  }
  await ws.write(MAIN, "/* Restored from a backup. */");
  await Deno.utime(ws.path(MAIN), 1000, 1000);
  await lacks(/main.c changed after build\/other.elf/, ...other);

  await ws.writePlan("idle.yaml", BOOT_STEPS.slice(0, 1));
  await ws.hilt("run", "idle.yaml");
  await lacks(/claimed nothing/, "idle.yaml");
});

Deno.test("for a remote bench, setup installs a hook that sees the client's edits", async () => {
  await using sshd = await startSshd();
  await using bench = await workspace(qemuBench({ artifacts: { allow_upload: true } }));
  await sshd.addBench("lab", bench);
  await using ws = await project(await sshd.client());
  assert.equal((await install(ws, "--on", "lab")).code, 0);
  const { args } = (await ws.readJson(".mcp.json")).mcpServers.hilt;
  assert.deepEqual(args.slice(-3), ["mcp", "--on", "lab"]);
  const covered = await ws.hilt("run", "my tests", "--on", "lab", "--coverage", "lcov.info");
  assert.match(covered.output, /--coverage needs the sources/);
  await ws.hilt("run", "my tests", "--on", "lab");
  assert.deepEqual(await stop(ws), {});
  await ws.write(MAIN, "/* Edited. */");
  await Deno.utime(ws.path(IMAGE), new Date(), new Date());
  await ws.hilt("run", "my tests", "--on", "lab");
  await blocks(ws, /main.c changed/);
  await sshd.addScript("down", "exit 1");
  await install(ws, "--on", "down");
  await givesWay(ws, /No bench answers at down/);
});
