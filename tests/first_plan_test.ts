import assert from "node:assert/strict";
import { exampleFirmware } from "./support/firmware.ts";
import { workspace } from "./support/mod.ts";

Deno.test("init offers a plan for the firmware that it finds, and never replaces one", async () => {
  await using ws = await workspace();
  await ws.copy(exampleFirmware("fixed"), "out/my app.elf");
  await ws.copy(exampleFirmware("fixed"), "out/CMakeFiles/probe.elf");
  await ws.copy("/bin/true", "out/host_tool");
  assert.match((await ws.hilt("init", "--sim")).stdout, /init --plan.*for out\/my app.elf/);
  await assert.rejects(ws.read("plans/first.yaml"));

  const { code, stdout } = await ws.hilt("init", "--plan");
  assert.equal(code, 0);
  assert.match(stdout, /It is simulated: to look for a board/);
  const text = await ws.read("plans/first.yaml");
  const [, schema] = text.match(/^# yaml-language-server: \$schema=(.*)/);
  assert.ok(JSON.parse(await ws.read(`plans/${schema}`)).properties.steps);
  assert.match((await ws.hilt("run", "plans")).stdout, /^PASS first/);

  await ws.write("plans/first.yaml", `${text}# mine\n`);
  assert.equal((await ws.hilt("init", "--plan")).code, 2);
  assert.match(await ws.read("plans/first.yaml"), /# mine/);
});
