import assert from "node:assert/strict";
import { runScripted } from "../../tests/support/scripted_port.ts";

const expect = (text) => ({ action: "uart_expect", text, timeout_s: 5 });
const ask = (text, equals) => [{ action: "uart_ask", text: `${text}\n`, comparator: { equals } }];
const writeAndExpect = (text, says) => [{ action: "uart_write", text: `${text}\n` }, expect(says)];
const after = (pause_ms, send) => [{ pause_ms }, { send }];
const answer = (command, ms, send) => [{ await: command }, ...after(ms, send)];

/** Each side of the time for which a line is waited, and of that in which an answer is soon. */
const PAUSES = [25, 60, 150, 390, 430, 600, 900, 3000];

Deno.test("the rest of a line that paused is no answer, wherever and however long", async () => {
  const line = "boot: self test OK";
  for (const exchange of [ask, writeAndExpect]) {
    for (let cut = "boot: s".length; cut <= line.length - 2; cut++) {
      for (const pause of PAUSES) {
        const boot = [{ send: line.slice(0, cut) }, ...after(pause, `${line.slice(cut)}\r\n`)];
        const verdictOn = async (says, claim) =>
          (await runScripted([...boot, ...answer("GO", 30, `${says}\r\n`)], [
            expect("boot"),
            ...exchange("GO", claim),
          ])).verdict;
        const where = `${exchange.name}, ${pause} ms after ${cut}`;
        const mayBeCaused = exchange === ask && pause === 430;
        assert.equal(await verdictOn("YES", "YES") === "pass", !mayBeCaused, where);
        assert.notEqual(await verdictOn("NO", line.slice(cut).trim()), "pass", where);
      }
    }
  }
});

Deno.test("work under way that ends in OK does not answer for a board that then hangs", async () => {
  for (const exchange of [ask, writeAndExpect]) {
    for (const pause of [150, 600, 3000]) {
      const script = [{ send: "Calibrating... " }, ...after(pause, "OK\r\n")];
      const { last } = await runScripted(script, [expect("Calibrating"), ...exchange("GO", "OK")]);
      assert.equal(last.ok, false);
      assert.match(
        last.summary,
        /`OK` would have matched, but was dropped because it (ended|came)/,
      );
    }
  }
});

Deno.test("a line of dots stays one line across several writes", async () => {
  const script = [
    { send: "Joining.." },
    ...after(300, "."),
    ...after(600, "OK\r\n"),
    ...answer("GO", 5, "NO\r\n"),
  ];
  const wait = { action: "delay", duration_ms: 500 };
  const steps = [
    expect("Joining"),
    writeAndExpect("SET", "")[0],
    wait,
    ...writeAndExpect("GO", "OK"),
  ];
  assert.equal((await runScripted(script, steps)).verdict, "uart_expect_timeout at 5");
});

Deno.test("the prompt that follows a paused answer is no part of the next one", async () => {
  for (const prompt of [undefined, "> "]) {
    const script = (says) => [
      ...answer("ERASE", 2, "Erasing... "),
      ...after(2000, "OK\r\n2 sectors\r\n> "),
      ...answer("PING", 30, `${says}\r\n> `),
    ];
    const steps = (claim) => [...writeAndExpect("ERASE", "Erasing"), ...ask("PING", claim)];
    assert.equal((await runScripted(script("PONG"), steps("PONG"), { prompt })).verdict, "pass");
    const { verdict, last } = await runScripted(script("NO"), steps("OK"), { prompt });
    assert.deepEqual([verdict, last.answer], ["comparator_unmet at 3", "NO"]);
  }
});

