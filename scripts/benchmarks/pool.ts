/** Plans that mostly wait, on one labgrid place and on four. Reserving and releasing are counted. */
import assert from "node:assert/strict";
import { startLab, writeWaitingPlans } from "../../tests/support/labgrid.ts";
import { interleave, printRatios, target, timed } from "./support/measure.ts";

const PLANS = 40;
const WAIT_MS = 5000;

const tags = { board: "f405" };
await using lab = await startLab({ a: tags, b: tags, c: tags, d: tags });
await using ws = await lab.client();
await ws.addExample("fixed");
await writeWaitingPlans(ws, PLANS, WAIT_MS);

function suiteOn(tag: string): () => Promise<number> {
  return timed(async () => {
    const { json, output } = await ws.spawn(["run", "suite", "--pool", tag, "--json"]).finished();
    assert.deepEqual(json.totals, { passed: PLANS }, output);
  });
}

console.log(`${PLANS} plans that flash, boot and wait ${WAIT_MS / 1000} s. This takes 5 minutes.`);
const ratios = printRatios(
  await interleave(
    { "four benches": suiteOn("board=f405"), "one bench": suiteOn("name=a") },
    { rounds: 1, warmups: 0 },
  ),
);
target("four benches are at least 3.5 times faster than one", ratios["one bench"] >= 3.5);
target("no place stays locked", (await lab.held()).length === 0);
