import assert from "node:assert/strict";
import { runScripted } from "../../../tests/support/scripted_port.ts";

const shell = (...answer) => [{ await: "ls\n" }, { send: "ls\r\n" }, ...answer];
const ask = (comparator, keys = {}) => ({
  action: "uart_ask",
  text: "ls\n",
  until: "prompt",
  comparator,
  ...keys,
});
const SLOW = shell({ send: "a=1\r\n\r\n" }, { pause_ms: 900 }, { send: "  b=2\r\nuart:~$ " });

Deno.test("a whole answer is all lines up to the prompt, however slowly they come", async () => {
  for (
    const [comparator, ok] of [
      [undefined, true],
      [{ equals: "a=1\nb=2\n" }, true],
      [{ equals: "a=1" }, false],
      [{ equals: "b=2" }, false],
      [{ pattern: "^b=(\\d)$", range: { min: 2 } }, true],
      [{ pattern: "a=1\\nb=2" }, true],
      [{ pattern: "ls|uart" }, false],
    ]
  ) {
    const { last, time } = await runScripted(SLOW, [ask(comparator)]);
    assert.deepEqual([last.ok, last.answer, time], [ok, "a=1\nb=2", 920], last.summary);
  }
});

Deno.test("a whole answer leaves out ignored lines, and may be JSON on several", async () => {
  const script = shell({ send: '{\r\n[log] tick\r\n  "a": 1\r\n}\r\n> ' });
  const step = ask({ json: { a: 1 } }, { ignore: "^\\[log" });
  assert.equal((await runScripted(script, [step])).verdict, "pass");
  const hidden = ask({ pattern: "tick" }, { ignore: "^\\[log|>" });
  assert.equal((await runScripted(script, [hidden])).last.answer, '{\n"a": 1\n}');
});

Deno.test("a prompt that shares its line ends the answer too", async () => {
  const answerOf = async (send) => {
    const steps = [{ action: "delay", duration_ms: 100 }, ask()];
    const { last } = await runScripted([{ send: "> " }, ...shell({ send })], steps);
    return last.ok && last.answer;
  };
  assert.equal(await answerOf("a\r\nb> "), "a\nb");
  assert.equal(await answerOf("a\r\n> tick\r\ntock\r\n"), "a");
  assert.equal(await answerOf("a\r\n> quoted\r\n> "), "a\n> quoted");
  for (const hung of ["a -> ", "a > ", "<a>\r\n"]) assert.equal(await answerOf(hung), false, hung);
});

Deno.test("an answer without its prompt, or with noise or a hole, does not pass", async () => {
  const step = ask({ equals: "a=1" });
  const hung = await runScripted(shell({ send: "a=1\r\n" }), [step]);
  assert.match(hung.last.summary, /1 line came within 5 s, but no prompt/);
  const garbled = shell({ send: "a=1\r\n" }, { hex: "ff fe 0d 0a" }, { send: "> " });
  assert.equal((await runScripted(garbled, [step])).verdict, "comparator_unmet at 1");
  const holed = shell({ send: "a=1\r\n" }, { gap: "overrun" }, { send: "\r\n> " });
  assert.equal((await runScripted(holed, [step])).verdict, "serial_bytes_lost at 1");
});

Deno.test("a wrong answer blames the echo only if that would have met the claim", async () => {
  for (const [equals, isBlamed] of [["OK", false], ["ls", true]]) {
    const { last } = await runScripted(SLOW, [ask({ equals }, { until: "line" })]);
    assert.equal(last.summary.includes("`echo: false`"), isBlamed, last.summary);
  }
});