Deno.test("the answer to a question may stand on the question's line", async () => {
  const cases = {
    "at once": [2, "Hello\r\nWelcome\r\n"],
    "slowly": [500, "Hello\r\n"],
    "slowly, and then a prompt": [500, "Hello\r\nWelcome\r\n> "],
    "slowly, and then another question": [500, "Hello\r\nWelcome\r\nAge? "],
    "slowly, after a line end": [500, "\r\nHello\r\nWelcome\r\n"],
    "slowly, after its echo": [500, "bob\r\nHello\r\nWelcome\r\n"],
  };
  for (const [name, [ms, says]] of Object.entries(cases)) {
    for (const exchange of [ask, writeAndExpect]) {
      const script = [{ send: "Your name: " }, ...answer("bob", ms, says)];
      const { verdict } = await runScripted(script, [expect("name"), ...exchange("bob", "Hello")]);
      assert.equal(verdict, "pass", name);
    }
  }
});

Deno.test("a prompt of any shape is waited for once, and is known when it comes back", async () => {
  const first = answer("GET", 200, "one\r\ntwo\r\nCommand: ");
  const slow = [...answer("GET", 200, "one\r\ntwo\r\n"), ...after(2000, "Command: ")];
  const steps = [
    { action: "reset" },
    ...ask("GET", "one"),
    ...ask("GET", "one"),
    ...ask("GET", "one"),
  ];
  const { verdict, time } = await runScripted(
    [{ send: "Command: " }, ...first, ...first, ...slow],
    steps,
  );
  assert.deepEqual([verdict, time], ["pass", 400 + 3 * 200 + 2 * 20]);
});

Deno.test("a key reaches a loader at once, and noise is no line", async () => {
  const loader = [{ send: "Press any key" }, ...answer("x", 2, "Loader\r\nv1\r\n")];
  const key = { action: "uart_write", text: "x" };
  const pressed = await runScripted(loader, [expect("any key"), key, expect("Loader")]);
  assert.deepEqual([pressed.verdict, pressed.time], ["pass", 22]);
  const glitch = [{ hex: "ff fe" }, ...answer("GET", 500, "one\r\ntwo\r\n")];
  const asked = await runScripted(glitch, [{ action: "reset" }, ...ask("GET", "one")]);
  assert.deepEqual([asked.verdict, asked.time], ["pass", 20 + 500 + 20]);
});

Deno.test("where two lines may be the answer, neither passes alone", async () => {
  for (const [says, verdict] of [["ERR\r\nOK", false], ["OK\r\nERR", false], ["OK\r\nOK", true]]) {
    const script = [{ send: "PIN: " }, ...answer("12", 200, `${says}\r\n`)];
    const { last } = await runScripted(script, [expect("PIN:"), ...ask("12", "OK")]);
    assert.equal(last.ok, verdict, says);
    if (!verdict) assert.match(last.summary + last.next_step, /set `echo: false`/);
    const told = await runScripted(script, [expect("PIN:"), {
      ...ask("12", "OK")[0],
      echo: false,
    }]);
    assert.equal(told.last.ok, says.startsWith("OK"), says);
  }
});

Deno.test("a rest that is the answer only for want of another gets a warning", async () => {
  for (const [ms, isWarned] of [[2, false], [200, true]]) {
    const script = [{ send: "PIN: " }, ...answer("12", ms, "OK\r\n")];
    const { last } = await runScripted(script, [expect("PIN:"), ...ask("12", "OK")]);
    assert.deepEqual([last.ok, /began before the write/.test(JSON.stringify(last))], [
      true,
      isWarned,
    ]);
  }
});

Deno.test("no kind of progress line answers a command that the board never reads", async () => {
  const lines = [
    ["Erasing sector 1... ", "OK\r\nErasing sector 2... "],
    ["Self test: ", "OK\r\n"],
    ["Test 1: ", "OK\r\nTest 2: "],
    ["Self test: ", "OK", " (12 ms)\r\n"],
    ["[ .. ] net", "\r[ OK ] net\r\n"],
    ["Erase 0%", "\rErase 60%", "\rOK      \r\n"],
    ["Erasing ####", " OK\r\n"],
    ["Loading [===>", " OK\r\n"],
  ];
  for (const [start, first, ...more] of lines) {
    const rest = [...after(2000, first), ...more.flatMap((text) => after(100, text))];
    for (const exchange of [ask, writeAndExpect]) {
      const steps = [expect("boot"), ...exchange("GO", "OK")];
      const { last } = await runScripted([{ send: `boot\r\n${start}` }, ...rest], steps);
      assert.equal(last.ok, false, start);
    }
  }
  const banner = [{ send: "boot: self test " }, ...after(2000, "OK\r\n")];
  assert.equal((await runScripted(banner, [expect("boot"), ...ask("GO", "OK")])).last.ok, false);
  const dots = [{ send: "Joining.." }, ...after(50, "."), ...after(50, ". OK\r\n")];
  const { last } = await runScripted(dots, [expect("Joining.."), ...writeAndExpect("GO", "OK")]);
  assert.equal(last.ok, false);
});

