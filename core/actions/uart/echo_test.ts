import assert from "node:assert/strict";
import { checkUnderEverySplit } from "../../../tests/support/console_cases.ts";
import { runScripted } from "../../../tests/support/scripted_port.ts";
import {
  absent,
  ask,
  delay,
  expect,
  GREET,
  on,
  PROMPT,
  read,
  SHELL,
  until,
  write,
} from "../../../tests/support/shell_script.ts";

const LOG = "[00:00:01.250,000] \x1b[0m<inf> pump: tick\x1b[0m\r\n";
const LONG = `pump set mode OK ${"x".repeat(70)} DONE`;
const SPEED = "speed 100\n";
const SPEED_OK = { pattern: "speed (\\d+)", range: { min: 1, max: 110 } };

const ECHOES = {
  "with its line end as written": [SPEED, 200],
  "after a late prompt": [`${PROMPT}speed 100\r\n`],
  "after a late prompt of several words": ["my board v2> speed 100\r\n"],
  "in slow pieces": ["spe", 100, "ed 1", 100, "00", 100, "\r\n"],
  "broken by a narrow terminal": ["speed 1\r\n00\r\n"],
  "broken as readline does": ["speed 1 \r00\r\n"],
  "with a log line in its middle": [`speed 1${LOG}`, 100, "00\r\n"],
  "with other text in its middle": ["speed 1tick\r\n00\r\n"],
  "with a log line before its end": [`speed 100${LOG}\r\n`],
  "drawn anew after a log line": [`speed 1\x1b[15D\x1b[J${LOG}${PROMPT}speed 100\r\n`],
  "with a completion shown ahead of it": ["s\x1b[speed\x1b[up\x1b7eed\x1b8eed 100\r\n"],
  "drawn anew at each key": ["\resp> speed 1\x1b[0K\resp> speed 100\x1b[0K\resp> speed 100\r\n"],
};

const CLAIMS = {
  uart_read: [write(SPEED), read(SPEED_OK)],
  uart_ask: [ask(SPEED, SPEED_OK, { ignore: "tick" })],
  com_send: [{ action: "com_send", text: "speed 100", expect: "speed 1" }],
};

for (const [how, echo] of Object.entries(ECHOES)) {
  Deno.test(`an echo ${how} is no answer, and hides none`, async () => {
    for (const [name, steps] of Object.entries(CLAIMS)) {
      for (const [answer, verdict] of [["ERROR\r\n", "fail"], ["at speed 100\r\n", "pass"]]) {
        const board = on(SPEED, ...echo, answer);
        if (name === "uart_read") await checkUnderEverySplit({ name, verdict, board, steps });
        assert.equal((await runScripted(board, steps)).last.ok, verdict === "pass", name);
        const [first, later] = [[...SHELL, ...board], [...GREET, ...steps]];
        assert.equal((await runScripted(first, later)).last.ok, verdict === "pass", name);
      }
    }
    const { last } = await runScripted(on(SPEED, ...echo, "no\r\n"), [write(SPEED), until("d 1")]);
    assert.equal(last.until_matched, false);
  });

  Deno.test(`an echo ${how} is no sign of life`, () =>
    checkUnderEverySplit({
      name: how,
      verdict: "fail",
      failure: "port_silent at 2",
      board: on(SPEED, ...echo),
      steps: [write(SPEED), absent],
    }));
}

