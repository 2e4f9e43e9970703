import assert from "node:assert/strict";
import * as fc from "fast-check";
import { checkUnderEverySplit, SEED } from "../../tests/support/console_cases.ts";
import { play, sessions } from "../../tests/support/model_console.ts";
import { runScripted } from "../../tests/support/scripted_port.ts";
import {
  absent,
  ask,
  delay,
  expect,
  GREET,
  on,
  PROMPT,
  SHELL,
  until,
  write,
} from "../../tests/support/shell_script.ts";

Deno.test("no session passes on a wrong answer, and none that waits its turn fails on a right one", () =>
  fc.assert(
    fc.asyncProperty(sessions, async (session) => {
      const { board, steps, isOrderly } = play(session);
      const { ok, summary } = (await runScripted(board, steps)).last;
      if (ok || isOrderly) assert.equal(ok, session.answer === "OK", summary);
    }),
    { seed: SEED, numRuns: 2000, includeErrorInReport: true },
  ));

const CASES = {
  "an answer that runs longer than the last time ends at its prompt": ["fail", [
    ...on("get\n", "a\r\n> "),
    ...on("get\n", "a\r\n", 100, "OK\r\n> "),
    ...on("set\n", "NO\r\n> "),
  ], [ask("get\n"), ask("get\n"), ask("set\n", { equals: "OK" })]],
  "an echo that comes at once does not make the earlier answer this one's": ["fail", [
    ...SHELL,
    ...on("A\n", "A\r\n"),
    ...on("B\n", "B\r\n", 100, `OK\r\n${PROMPT}`, 100, `ERROR\r\n${PROMPT}`),
  ], [...GREET, write("A\n"), delay, write("B\n"), expect("OK")]],
  "a question that has no prompt is answered before the next one": ["pass", [
    ...SHELL,
    ...on("erase\n", "erase\r\nSure?\r\n"),
    ...on("y\n", `y\r\ndone\r\n${PROMPT}`),
  ], [...GREET, ask("erase\n", { equals: "Sure?" }), ask("y\n", { equals: "done" })]],
  "a shell that swallows the second of its first two commands does not answer it": [
    "fail",
    [{ send: "=> " }, ...on("A\nB\n", "A\r\n", 500, "OK\r\n=> ")],
    [delay, write("A\n"), write("B\n"), expect("OK")],
  ],
  "a bare Enter may get the only prompt": [
    "pass",
    [...SHELL, ...on("reboot\n", "reboot\r\nPress Enter\r\n"), ...on("\n", `\r\n${PROMPT}`)],
    [...GREET, ask("reboot\n"), write("\n"), expect("uart:~$")],
  ],
  "a spare prompt does not end a command that is still running": [
    "fail",
    [{ send: "> " }, ...on("A\n", "> erasing\r\n"), ...on("B\n", "OK\r\n> ", 100, "ERROR\r\n> ")],
    [delay, write("A\n"), expect("erasing"), ask("B\n", { equals: "OK" })],
  ],
  "a line of data gets no prompt, and owes none": [
    "pass",
    [{ send: "> " }, ...on("read\n5\n", "> "), ...on("get\n", "5\r\n> ")],
    [delay, write("read\n5\n"), delay, ask("get\n", { equals: "5" })],
  ],
  "nor do the lines of a script that a shell echoes": ["pass", [
    ...SHELL,
    ...on("for\ndone\nget\n", `for\r\n> done\r\n${PROMPT}get\r\n5\r\n${PROMPT}`, 300, "tick\r\n"),
  ], [...GREET, write("for\ndone\n"), write("get\n"), expect("5")]],
  "one step with `echo: false` tells that an application has taken over from the shell": ["pass", [
    ...SHELL,
    ...on("go\n", "go\r\nstarted\r\n"),
    ...on("a\n", "1\r\n"),
    ...on("b\n", "2\r\n"),
  ], [...GREET, ask("go\n"), ask("a\n", undefined, { echo: false }), ask("b\n", { equals: "2" })]],
  "the prompt after Ctrl-C is not that of the next command": [
    "fail",
    [{ send: "> " }, ...on("run\n", "running\r\n"), ...on("A\nB\n", "> OK\r\n> ERROR\r\n> ")],
    [delay, ask("run\n"), write("\x03"), write("A\n"), write("B\n"), expect("OK")],
  ],
  "a command that is still at work answers no other": [
    "fail",
    [{ echoes: true }, { send: "# " }, ...on("A\n", 200, "OK\r\n")],
    [delay, write("A\n"), ask("B\n", { equals: "OK" })],
  ],
  "nor does one whose prompt shares its last line": [
    "fail",
    [{ send: "# " }, ...on("A\nB\n", "OK\r\nend# # ")],
    [delay, write("A\n"), ask("B\n", { equals: "OK" })],
  ],
  "a modem that has asked for data with `>` owes no prompt": ["pass", [
    ...on("AT\n", "OK\r\n"),
    ...on("AT+SEND\n", "OK\r\n", 50, "> "),
    ...on("data\n", "SENT\r\n"),
    ...on("AT\n", "OK\r\n"),
  ], [
    ask("AT\n"),
    write("AT+SEND\n"),
    expect("OK"),
    delay,
    ask("data\n"),
    ask("AT\n", { equals: "OK" }),
  ]],
  "a log line does not take a question back": ["pass", [
    { echoes: true },
    { send: "# " },
    ...on("rm\n", "Sure? [y/N] ", 20, "[  12.345678] eth0: link up\r\n"),
    ...on("y\n", "done\r\n# "),
  ], [delay, write("rm\n"), expect("link up"), ask("y\n", { equals: "done" })]],
  "a queued command that the shell shows after a log line is no answer": ["fail", [
    { echoes: true },
    { send: "# " },
    ...on("A\nB && echo OK\n", 100, "# scan\r\nB && echo OK\r\n# "),
  ], [delay, write("A\n"), delay, write("B && echo OK\n"), expect("OK")]],
  "a stream that was stopped with `echo: false` owes no prompt": ["pass", [
    { send: "> " },
    ...on("run\n", "data\r\n"),
    ...on("stop\n", "stopped\r\n"),
    ...on("B\n", "> OK\r\n> "),
  ], [
    delay,
    ask("run\n"),
    ask("stop\n", undefined, { echo: false }),
    ask("B\n", { equals: "OK" }),
  ]],
};

