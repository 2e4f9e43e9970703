import assert from "node:assert/strict";
import { eventually, merge, ptyBoard, run, spawn } from "./mod.ts";

Deno.test("a pty board hears what is written to its device and answers", async () => {
  await using board = await ptyBoard();
  await using host = spawn("socat", [`${board.device},raw,echo=0`, "STDIO"], { stdin: true });
  await host.write("GO\n");
  await board.play([{ await: "GO\n" }, { send: "a", times: 2 }, { hex: "62 0a" }]);
  await host.waitFor("aab\n");
  assert.equal(board.heard, "GO\n");
});

Deno.test("waiting fails, with the cause, when the condition never holds", async () => {
  await assert.rejects(eventually(() => false, { timeoutMs: 1, what: "rain" }), /waiting for rain/);
  await assert.rejects(spawn("echo", ["hay"]).waitFor("needle"), /never printed needle:\nhay/);
  await assert.rejects(run("sleep", ["60"], { timeoutMs: 1 }), /did not end in time/);
});

Deno.test("changes to a bench merge deeply and can remove a key", () => {
  const merged = merge({ a: { b: 1, c: 2 }, d: [1] }, { a: { b: undefined, e: 3 }, d: [2] });
  assert.deepEqual(merged, { a: { c: 2, e: 3 }, d: [2] });
});