const CASES = {
  "no piece of a long echo answers, though the shell then hangs": ["fail", [
    { send: PROMPT },
    ...on(`${LONG}\n`, `${LONG.slice(0, 72)}\r\n${LONG.slice(72)}`),
  ], [delay, ask(`${LONG}\n`, { pattern: "OK|DONE" })]],
  "the answer follows an echo that was broken at column 80": ["pass", [
    { send: PROMPT },
    ...on(`${LONG}\n`, `${LONG.slice(0, 72)}\r\n${LONG.slice(72)}\r\nargc = 6\r\n${PROMPT}`),
  ], [delay, ask(`${LONG}\n`, { equals: "argc = 6" })]],
  "a command that is typed in several writes has one echo": [
    "fail",
    [...on("speed ", "speed "), ...on("100\n", "100\r\nERROR\r\n")],
    [write("speed "), delay, write("100\n"), read(SPEED_OK)],
  ],
  "each line of a write has its echo": [
    "fail",
    on("go\nOK\n", "go\r\nNO\r\n> OK\r\nNO\r\n"),
    [write("go\nOK\n"), expect("OK")],
  ],
  "the second line of a first write has its echo after a prompt of any shape": [
    "fail",
    on("go\rOK\r", "go\r\nNO\r\nEnter a command : OK\r\nNO\r\n"),
    [write("go\rOK\r"), expect("OK")],
  ],
  "a first echo is known by its late prompt of any shape, once that stands again": [
    "fail",
    on(SPEED, "Enter a value : speed 100\r\nERROR\r\nEnter a value : "),
    [write(SPEED), read(SPEED_OK)],
  ],
  "the answer follows an echo after such a prompt": [
    "pass",
    on(SPEED, "Choice? speed 100\r\nOK\r\nChoice? "),
    [ask(SPEED, { equals: "OK" })],
  ],
  "a first answer may end in its command": [
    "pass",
    on("foo\n", "Unknown command: foo\r\n"),
    [ask("foo\n", { equals: "Unknown command: foo" })],
  ],
  "pipelined commands have their answers between their echoes": [
    "pass",
    on("A\nB\n", "A\r\none\r\nB\r\ntwo\r\n"),
    [write("A\n"), write("B\n"), read({ pattern: "\\w+" }), read({ equals: "two" })],
  ],
  "what precedes even the first echo is no answer": [
    "fail",
    on("B\n", "OK\r\nB\r\nERROR\r\n"),
    [ask("B\n", { equals: "OK" })],
  ],
  "a port that echoes is waited for, however late its echo": [
    "fail",
    [...SHELL, ...on("B\n", "OK\r\n", 900, "B\r\nERROR\r\n")],
    [...GREET, write("B\n"), expect("OK")],
  ],
  "a shell that only echoes the very bytes is no loopback": [
    "fail",
    [...SHELL, ...on(SPEED, SPEED)],
    [...GREET, write(SPEED), expect("speed 100")],
  ],
  "a board that printed a banner and hangs after the echo is no loopback": [
    "fail",
    [{ send: "boot: v1\r\n" }, ...on(SPEED, SPEED)],
    [expect("boot:"), write(SPEED), expect("speed 100")],
  ],
  "after a password, an echo is still no answer": ["fail", [
    ...on("login\n", "login\r\nPassword:\r\n"),
    ...on("secret\n", "Welcome\r\n"),
    ...on(SPEED, "speed 100\r\n"),
  ], [ask("login\n"), write("secret\n"), expect("Welcome"), write(SPEED), read(SPEED_OK)]],
  "a command that the boot swallowed does not make the next echo an answer": [
    "fail",
    [...on("hi\n", "boot: v1\r\n"), ...on(SPEED, "speed 100\r\n", 100, "ERROR\r\n")],
    [write("hi\n"), expect("boot:"), write(SPEED), read(SPEED_OK)],
  ],
  "a password has no echo, and still an answer": [
    "pass",
    [...SHELL, ...on("secret\n", "\r\nWelcome\r\n")],
    [...GREET, write("secret\n"), expect("Welcome")],
  ],
  "an answer may start as its command does": [
    "pass",
    [...on("r", "ready\r\n"), ...on("OK?\n", "OK\r\n"), ...on("T\n", "T=25\r\n")],
    [write("r"), expect("ready"), ask("OK?\n", { equals: "OK" }), ask("T\n", { equals: "T=25" })],
  ],
  "where nothing was echoed before, an answer may repeat its command": [
    "pass",
    [...on("hi\n", "hello\r\n"), ...on("ON\n", "ON\r\n")],
    [ask("hi\n"), write("ON\n"), read({ equals: "ON" })],
  ],
  "a claim may spell out the echo before the answer": [
    "pass",
    on("AT\r", "AT\r\r\nOK\r\n"),
    [write("AT\r"), read({ pattern: "AT\\s+OK" })],
  ],
  "`echo: false` takes the echo": ["pass", on("ON\n", "ON\r\n"), [
    write("ON\n"),
    expect("ON", { echo: false }),
  ]],
  "a bus's echo of a binary request is no answer": [
    "fail",
    [{ await: "\x01\x03\x00\x02" }, { hex: "01030002" }, { pause_ms: 50 }, { hex: "018302" }],
    [{ action: "uart_write", hex: "01030002" }, read({ hex: "0103" })],
  ],
  "a binary answer may start as its request does": [
    "pass",
    [{ await: "\x01\x03\x00\x02" }, { hex: "0103022a" }],
    [{ action: "uart_write", hex: "01030002" }, read({ hex: "010302" })],
  ],
  "a prompt after the echo is a sign of life": [
    "pass",
    on("go\n", `go\r\n${PROMPT}`),
    [write("go\n"), absent],
  ],
  "text from before a command is no sign of life after it": [
    "fail",
    [{ send: "tick\r\n" }],
    [delay, write("go\n"), absent],
  ],
  "a claim before uart_absent is still the last": [
    "fail",
    [{ send: "OK\r\n" }, ...on("go\n", "NO\r\n")],
    [delay, write("go\n"), expect("OK"), absent],
  ],
  "an echo's line end meets no pattern": ["fail", on("go\n", "go\r\n"), [
    write("go\n"),
    read({ pattern: ".+" }),
  ]],
  "keys before a command are no part of its echo": [
    "fail",
    on(SPEED, `^C\r\n${PROMPT}speed 100\r\nERROR\r\n`),
    [write(`\x03${SPEED}`), read(SPEED_OK)],
  ],
  "an echo of letters beyond ASCII is no answer": [
    "fail",
    on("set 21°\n", "set 21°\r\nERROR\r\n"),
    [write("set 21°\n"), expect("21°")],
  ],
  "where nothing is pipelined, what precedes the echo meets no earlier claim either": [
    "fail",
    [...SHELL, ...on("B\n", `OK\r\nB\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write("B\n"), expect("OK"), expect("uart:~$")],
  ],
  "a command that is followed by a key has its echo": [
    "fail",
    [...SHELL, ...on("say OK\r\x04", `say OK\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write("say OK\r\x04"), expect("OK")],
  ],
  "so has one that a key cancels": [
    "fail",
    [...SHELL, ...on("say OK\x03", `say OK\r\n${PROMPT}`)],
    [...GREET, write("say OK\x03"), expect("OK")],
  ],
  "a key that has no echo does not hide those of a pasted script": [
    "fail",
    [...on("\x05", "\r\npaste mode\r\n=== "), ...on("a\rsay OK\r", "a\r\n=== say OK\r\n=== ")],
    [write("\x05"), expect("==="), write("a\rsay OK\r"), expect("OK")],
  ],
  "nor does one in the same write": [
    "fail",
    on("\x05a\rsay OK\r", "\r\npaste mode\r\n=== a\r\n=== say OK\r\n=== "),
    [write("\x05a\rsay OK\r"), expect("OK")],
  ],
  "a script has its echoes though a key is written before they come": [
    "fail",
    on("a\rsay OK\r\x04", "a\r\nnext: say OK\r\nERROR\r\n"),
    [write("a\rsay OK\r"), write("\x04"), expect("OK")],
  ],
  "lines that a shell joins, since it waits for a CR, are no answer": [
    "fail",
    [...SHELL, ...on("x=1\nx2\nsay OK\n", "x=1x2say OK")],
    [...GREET, write("x=1\nx2\nsay OK\n"), expect("OK")],
  ],
  "a first answer may be a part of its command": [
    "pass",
    on("status?\n", "status\r\n"),
    [ask("status?\n", { equals: "status" })],
  ],
  "a first answer may list its command": [
    "pass",
    on("help\n", "Commands:\r\n  help\r\n"),
    [write("help\n"), read({ pattern: "Commands:\\s+help" })],
  ],
  "a long first answer may be made of its command's letters": [
    "pass",
    on('echo "error count is zero today"\n', "error count is zero today\r\n"),
    [write('echo "error count is zero today"\n'), expect("zero")],
  ],
  "the second line of a write has its echo though that lacks a character": [
    "fail",
    [...SHELL, ...on("md\nset mode OK\n", `md\r\n${PROMPT}et mode OK\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write("md\nset mode OK\n"), expect("mode OK")],
  ],
  "a command after Ctrl-U has its echo": [
    "fail",
    [...SHELL, ...on("ab\x15say OK\n", `ab\b\b  \b\bsay OK\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write("ab\x15say OK\n"), expect("OK")],
  ],
  "so has one that the Up key recalls": [
    "fail",
    [...SHELL, ...on("\x1b[A\n", `hi\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write("\x1b[A\n"), expect("hi")],
  ],
  "a shell's question is answered without an echo": ["pass", [
    ...SHELL,
    ...on("login\n", "login\r\nPassword: "),
    ...on("secret\n", `\r\nWelcome\r\n${PROMPT}`),
  ], [...GREET, write("login\n"), expect("Password:"), write("secret\n"), expect("Welcome")]],
  "a first answer may be its request less a member": [
    "pass",
    on('{"id":1,"set":1,"led":"on","level":50}\n', '{"id":1,"led":"on","level":50}\r\n'),
    [ask('{"id":1,"set":1,"led":"on","level":50}\n', { json: { level: 50 } })],
  ],
  "a frame of text may be answered with its own words": [
    "pass",
    on("\x02LED=1\x03", "\x06LED=1\r\n"),
    [write("\x02LED=1\x03"), expect("LED=1")],
  ],
  "a short binary exchange shows that a bus has no echo": [
    "pass",
    [...on("\x7f", "y"), { await: "\x01\x03\x00\x10" }, { hex: "010300101234" }],
    [
      { action: "uart_ask", hex: "7f" },
      { action: "uart_ask", hex: "01030010", comparator: { hex: "0103" } },
    ],
  ],
  "an echo that a log line has erased is not cut short, however it comes back": [
    "fail",
    [...SHELL, ...on(SPEED, `speed 1\x1b[2K\r${LOG}${PROMPT}sxpeed 100\r\nERROR\r\n${PROMPT}`)],
    [...GREET, write(SPEED), expect("100")],
  ],
  "noise meets no pattern": [
    "fail",
    [{ await: "go\n" }, { hex: "fefff80d0a" }],
    [write("go\n"), read({ pattern: ".+" })],
  ],
  "noise before the answer is passed over": [
    "pass",
    [{ await: "go\n" }, { hex: "fefff80d0a" }, { send: "OK\r\n" }],
    [ask("go\n", { equals: "OK" })],
  ],
};

for (const [name, [verdict, board, steps]] of Object.entries(CASES)) {
  Deno.test(name, () => checkUnderEverySplit({ name, verdict, board, steps }));
}

Deno.test("an echo that the shell altered is no answer, and hides none", async () => {
  for (const echo of ["sped 100", "SPEED 100", "speed_rpm 100"]) {
    for (const [answer, verdict] of [["ERROR", "fail"], ["at 100", "pass"]]) {
      const board = [...SHELL, ...on(SPEED, `${echo}\r\n${answer}\r\n${PROMPT}`)];
      const steps = [...GREET, write(SPEED), expect("100")];
      await checkUnderEverySplit({ name: echo, verdict, board, steps });
      const asked = await runScripted(board, [...GREET, ask(SPEED, { pattern: "100" })]);
      assert.equal(asked.last.ok, verdict === "pass", asked.last.summary);
    }
  }
});

Deno.test("nor is the completed echo of a boot's first command", async () => {
  const completions = {
    "sp 100\n": "s\x1b[speed\x1b[up\x1b[seed\x1b[ueed 100",
    "sp\t100\n": "speed 100",
  };
  for (const [command, echo] of Object.entries(completions)) {
    for (const [answer, verdict] of [["ERROR", "fail"], ["at speed 100", "pass"]]) {
      const board = [{ send: "> " }, ...on(command, `${echo}\r\n`, 300, `${answer}\r\n> `)];
      for (const steps of [[write(command), read(SPEED_OK)], [ask(command, SPEED_OK)]]) {
        await checkUnderEverySplit({ name: echo, verdict, board, steps: [delay, ...steps] });
      }
    }
  }
});

const SET = "set ssid=plant-0042 server=mqtt.example.org port=8883 mode=tls";
const DAMAGED = {
  "lacks what is not ASCII": ["t 8883 °C", "t 8883 C"],
  "has lost characters": [SET, "set sid=plant-042 server=mqt.example.org port=8883 mde=tl"],
  "has lost characters after it wrapped": [SET, `${SET.slice(0, 30)}\r\nt.exmple.or port=8883 ms`],
  "is cut short": [SET, SET.slice(0, -6)],
};

for (const [how, [command, echo]] of Object.entries(DAMAGED)) {
  Deno.test(`an echo that ${how} is no answer, and hides none`, async () => {
    const text = `${command}\n`;
    for (const [answer, verdict] of [["ERROR", "fail"], ["Listening on 8883", "pass"]]) {
      const board = on(text, `${echo}\r\n${answer}\r\n${PROMPT}`);
      const steps = [write(text), expect("8883")];
      await checkUnderEverySplit({ name: how, verdict, board, steps });
      for (const later of [steps, [ask(text, { pattern: "8883" })]]) {
        const { last } = await runScripted([...SHELL, ...board], [...GREET, ...later]);
        assert.equal(last.ok, verdict === "pass", last.summary);
      }
    }
  });
}

Deno.test("a command that ends in LF and is only echoed gets the advice to try CR", async () => {
  const advises = async (command, said) => {
    const { last } = await runScripted(on(command, said), [ask(command, { equals: "OK" })]);
    assert.equal(last.ok, false);
    return /carriage return/.test(last.next_step);
  };
  assert.equal(await advises("go\n", "go\n"), true);
  assert.equal(await advises("go\n", "go\r\nNO\r\n"), false);
  assert.equal(await advises("go\r\n", "go\r\n"), false);
  const stuck = [...on("a\n", "a\r\nOK\r\n"), ...on("go\n", "go\r\n")];
  const { verdict, last } = await runScripted(stuck, [ask("a\n"), ask("go\n")]);
  assert.match(verdict, /at 2$/);
  assert.doesNotMatch(last.next_step ?? "", /carriage return/);
});

Deno.test("a port's declared echo and prompt need no earlier command", async () => {
  const passes = async (...args) => (await runScripted(...args)).last.ok;
  const late = on("B\n", "OK\r\n", 500, "B\r\nERROR\r\n");
  assert.equal(await passes(late, [ask("B\n", { equals: "OK" })], { echo: true }), false);
  assert.equal(await passes(on("B\n", "B\n"), [write("B\n"), expect("B")], { echo: true }), false);
  assert.equal(await passes(on("B\n", "B\r\n"), [ask("B\n")], { echo: false }), true);
  const menu = on("B\n", "Your choice: B\r\nOK\r\n");
  assert.equal(
    await passes(menu, [ask("B\n", { equals: "OK" })], { prompt: "Your choice: " }),
    true,
  );
});

Deno.test("a command that only its prompt follows is judged at once", async () => {
  const play = (comparator) =>
    runScripted(on("log off\n", `log off\r\n${PROMPT}`), [ask("log off\n", comparator)]);
  for (
    const [comparator, ok] of [[undefined, true], [{ equals: "OK" }, false], [
      { pattern: "\\w" },
      false,
    ]]
  ) {
    const { last, time } = await play(comparator);
    assert.deepEqual([last.ok, time], [ok, 20]);
    assert.match(last.summary, /Only the prompt/);
  }
});

Deno.test("a loopback is waited for once, and then not at all", async () => {
  for (const [text, first] of [["ping\n", 20], ["ping", 20], ["a\r\nping\r\n", 250]]) {
    const timeOf = async (rounds) => {
      const [board, steps] = [on(text, text), [write(text), expect("ping")]];
      const run = await runScripted(
        Array(rounds).fill(board).flat(),
        Array(rounds).fill(steps).flat(),
      );
      assert.equal(run.verdict, "pass");
      return run.time;
    };
    assert.equal(await timeOf(1), first);
    // Only quiet ends an answer that has no line end.
    assert.equal(await timeOf(50), text.endsWith("\n") ? first : 49 * 20);
  }
});

Deno.test("firmware that only echoes meets a claim on the whole line, and none on a part", async () => {
  const lastOn = async (claim, ...before) =>
    (await runScripted(on("LED ON\n", "LED ON\n"), [...before, write("LED ON\n"), claim])).last;
  const reset = { action: "reset" };
  for (const part of [expect("ON"), read({ pattern: "O(N|FF)" })]) {
    assert.match((await lastOn(part, reset)).summary, /echo is no answer.*`echo: false`/);
    assert.equal((await lastOn(part)).ok, true);
  }
  for (const whole of [expect("LED ON"), read({ equals: "LED ON" }), read({ pattern: ".+\n" })]) {
    assert.equal((await lastOn(whole, reset)).ok, true);
  }
});

Deno.test("a failure says when only the echo would have matched", async () => {
  const { last } = await runScripted(on("ON\n", "ON\r\n"), [write("ON\n"), expect("ON")]);
  assert.match(last.summary, /echo is no answer.*`echo: false`/);
});
