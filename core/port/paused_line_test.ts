import assert from "node:assert/strict";
import { runScripted } from "../../tests/support/scripted_port.ts";

const expect = (text, keys) => ({ action: "uart_expect", text, timeout_s: 5, ...keys });
const write = (text) => ({ action: "uart_write", text: `${text}\n` });
const ask = (text, equals, keys) => [
  { action: "uart_ask", text: `${text}\n`, comparator: { equals }, ...keys },
];
const writeAndExpect = (text, says, keys) => [write(text), expect(says, keys)];
const after = (pause_ms, send) => [{ pause_ms }, { send }];
const answer = (command, ms, send) => [{ await: command }, ...after(ms, send)];
const times = (count, parts) => Array(count).fill(parts).flat();

const EXCHANGES = [ask, writeAndExpect];

/** Each side of the time for which `uart_ask` waits for a line. */
const PAUSES = [25, 60, 150, 390, 430, 600, 3000];

Deno.test("the rest of a line that paused is no answer, wherever and however long", async () => {
  const line = "boot: self test OK";
  for (const exchange of EXCHANGES) {
    for (let cut = "boot: s".length; cut <= line.length - 2; cut++) {
      for (const pause of PAUSES) {
        const boot = [{ send: line.slice(0, cut) }, ...after(pause, `${line.slice(cut)}\r\n`)];
        const verdictOn = async (says, claim) =>
          (await runScripted([...boot, ...answer("GO", 30, `${says}\r\n`)], [
            expect("boot"),
            ...exchange("GO", claim),
          ])).verdict;
        const where = `${exchange.name}, ${pause} ms after ${cut}`;
        const hasTwoAnswers = exchange === ask && pause > 400;
        assert.equal(await verdictOn("YES", "YES") === "pass", !hasTwoAnswers, where);
        assert.notEqual(await verdictOn("NO", line.slice(cut).trim()), "pass", where);
      }
    }
  }
});

Deno.test("no paused line answers for a board that never reads the command", async () => {
  const lines = [
    ["Self test: ", "OK\r\n"],
    ["Self test: ", "OK\r\n> "],
    ["Self test: ", "OK"],
    ["Self test: ", "OK", " (12 ms)\r\n"],
    ["Testing", " OK"],
    ["Testing", "OK"],
    ["Testing…", "OK"],
    ["SD card? checking... ", "OK\r\n"],
    ["Sensor present? ", "OK\r\n"],
    ["Calibrating...", "OK"],
    ["Erasing... ", "OK\r\nErasing... "],
    ["Joining..", ".", ". OK\r\n"],
    ["Test 1: ", "OK\r\nTest 2: "],
    ["Test #", "OK\r\nTest #", "2\r\n"],
    ["[ .. ] net", "\r[ OK ] net\r\n"],
    ["Erase 0%", "\rErase 60%", "\rOK      \r\n"],
    ["Erasing ####", " OK\r\n"],
    ["Loading [===>", " OK\r\n"],
    ["sensor>", "OK\r\n"],
    ["[selftest]> ", "OK\r\n"],
    ["RAM: ", "OK\r\nPSRAM: "],
    ["Erasing ####", "## OK"],
    ["Self test: \x1b[K", "OK\r\n"],
    ["Self test: |\x1b[1D", "OK\r\n"],
    ["Self test: 0%", "\rSelf test: OK"],
    ["Loading: #", "### OK\r\n=> "],
    ["RAM > ", "OK\r\nROM > ", "FAIL\r\n"],
  ];
  for (const [start, first, ...more] of lines) {
    for (const pause of [25, 60, 430, 2000]) {
      const rest = [...after(pause, first), ...more.flatMap((text) => after(25, text))];
      for (const exchange of EXCHANGES) {
        for (const claim of ["boot", start.split("\x1b")[0].trim()]) {
          const steps = [expect(claim), ...exchange("GO", "OK")];
          const { last } = await runScripted([{ send: `boot\r\n${start}` }, ...rest], steps);
          assert.equal(last.ok, false, `${exchange.name}, ${pause} ms after ${start}`);
        }
      }
    }
  }
});