Deno.test("a question shows by its mark, its dots if they are claimed, or its return", async () => {
  const cases = [
    ["Erase all? [y/N] ", "Erase", 300, "OK\r\nDone\r\n"],
    ["Press a key...", "key...", 2, "OK\r\nDone\r\n"],
    ["boot\r\nCommand: ", "boot", 2, "OK\r\nCommand: tick\r\n"],
    ["Ready v1.2", "Ready", 30, "OK\r\n"],
  ];
  for (const [send, claim, ms, says] of cases) {
    const script = [{ send }, ...answer("GO", ms, says)];
    assert.equal(
      (await runScripted(script, [expect(claim), ...ask("GO", "OK")])).verdict,
      "pass",
      send,
    );
  }
});

Deno.test("prompts that take turns are each waited for once", async () => {
  const timeOf = async (rounds) => {
    const round = ["idle", "run"].flatMap((state) => answer("GO", 2, `OK\r\n[${state}]: `));
    const script = [{ send: "boot\r\n[run]: " }, ...Array(rounds).fill(round).flat()];
    const steps = [expect("boot"), ...Array(2 * rounds).fill(ask("GO", "OK")[0])];
    const { verdict, time } = await runScripted(script, steps);
    assert.equal(verdict, "pass");
    return time;
  };
  assert.equal(await timeOf(6) - await timeOf(2), 8 * (2 + 20));
});

Deno.test("a prompt may look like progress, and no later line then answers for the first", async () => {
  for (const prompt of ["==> ", "## ", "... ", "Waiting for command..."]) {
    for (const [says, isOk] of [["ERROR\r\nOK", false], ["OK", true]]) {
      const script = [{ send: `boot\r\n${prompt}` }, ...answer("GO", 200, `${says}\r\n${prompt}`)];
      const { last } = await runScripted(script, [expect("boot"), ...ask("GO", "OK")]);
      assert.equal(last.ok, isOk, prompt);
    }
  }
});

Deno.test("what follows a rest that may have been a wrong answer does not make up for it", async () => {
  const cases = [
    ["boot\r\n[0] cmd: ", "boot", "ERROR\r\n[2] cmd: ", "\\d+"],
    ["Name: ", "Name:", "ERROR\r\n> OK\r\n> ", "OK"],
  ];
  for (const [send, claim, says, pattern] of cases) {
    const steps = [expect(claim), { action: "uart_ask", text: "GO\n", comparator: { pattern } }];
    const { last } = await runScripted([{ send }, ...answer("GO", 150, says)], steps);
    assert.deepEqual([last.ok, last.answer], [false, "ERROR"]);
  }
});

Deno.test("the rest of a row of dots is no answer, even if it never ends", async () => {
  const script = [{ send: "boot\r\nErasing..." }, ...after(900, "OK")];
  const { verdict } = await runScripted(script, [expect("boot"), ...writeAndExpect("GO", "OK")]);
  assert.equal(verdict, "uart_expect_timeout at 3");
});

Deno.test("a port that ends no lines is doubted once", async () => {
  const timeOf = async (rounds) => {
    const script = Array.from({ length: rounds }, (_, n) => answer("GET", 150, `T=${n}C;`)).flat();
    const { verdict, time } = await runScripted(
      script,
      Array(rounds).fill(writeAndExpect("GET", "T=")).flat(),
    );
    assert.equal(verdict, "pass");
    return time;
  };
  assert.equal(await timeOf(6) - await timeOf(2), 4 * (150 + 20));
});
