/** Three quick ways to weaken a plan. tests/long/ has them all, on real firmware. */
import assert from "node:assert/strict";
import { BOOT_STEPS, edited, FIXED, repairWorkspace, runOne } from "./support/repair.ts";

Deno.test("a choice, a value or a table that weakens a plan proves no fix", async () => {
  await using ws = await repairWorkspace();
  const ask = (text, pattern) => [{ action: "uart_ask", text, comparator: { pattern } }];
  await ws.write("rows.csv", "says\nE_SELF_TEST\n");
  const plan = await ws.writePlan("plan.yaml", {
    vars: { later: "" },
    setup: BOOT_STEPS,
    cases: [
      { name: "status", steps: ask("STATUS\n", "state") },
      {
        name: "self-test",
        skip: "${{ later }}",
        each: { csv: "rows.csv" },
        steps: ask("DIAG ON\n", "${{ row.says }}"),
      },
    ],
  });
  async function refuses(flags, why) {
    const green = await runOne(ws, plan, ...FIXED, ...flags);
    assert.equal(green.verdict, "passed", green.summary);
    const { code, json } = await ws.hilt("prove", plan, "--json");
    assert.equal(code, 1, json.summary);
    assert.match(json.summary, why);
  }
  assert.equal((await runOne(ws, plan)).verdict, "failed");
  await refuses(["--case", "status"], /ran without 1 of its cases/);
  await refuses(["--var", "later=flaky"], /--var later changed after the red/);
  using _ = edited(ws.path("rows.csv"), "E_SELF_TEST", "state");
  await refuses([], /rows.csv changed after the red/);
});
