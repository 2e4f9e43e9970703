import assert from "node:assert/strict";
import { connectMcp } from "./support/mcp.ts";
import { DIAG_PLAN, edited, FIXED, repairWorkspace, runOne } from "./support/repair.ts";

async function missing(ws, ...plans) {
  const { code, json } = await ws.hilt("prove", ...plans, "--json");
  assert.equal(code, json.ok ? 0 : 1, json.summary);
  return json.missing;
}

Deno.test("a fix is proved by a red, then greens on one image, from vouched reports", async () => {
  await using ws = await repairWorkspace();
  await runOne(ws, "tests/diag.yaml", ...FIXED);
  assert.equal(await missing(ws, "tests/diag.yaml"), "first_red");

  const red = await runOne(ws, "tests/diag.yaml");
  assert.equal(await missing(ws, "tests/diag.yaml"), "green");
  await runOne(ws, "tests/boot.yaml");
  await runOne(ws, "tests/diag.yaml", ...FIXED);
  assert.equal(await missing(ws, "tests"), "one_image");

  await runOne(ws, "tests/boot.yaml", ...FIXED);
  const { code, stdout } = await ws.hilt("prove", "tests");
  assert.equal(code, 0);
  assert.match(stdout, new RegExp(`Proved in simulation, not on a board.*red +${red.run}`, "s"));

  {
    using _ = edited(`${red.dir}/report.json`, "Step", "step");
    assert.equal(await missing(ws, "tests"), "first_red");
  }
  await ws.writePlan("tests/more.yaml", { ...DIAG_PLAN, fail_on: ["DEGRADED"] });
  await runOne(ws, "tests/more.yaml", ...FIXED);
  await Deno.remove(ws.path("tests/more.yaml"));
  assert.equal(await missing(ws, "tests"), "unchanged");
  const named = await ws.hilt("prove", "tests/diag.yaml");
  assert.match(named.stdout, /^✓.*! tests\/more.yaml was red on the proved image/s);

  using _ = edited(ws.path("tests/boot.yaml"), "60", "61");
  assert.equal(await missing(ws, "tests/boot.yaml", "tests/diag.yaml"), "unchanged");
});

Deno.test("a red on a file that loads the same program speaks against a proof", async () => {
  await using ws = await repairWorkspace();
  const fixed = await Deno.readFile(ws.path("build/fixed.elf"));
  await Deno.writeFile(ws.path("build/twin.elf"), new Uint8Array([...fixed, 0]));
  await ws.write("tests/other.yaml", JSON.stringify({ ...DIAG_PLAN, fail_on: ["DEGRADED"] }));
  await runOne(ws, "tests/diag.yaml");
  await runOne(ws, "tests/other.yaml", "--image", "build/twin.elf");
  await runOne(ws, "tests/diag.yaml", ...FIXED);
  const { stdout } = await ws.hilt("prove", "tests/diag.yaml");
  assert.match(stdout, /tests\/other.yaml was red on the proved image/);
});

Deno.test("a weakened plan, an inline plan or another bench file proves nothing", async () => {
  await using ws = await repairWorkspace();
  await runOne(ws, "tests/diag.yaml");
  {
    await using mcp = await connectMcp(ws);
    const plan = (await ws.read("tests/diag.yaml")).replace("example.elf", "fixed.elf");
    assert.equal((await mcp.call("test_reactor_run", { plan: `name: diag\n${plan}` })).ok, true);
    assert.equal(await missing(ws, "tests/diag.yaml"), "green");
  }
  await ws.writePlan("tests/diag.yaml", DIAG_PLAN.steps.slice(0, -1));
  assert.equal((await runOne(ws, "tests/diag.yaml", ...FIXED)).ok, true);
  assert.equal(await missing(ws, "tests/diag.yaml"), "unchanged");

  await ws.writePlan("tests/diag.yaml", DIAG_PLAN);
  await Deno.writeTextFile(ws.benchFile, "# edited\n", { append: true });
  await runOne(ws, "tests/diag.yaml", ...FIXED);
  assert.equal(await missing(ws, "tests/diag.yaml"), "one_bench");
});
