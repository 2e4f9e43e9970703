import assert from "node:assert/strict";
import { runScripted } from "../../tests/support/scripted_port.ts";

const lastOn = async (prompt, reply, keys) =>
  (await runScripted([{ send: prompt }, { await: "get" }, { send: reply }], [
    { action: "uart_expect", text: "dev>", timeout_s: 5 },
    { action: "uart_ask", text: "get\n", ...keys },
  ])).last;

Deno.test("a prompt and an echo stay what they are when nothing is erased after them", async () => {
  for (const [end, erase] of [["\n", "\x1b[K"], ["\r", "\x1b[0K"], ["\r\n", "\x1b[J"]]) {
    for (const until of ["line", "prompt"]) {
      for (const [says, isOk] of [["OK", true], [`ERR${end}OK`, false]]) {
        const prompt = `dev> ${erase}`;
        const reply = `get${erase}${end}${says}${end}${prompt}`;
        const last = await lastOn(prompt, reply, { until, comparator: { equals: "OK" } });
        assert.equal(last.ok, isOk, JSON.stringify([reply, until]));
      }
    }
  }
});

Deno.test("the bytes of an answer start after an editor's last redrawing of the command", async () => {
  const echo = ["g", "ge", "get"].map((typed) =>
    `\rdev> ${typed}\x1b[0K\r\x1b[${5 + typed.length}C`
  );
  const last = await lastOn("dev> ", `${echo.join("")}\r\nOK\r\ndev> `, {
    comparator: { hex: "4f 4b" },
  });
  assert.equal(last.ok, true, last.summary);
});