for (const [name, [verdict, board, steps]] of Object.entries(CASES)) {
  Deno.test(name, () => checkUnderEverySplit({ name, verdict, board, steps }));
}

Deno.test("a prompt counts in another folder, after a program, and where its end is declared", async () => {
  const changes = [
    [[], "root@dut:~# ", "root@dut:/tmp# "],
    [[], "root@dut:~# ", "root@dut:/tmp# ", { prompt: "# " }],
    [["dut# "], ">>> ", "dut# "],
  ];
  for (const [before, first, next, port] of changes) {
    for (const [said, ok] of [[`OK\r\n${next}${next}`, false], [`${next}OK\r\n${next}`, true]]) {
      const board = [
        ...before.flatMap((send) => [{ send }, ...on("python\n")]),
        { send: first },
        ...on("A\nB\n", said),
      ];
      const starts = before.flatMap(() => [delay, write("python\n")]);
      const steps = [...starts, delay, write("A\n"), write("B\n"), expect("OK")];
      const { last } = await runScripted(board, steps, port);
      assert.equal(last.ok, ok, `${said}: ${last.summary}`);
    }
  }
});

Deno.test("a missing prompt is named even where the match lies too far back to be quoted", async () => {
  const board = [{ send: "# " }, ...on("A\nB\n", "OK\r\n", "data\r\n".repeat(50_000))];
  const { last } = await runScripted(board, [delay, write("A\n"), write("B\n"), expect("OK")]);
  assert.deepEqual([last.ok, /gets no prompt/.test(last.next_step)], [false, true]);
});

Deno.test("a new prompt is known by the queued command after it", async () => {
  const board = [{ send: "/ # " }, ...on("cd\nB\n", "cd\r\n/tmp # B\r\nOK\r\n/tmp # ")];
  const steps = [delay, write("cd\n"), ask("B\n", { equals: "OK" })];
  await checkUnderEverySplit({ name: "cd", verdict: "pass", board, steps });
});

Deno.test("after an answer with `fresh: false`, no prompt is owed", async () => {
  const start = [{ echoes: true }, { send: "# " }, ...on("run\n", "Enter a name\r\n")];
  const answers = [delay, ask("run\n"), write("bob\n"), expect("got", { fresh: false })];
  const sequels = [["# ", expect("#")], ["", ask("B\n", { equals: "OK" })]];
  for (const [prompt, step] of sequels) {
    const board = [...start, ...on("bob\n", `got\r\n${prompt}`), ...on("B\n", "OK\r\n")];
    const { last } = await runScripted(board, [...answers, step]);
    assert.ok(last.ok, last.summary);
  }
});

Deno.test("a log line after the prompt does not make the answer before it a late one", async () => {
  const board = [
    { send: "> " },
    ...on("log\n", "log\r\n> ", 50, "tick\r\n"),
    ...on("get\n", "get\r\n60\r\n> ", 300, "tick\r\n"),
  ];
  for (const [equals, verdict] of [["60", "pass"], ["tick", "fail"]]) {
    const steps = [delay, write("log\n"), expect("tick"), delay, ask("get\n", { equals })];
    await checkUnderEverySplit({ name: equals, verdict, board, steps });
  }
});

Deno.test("the prompt of one pipelined command does not end the next", async () => {
  const board = [
    { send: "> " },
    ...on("A\nB\n", "> working\r\n"),
    ...on("C\n", "OK\r\n> ", 100, "ERROR\r\n> "),
  ];
  for (const writes of [[write("A\nB\n")], [write("A\n"), write("B\n")]]) {
    const steps = [delay, ...writes, delay, write("C\n"), expect("OK")];
    await checkUnderEverySplit({ name: "pipelined", verdict: "fail", board, steps });
  }
});

