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

const afterPrompt = async (prompt, send) => {
  const steps = [{ action: "delay", duration_ms: 100 }, ask()];
  return (await runScripted([{ send: prompt }, ...shell({ send })], steps)).last;
};

Deno.test("a prompt that shares its line ends no answer, and is named", async () => {
  for (const send of ["a\r\nb> ", "a\r\n> quoted\r\n", "<a>", ">> "]) {
    const { ok, next_step } = await afterPrompt("> ", send);
    assert.deepEqual([ok, /line of its own/.test(next_step)], [false, true], send);
  }
  assert.equal((await afterPrompt("> ", "a\r\n> quoted\r\n> ")).answer, "a\n> quoted");
});

Deno.test("a prompt may change its folder, but not its name or sign", async () => {
  assert.equal((await afterPrompt("root:/$ ", "a\r\nroot:/tmp$ ")).answer, "a");
  for (const other of ["cost:$ ", "root:/tmp> "]) {
    assert.equal((await afterPrompt("root:/$ ", `a\r\n${other}`)).ok, false, other);
  }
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