Deno.test("a line that is printed in a loop is no prompt", async () => {
  for (const [pause, duration_ms] of [[100, 1], [600, 1], [3000, 1], [3000, 2200]]) {
    const script = [{ send: "Link: " }, ...times(200, after(pause, "OK\r\nLink: "))];
    const steps = [expect("Link:"), { action: "delay", duration_ms }, ...ask("GO", "OK")];
    assert.equal((await runScripted(script, steps)).last.ok, false, `${pause} ms`);
  }
});

Deno.test("a line that never pauses is dropped to its end, however long it takes", async () => {
  const script = [{ send: "boot\r\nErasing" }, ...times(300, after(10, ".")), { send: " OK\r\n" }];
  const question = { action: "uart_ask", text: "GO\n", comparator: { pattern: "OK" } };
  assert.equal((await runScripted(script, [expect("boot"), question])).last.ok, false);
});

Deno.test("what was a prompt in one image is none in the next", async () => {
  const script = [
    { send: "Status: " },
    ...answer("GO", 2, "OK\r\nStatus: "),
    ...answer("flash", 2, "Status: "),
    ...after(700, "OK\r\n"),
  ];
  const round = [expect("Status:"), ...ask("GO", "OK")];
  const { verdict } = await runScripted(script, [...round, { action: "flash" }, ...round]);
  assert.equal(verdict, "comparator_unmet at 5");
});

Deno.test("a binary write is no different, but a binary answer goes on with no line", async () => {
  const paused = [{ send: "boot\r\nSelf test: " }, ...after(600, "OK\r\n")];
  const steps = [expect("boot"), { action: "uart_write", hex: "01 02" }, expect("OK")];
  assert.equal((await runScripted(paused, steps)).last.dropped_match, "OK");
  const bytes = { action: "uart_ask", hex: "01 02", comparator: { hex: "4f 4b" } };
  assert.equal((await runScripted(paused, [expect("boot"), bytes])).last.ok, false);
  const frames = times(2, answer("A", 2, "\x02abcd"));
  const question = { action: "uart_ask", text: "A\n", comparator: { hex: "02 61" } };
  const { verdict, time } = await runScripted(frames, [question, question]);
  assert.deepEqual([verdict, time], ["pass", 2 + 20 + 2]);
});

Deno.test("a later line that matches too is not held for the whole timeout", async () => {
  const script = [{ send: "Self test: " }, ...after(600, "OK\r\n"), ...answer("GO", 2, "OK\r\n")];
  for (const exchange of EXCHANGES) {
    const steps = [expect("Self"), ...exchange("GO", "OK", { timeout_s: 60 })];
    const { verdict, time } = await runScripted(script, steps);
    assert.deepEqual([verdict, time], ["pass", 602 + 1000 + 1.5 * 600]);
  }
});

Deno.test("a prompt after a dropped rest is known at once, and is no answer", async () => {
  const script = [{ send: "boot\r\nAutoboot in 3 " }, ...answer("\n", 2, "\b\b0 \r\n=> ")];
  for (const [comparator, isOk] of [[undefined, true], [{ pattern: ".+" }, false]]) {
    const question = { action: "uart_ask", text: "\n", comparator, timeout_s: 60 };
    const { last, time } = await runScripted(script, [expect("Autoboot"), question]);
    assert.deepEqual([last.ok, time < 2500], [isOk, true]);
  }
});

Deno.test("`ignore` sees a paused line whole", async () => {
  const script = [{ send: "Temp: " }, ...after(600, "21.5\r\n"), ...answer("GO", 2, "OK\r\n")];
  const steps = [expect("Temp"), ...ask("GO", "OK", { ignore: "^Temp" })];
  assert.equal((await runScripted(script, steps)).verdict, "pass");
});

Deno.test("a prompt's proof may outlast the timeout, but nothing that comes meanwhile counts", async () => {
  const slow = [{ send: "Command: " }, ...answer("GO", 2000, "OK\r\nCommand: ")];
  for (const exchange of EXCHANGES) {
    const steps = [expect("Command:"), ...exchange("GO", "OK", { timeout_s: 2.5 })];
    assert.equal((await runScripted(slow, steps)).verdict, "pass");
    assert.equal(
      (await runScripted([...slow, ...after(1000, "\r\nOK\r\n")], steps)).last.ok,
      false,
    );
  }
});