Deno.test("a command that a busy shell has not echoed gets no answer from the one before", async () => {
  const board = [...SHELL, ...on("A\n", "A\r\nbegun\r\n", 500, `OK\r\n${PROMPT}`)];
  const first = [...GREET, ask("A\n")];
  for (const steps of [[ask("B\n")], [write("B\n"), expect("OK")], [write("B\n"), absent]]) {
    const { last } = await runScripted(board, [...first, ...steps]);
    assert.deepEqual([last.ok, /Wait for \w+ prompt/.test(last.next_step)], [false, true]);
  }
  assert.ok((await runScripted(board, [...first, ask("B\n", undefined, { echo: false })])).last.ok);
});

Deno.test("without an echo, each queued command has its prompt before the next one's answer", async () => {
  const cases = [
    [[write("A\n"), write("B\n")], ["", "> OK\r\n> "]],
    [[write("A\nB\n")], ["> ", "OK\r\n> "]],
  ];
  for (const [writes, [early, late]] of cases) {
    for (const [answer, verdict] of [["", "fail"], ["OK\r\n", "pass"]]) {
      const board = [
        { send: "> " },
        ...on("A\nB\n", early),
        ...on("C\n", late, 100, `${answer}> `),
      ];
      const steps = [delay, ...writes, delay, ask("C\n", { equals: "OK" })];
      await checkUnderEverySplit({ name: "queued", verdict, board, steps });
    }
  }
});

Deno.test("a late answer to a command that timed out does not pass the next one", async () => {
  const steps = [write("A\n"), until("OK", { wait_timeout_s: 1 }), write("B\n"), until("OK")];
  const matched = async (...parts) =>
    (await runScripted([...on("A\n"), ...on("B\n", ...parts)], steps)).last.until_matched;
  assert.equal(await matched("OK\r\n", 300, "ERROR\r\n"), false);
  assert.equal(await matched("ERROR\r\n", 300, "OK\r\n"), true);
  assert.equal(await matched("OK\r\n"), true);
  const shell = [{ send: "> " }, ...on("B\n", "OK\r\n> ")];
  assert.equal((await runScripted(shell, [delay, ...steps])).last.until_matched, false);
  const early = [...on("A\n", 1050, "OK\r\n"), ...on("B\n", "ERROR\r\n")];
  assert.equal((await runScripted(early, steps.toSpliced(2, 0, delay))).last.until_matched, false);
});

Deno.test("an answer that one prompt ends does not count for two commands", async () => {
  const starts = [["Erasing... ", "OK\r\nOK\r\n> "], ["Erasing #3\r\nflash->a\r\n", "OK\r\n> "]];
  const exchanges = [
    (keys) => [ask("PING\n", { equals: "OK" }, keys)],
    (keys) => [write("PING\n"), expect("OK", { timeout_s: 5, ...keys })],
  ];
  for (const [start, end] of starts) {
    for (const exchange of exchanges) {
      const lastOn = async (more, keys) =>
        (await runScripted(
          [{ send: "> " }, ...on("ERASE", 2, start, 900, end), ...more],
          [expect(">"), write("ERASE\n"), expect("Erasing"), ...exchange(keys)],
        )).last;
      const { ok, summary, next_step } = await lastOn([]);
      assert.equal(ok, false, start);
      assert.match(summary, /fewer prompts came than commands/);
      assert.match(next_step, /set `echo: false`/);
      assert.equal((await lastOn(on("PING", 2000, "OK\r\n> "))).ok, true);
      assert.equal((await lastOn(on("PING", 2000, "NO\r\n> "))).ok, false);
      if (end.startsWith("OK")) assert.equal((await lastOn([], { echo: false })).ok, true);
    }
  }
});

Deno.test("nor after an echo, which a terminal's driver makes for a command that then hangs", async () => {
  const board = [{ echoes: true }, { send: "# " }, ...on("A\n", "erasing\r\n", 500, "OK\r\n# ")];
  const lastOn = async (keys) =>
    (await runScripted(board, [delay, ask("A\n"), write("B\n"), expect("OK", keys)])).last;
  const { ok, next_step } = await lastOn();
  assert.deepEqual([ok, /`fresh: false`/.test(next_step)], [false, true]);
  assert.equal((await lastOn({ fresh: false })).ok, true);
});

Deno.test("one prompt will do after a log line or a key", async () => {
  for (const [first, text] of [["on\r\n> log\r\n", "STOP\n"], ["on\r\n", "q"]]) {
    const board = [{ send: "> " }, ...on("TOP", 2, first), ...on(text, 2, "OK\r\n> ")];
    const steps = [expect(">"), write("TOP\n"), expect("on"), write(text), expect("OK")];
    assert.equal((await runScripted(board, steps)).verdict, "pass", first);
  }
});

Deno.test("what follows the only prompt of two commands is not sure to be the answer", async () => {
  const board = [
    { send: "> " },
    ...on("top\n", "load\r\n"),
    ...on("stop\n", "NO\r\n> link OK\r\n"),
  ];
  const { last } = await runScripted(board, [
    delay,
    ask("top\n"),
    ask("stop\n", { pattern: "OK" }),
  ]);
  assert.match(last.summary, /Fewer prompts came than commands/);
});