Deno.test("no kind of step takes what comes while a prompt proves itself", async () => {
  const script = [{ send: "Test: " }, ...times(3, after(900, "OK\r\nTest: "))];
  const exchanges = [
    [write("GO"), { action: "com_read", until: "OK", wait_timeout_s: 1 }],
    ask("GO", "Test: OK", { timeout_s: 1, ignore: "^(OK|Test:)$" }),
  ];
  for (const steps of exchanges) {
    const { last } = await runScripted(script, [expect("Test:"), ...steps]);
    assert.equal(last.until_matched ?? last.ok, false, last.summary);
  }
});

Deno.test("a line that began just before the write counts once it pauses", async () => {
  const steps = [write("A"), { action: "delay", duration_ms: 10 }, ...writeAndExpect("GO", "OK")];
  const script = [...answer("A", 5, "Self test: "), ...after(600, "OK\r\n")];
  const quick = [{ action: "delay", duration_ms: 10 }, ...writeAndExpect("GO", "OK")];
  assert.equal((await runScripted(script, steps)).last.dropped_match, "OK");
  const prompt = [...after(5, "de"), ...after(10, "v> "), ...answer("GO", 100, "OK\r\n")];
  assert.equal((await runScripted(prompt, quick)).verdict, "pass");
});

Deno.test("an arrow is not the declared prompt that it ends in", async () => {
  const script = [{ send: "Self test -> " }, ...after(600, "OK\r\n")];
  const { last } = await runScripted(script, [expect("Self"), ...ask("GO", "OK")], {
    prompt: "> ",
  });
  assert.equal(last.dropped_match, "OK");
});

Deno.test("a shell may change its prompt, and prints none for a key", async () => {
  const script = [
    { send: "main> " },
    ...answer("cf\t", 2, "cfg "),
    ...answer("\n", 2, "\r\nmain> "),
    ...answer("cfg", 2, "OK\r\ncfg> "),
    ...answer("exit", 2, "OK\r\nmain> "),
  ];
  const tab = [{ action: "uart_write", text: "cf\t" }, expect("cfg"), write(""), expect("main>")];
  const steps = [expect("main>"), ...tab, ...ask("cfg", "OK"), ...ask("exit", "OK")];
  for (const prompt of [undefined, "main> "]) {
    const { verdict, time } = await runScripted(script, steps, { prompt });
    assert.deepEqual([verdict, time < 400], ["pass", true]);
  }
});

Deno.test("a status line that is written over, or a stream without lines, may answer", async () => {
  for (const [start, next] of [["boot\r\n\rrpm=0", "\rrpm=5"], ["rpm=0;", "rpm=5;"]]) {
    const script = [{ send: start }, { await: "SET" }, ...times(500, after(10, next))];
    const { verdict, time } = await runScripted(script, [
      expect("rpm=0"),
      ...writeAndExpect("SET", "rpm=5", { raw: true }),
    ]);
    assert.deepEqual([verdict, time], ["pass", 20 + 10 + 400]);
  }
});

Deno.test("a line stays paused across writes, after a claim on bytes, and beside a prompt", async () => {
  const script = [{ hex: "aa 55" }, { send: "Self test: " }, ...after(2000, "OK\r\n")];
  const frame = { action: "uart_read", comparator: { hex: "aa 55" }, timeout_s: 1 };
  const cases = [
    [[expect("Self"), write("A"), { action: "delay", duration_ms: 500 }]],
    [[frame]],
    [[expect("Self test:")], { prompt: "> " }],
    [[expect("Self test:")], { echo: false }],
  ];
  for (const [before, port] of cases) {
    for (const exchange of EXCHANGES) {
      const { last } = await runScripted(script, [...before, ...exchange("GO", "OK")], port);
      assert.equal(last.dropped_match, "OK", JSON.stringify(before));
    }
  }
});

Deno.test("the rest of a paused line is no sign of life", async () => {
  const steps = [expect("boot"), write("GO"), {
    action: "uart_absent",
    pattern: "ERR",
    duration_s: 2,
  }];
  const lastOn = async (start, rest) =>
    (await runScripted([{ send: `boot\r\n${start}` }, ...after(500, rest)], steps)).last;
  assert.match((await lastOn("Self test: ", "OK\r\n")).summary, /only ended what it had begun/);
  assert.equal((await lastOn("Self test: ", "OK")).error_type, "port_silent");
  assert.equal((await lastOn("Self test: ", "OK\r\ntick\r\n")).ok, true);
  assert.equal((await lastOn("Waiting..", "...")).ok, true);
});

Deno.test("a question that looks like a paused line fails with the way to declare it", async () => {
  const script = [{ send: "Name: " }, ...answer("bob", 2, "Hello\r\nAge: ")];
  for (const exchange of EXCHANGES) {
    const lastOn = async (keys, port) =>
      (await runScripted(script, [expect("Name:"), ...exchange("bob", "Hello", keys)], port)).last;
    const { summary, next_step } = await lastOn();
    assert.match(
      summary,
      /`Hello` would have matched, .* went on with `Name:`, a line from before/,
    );
    assert.match(next_step, /set `echo: false` on .* port's `prompt`/);
    assert.equal((await lastOn({ echo: false })).ok, true);
    assert.equal((await lastOn({}, { prompt: "Name: " })).ok, true);
  }
  const readOn = async (keys) =>
    (await runScripted(script, [expect("Name:"), write("bob"), {
      action: "com_read",
      until: "Hello",
      ...keys,
    }])).last;
  assert.match((await readOn()).summary, /without `Hello`.* `Name:`.* `fresh: false`/);
  assert.equal((await readOn({ fresh: false })).until_matched, true);
});

Deno.test("a question needs no declaring if an echo or a line end follows it", async () => {
  for (const says of ["\r\nHello\r\nWelcome\r\n", "bob\r\nHello\r\nWelcome\r\n"]) {
    for (const exchange of EXCHANGES) {
      const script = [{ send: "Your name: " }, ...answer("bob", 500, says)];
      const { verdict } = await runScripted(script, [expect("name"), ...exchange("bob", "Hello")]);
      assert.equal(verdict, "pass", says);
    }
  }
});

Deno.test("where two lines may be the answer, neither passes alone", async () => {
  const cases = {
    "ERR\r\nOK": /The answer may be `ERR`/,
    "ERR\r\n> OK\r\n> ": /The next line was `> OK`/,
    "ERR": /The answer may be `ERR`, which went on with `PIN:`/,
    "OK\r\nERR": /The next line was `ERR`. `OK` would have matched/,
  };
  const lastOn = async (says) =>
    (await runScripted([{ send: "PIN: " }, ...answer("12", 200, `${says}\r\n`)], [
      expect("PIN:"),
      ...ask("12", "OK"),
    ])).last;
  for (const [says, summary] of Object.entries(cases)) {
    const last = await lastOn(says);
    assert.deepEqual([last.ok, summary.test(last.summary)], [false, true], last.summary);
  }
  assert.equal((await lastOn("OK\r\nOK")).ok, true);
});

Deno.test("what a paused answer prints up to its prompt does not answer the next command", async () => {
  const script = (says) => [
    ...answer("ERASE", 2, "Erasing... "),
    ...after(2000, "OK\r\nOK\r\n> "),
    ...answer("PING", 30, `${says}\r\n> `),
  ];
  for (const exchange of EXCHANGES) {
    const steps = [...writeAndExpect("ERASE", "Erasing"), ...exchange("PING", "OK")];
    for (const [says, isOk] of [["OK", true], ["NO", false]]) {
      assert.equal((await runScripted(script(says), steps, { prompt: "> " })).last.ok, isOk);
    }
  }
});

Deno.test("a prompt of any shape is known once it has come back, also after a reset", async () => {
  for (const prompt of ["Command: ", "* ", "my dev 1> ", "dev> ", "==> ", "## "]) {
    const boot = [{ await: "reset" }, { send: prompt }];
    const round = answer("GET", 200, `one\r\ntwo\r\n${prompt}`);
    const run = (boots, claim) =>
      runScripted(
        times(boots, [...boot, ...round, ...round]),
        times(boots, [{ action: "reset" }, ...ask("GET", claim), ...ask("GET", claim)]),
      );
    const [first, second] = [await run(1, "one"), await run(2, "one")];
    assert.deepEqual([second.verdict, second.time - first.time], ["pass", 20 + 2 * 220], prompt);
    assert.equal((await run(1, "two")).verdict, "comparator_unmet at 2", prompt);
  }
});

Deno.test("a shell's prompt costs no time, even with a log line after it", async () => {
  const round = answer("GO", 2, "OK\r\ndev> tick\r\ndev> ");
  const script = [{ send: "dev> " }, ...answer("ON", 2, "\r\nOK\r\ndev> "), ...round, ...round];
  const steps = [{ action: "reset" }, ...ask("ON", "OK"), ...times(2, ask("GO", "OK"))];
  const { verdict, time } = await runScripted(script, steps);
  assert.deepEqual([verdict, time], ["pass", 3 * 22]);
});

Deno.test("a bare sign is a prompt that need not come back", async () => {
  const script = [{ send: "> " }, ...answer("RUN", 2, "started\r\n")];
  const { verdict } = await runScripted(script, [{ action: "reset" }, ...ask("RUN", "started")]);
  assert.equal(verdict, "pass");
});

Deno.test("a key reaches a loader at once, and noise is no line", async () => {
  const loader = [{ send: "Press any key" }, ...answer("x", 2, "\r\nLoader\r\nv1\r\n")];
  const key = { action: "uart_write", text: "x" };
  const pressed = await runScripted(loader, [expect("any key"), key, expect("Loader")]);
  assert.deepEqual([pressed.verdict, pressed.time], ["pass", 22]);
  const glitch = [{ hex: "ff fe" }, ...answer("GET", 500, "one\r\ntwo\r\n")];
  const asked = await runScripted(glitch, [{ action: "reset" }, ...ask("GET", "one")]);
  assert.deepEqual([asked.verdict, asked.time], ["pass", 20 + 500 + 20]);
});

Deno.test("a port that ends no lines is doubted once, and within any timeout", async () => {
  const timeOf = async (rounds, timeout_s = 5) => {
    const script = Array.from({ length: rounds }, (_, n) => answer("GET", 150, `T=${n}C;`)).flat();
    const steps = [expect("boot"), ...times(rounds, writeAndExpect("GET", "T=", { timeout_s }))];
    const { verdict, time } = await runScripted([{ send: "boot\r\n" }, ...script], steps);
    assert.equal(verdict, "pass");
    return time;
  };
  assert.equal(await timeOf(6) - await timeOf(2), 4 * (150 + 20));
  assert.ok(await timeOf(2, 0.2) < await timeOf(2));
});

Deno.test("no claim on bytes takes the rest of a line, even one that was claimed or is no label", async () => {
  for (const start of ["Self test: ", "Testing"]) {
    for (const claim of ["boot", start.trim()]) {
      const lastOn = async (rest, comparator) =>
        (await runScripted([{ send: `boot\r\n${start}` }, { pause_ms: 600 }, rest], [
          expect(claim),
          { action: "uart_ask", hex: "01 02", comparator },
        ])).last;
      assert.equal((await lastOn({ send: "OK\r\n" }, { hex: "4f 4b" })).ok, false, start);
      assert.equal((await lastOn({ send: "OK\r\n" })).ok, false, start);
      assert.equal((await lastOn({ hex: "aa 4f 4b" }, { hex: "aa 4f" })).ok, true, start);
    }
  }
});

Deno.test("a line may be written over after a CR, however slowly, and even a port's first", async () => {
  const lines = [
    ["Erase 0%", "\rErase 60%", "\rOK      \r\n"],
    ["Erase 0%\rErase 30%", "\rOK       \r\n"],
    ["Erase 1", "0%\rOK       \r\n"],
    ["boot\r\nErase 0%", "\rErase 60%", "\rOK      \r\n"],
  ];
  for (const exchange of EXCHANGES) {
    for (const [start, ...rest] of lines) {
      const script = [{ send: start }, ...rest.flatMap((text) => after(600, text))];
      const { last } = await runScripted(script, [expect("Erase"), ...exchange("GO", "OK")]);
      assert.equal(last.ok, false, start);
    }
    const endsInCr = [{ send: "boot\rTest: " }, ...after(600, "OK\r"), ...answer("GO", 2, "OK\r")];
    const { verdict } = await runScripted(endsInCr, [expect("Test"), ...exchange("GO", "OK")]);
    assert.equal(verdict, "pass");
  }
});
