import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn } from "../core/paths.ts";
import { RUN_FILES } from "../core/record/runs.ts";
import { readJunit } from "./support/junit.ts";
import { connectMcp } from "./support/mcp.ts";
import { eventually } from "./support/mod.ts";
import { shellBoard } from "./support/shell_board.ts";

const ask = (text, equals, more = {}) => (
  { action: "uart_ask", text: `${text}\n`, comparator: { equals }, ...more }
);
const OPEN = { action: "uart_open" };
const verdictsOf = ({ test_cases }) => test_cases.map(({ name, verdict }) => `${name}: ${verdict}`);

/** `say X` answers X. */
const parrot = (command) => command.startsWith("say ") ? command.slice(4) : undefined;

function settingsShell(state = { worst: 300 }) {
  let polls = 0;
  return (command) => {
    const [word, argument] = command.split(" ");
    if (word === "nonce") return "nonce=0041";
    if (word === "unlock") return argument === "42" ? "OK" : "DENIED";
    if (word === "rate") return Number(argument) === state.worst ? "ERR" : "OK";
    if (word === "link") return ++polls % 3 ? "down" : "up";
    return word === "phy" ? "down" : parrot(command);
  };
}

const SETTINGS = `description: The settings shell
tags: [smoke]
vars: { home: 100 }
setup:
  - { action: include, path: plans/common/boot.yaml, with: { word: hello } }
cases:
  - name: unlock
    tags: [auth]
    steps:
      - { action: uart_ask, text: "nonce\\n", comparator: { pattern: 'nonce=(\\d+)' }, capture: nonce }
      - { action: uart_ask, text: "unlock \${{ nonce + 1 }}\\n", comparator: { equals: OK } }
      - { action: assert, that: "nonce > 0" }
  - name: "rate \${{ row.rate }}"
    each: { csv: plans/rates.csv }
    steps:
      - { action: uart_ask, text: "rate \${{ row.rate }}\\n", comparator: { equals: "\${{ row.says }}" } }
  - name: link comes up
    steps:
      - { action: eventually, timeout_s: 30, steps: [{ action: uart_ask, text: "link\\n", comparator: { equals: up } }] }
  - name: phy
    xfail: The PHY driver is not merged
    steps:
      - { action: eventually, timeout_s: 0.3, steps: [{ action: uart_ask, text: "phy\\n", comparator: { equals: up } }] }
  - name: radio
    skip: No antenna
    steps: [{ action: uart_write, device: absent, text: "\${{ channel }}" }]
teardown:
  - { action: uart_ask, text: "rate \${{ home }}\\n", comparator: { equals: OK } }
`;

async function writeSettings(ws) {
  await ws.write("plans/settings.yaml", SETTINGS);
  await ws.write("plans/rates.csv", "rate,says\n200,OK\n300,OK\n400,OK\n");
  await ws.write(
    "plans/common/boot.yaml",
    '- { action: uart_open }\n- { action: uart_ask, text: "say ${{ word }}\\n" }\n',
  );
}

Deno.test("each case has its verdict, a red one stops no other, and only it is run again", async () => {
  const state = { worst: 300 };
  await using board = await shellBoard(settingsShell(state), { vars: { home: 110 } });
  const { ws, heard } = board;
  await writeSettings(ws);
  const red = await ws.hilt("run", "plans", "--junit", "out.xml", "--html", "out.html");
  assert.equal(red.code, 1, red.output);
  assert.match(
    red.output,
    /settings.yaml:16: rate 300: Expected the line `OK`.*\n +row +plans\/rates.csv:3/,
  );
  assert.match(red.output, /7 cases: 4 passed, 1 failed, 1 xfailed, 1 skipped/);
  assert.deepEqual(heard.filter((line) => !/^(link|phy)/.test(line)), [
    ...["say hello", "nonce", "unlock 42", "rate 200", "rate 300", "rate 110"],
    ...["say hello", "rate 400", "rate 110"],
  ]);
  assert.deepEqual((await readJunit(ws.path("out.xml"))).map((it) => `${it.name}: ${it.outcome}`), [
    ...["unlock: passed", "rate 200: passed", "rate 300: failure", "rate 400: passed"],
    ...["link comes up: passed", "phy: skipped", "radio: skipped"],
  ]);
  assert.match(await ws.read("out.html"), /XFAIL<\/span><\/td><td>phy/);

  {
    await using mcp = await connectMcp(ws);
    const brief = await mcp.call("test_reactor_run", { test_config_path: "plans/settings.yaml" });
    assert.deepEqual(verdictsOf(brief), ["rate 300: failed", "phy: xfailed", "radio: skipped"]);
    assert.equal(brief.steps.at(-1).result.answer, "ERR");
  }

  state.worst = 0;
  const again = await ws.hilt("run", "plans/settings.yaml", "--failed", "--json");
  assert.deepEqual([again.code, verdictsOf(again.json)], [0, ["rate 300: passed"]]);
  assert.equal(again.json.cases_left_out, 6);
  assert.deepEqual(again.json.inputs.map(({ path }) => path), [
    "plans/common/boot.yaml",
    "plans/rates.csv",
  ]);
  const { json: { runs } } = await ws.hilt("runs", "--flaky", "--json");
  assert.deepEqual(runs.map((run) => run.flaky_cases), [["rate 300"], ["rate 300"], ["rate 300"]]);

  heard.length = 0;
  const chosen = ["--tag", "smoke", "--skip-tag", "auth", "--case", "*L*K", "--case", "rate 2*"];
  assert.equal((await ws.hilt("run", "plans", ...chosen, "--var", "home=007")).code, 0);
  assert.deepEqual(heard, ["say hello", "rate 200", "rate 007"]);

  for (
    const [flags, text] of [
      [["--failed"], /selects nothing/],
      [["--tag", "smoke,smok"], /tag "smok". Did you mean "smoke"/],
      [["--var", "hoem=1"], /No plan uses the variable "hoem"/],
    ]
  ) {
    const { code, output } = await ws.hilt("run", "plans", ...flags);
    assert.equal(code, 2, output);
    assert.match(output, text);
  }
});

Deno.test("a teardown runs after any failure, and its own never hides the first", async () => {
  await using board = await shellBoard(parrot);
  const { ws, heard } = board;
  const teardown = [ask("say a", "b"), ask("say restored", "restored")];
  const plans = {
    first: { steps: [OPEN, ask("say 1", "2", { name: "two" })], teardown },
    forbidden: {
      fail_on: ["PANIC"],
      setup: [OPEN],
      cases: [
        { name: "a", steps: [ask("say PANIC", "x")] },
        { name: "b", steps: [ask("say 1", "1")] },
      ],
      teardown: teardown.slice(1),
    },
    only: { steps: [OPEN, ask("say 1", "1")], teardown },
    passes: { xfail: "known", steps: [OPEN, ask("say 1", "1")] },
    setup: { xfail: "known", setup: [OPEN, ask("say 1", "2")], steps: [ask("say 1", "2")] },
    skipped: { skip: "later", setup: [OPEN], steps: [ask("say never", "2")], teardown },
    unclaimed: { setup: [OPEN, ask("say 1", "1")], steps: [{ action: "uart_write", text: "x\n" }] },
    xfailed: { xfail: "known", steps: [OPEN, ask("say 1", "2")] },
  };
  for (const [name, plan] of Object.entries(plans)) await ws.writePlan(`plans/${name}.yaml`, plan);
  await ws.write("plans/headless.yaml", "- { action: uart_open }\n");
  const { json } = await ws.hilt("run", "plans", "--json");
  const by = Object.fromEntries(json.reports.map((report) => [report.name, report]));
  assert.deepEqual(json.reports.map(({ verdict }) => verdict), [
    ...["failed", "failed", "failed", "failed", "failed"],
    ...["skipped", "ran", "xfailed"],
  ]);
  assert.match(json.warnings[0], /plans\/headless.yaml did not run/);
  assert.equal(by.first.failed_step, 2);
  assert.match(by.first.summary, /^Step 2 \("two", line \d+\).* Also: In teardown, step 3/);
  assert.deepEqual(verdictsOf(by.forbidden), ["a: failed", "b: passed"]);
  assert.match(by.only.summary, /^In teardown, step 3/);
  assert.equal(by.passes.error_type, "unexpected_pass");
  assert.deepEqual(verdictsOf(by.setup), ["setup: not_run"]);
  assert.equal(heard.filter((line) => line === "say restored").length, 4);
  assert.ok(!heard.includes("say never"));
});

Deno.test("after an expected failure, a teardown may hear only what that case has heard", async () => {
  const FATAL = ">>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0";
  const BAD_RUN = "b.c:4:test_b:FAIL: Expected 1 Was 2\r\n1 Tests 1 Failures 0 Ignored";
  const answers = {
    test: BAD_RUN,
    other: BAD_RUN.replace("test_b", "test_c"),
    elsewhere: BAD_RUN.replace("b.c", "c.c"),
    more: "3 Tests 2 Failures 0 Ignored",
    halt: `${FATAL}\r\nE: Halting system`,
    begin: BAD_RUN.split("\r\n")[0],
    end: BAD_RUN.split("\r\n")[1],
  };
  await using board = await shellBoard((line) => answers[line] ?? parrot(line));
  const write = (text) => ({ action: "uart_write", text: `${text}\n` });
  const tests = [write("test"), { action: "unit_tests", framework: "unity" }];
  const cutShort = [write("begin"), { ...tests[1], timeout_s: 0.3 }];
  for (
    const [steps, later, words] of [
      [[ask("say E: sensor 12", "2")], "say E: sensor 345"],
      [[ask("say E: sensor 12", "2")], "say E: flash", /printed `E: flash`/],
      [[ask("say 1", "2")], "say E: flash", /printed `E: flash`/],
      [tests, "test"],
      [tests, "other", /failed run of unit tests/],
      [tests, "elsewhere", /failed run of unit tests/],
      [cutShort, "more", /failed run of unit tests/],
      [[write("say assert failed: f a.c:1 (x)"), tests[1]], "say assert failed: f a.c:1 (x)"],
      [
        [write("say assert failed: f a.c:1 (x)"), tests[1]],
        "say assert failed: g b.c:2 (y)",
        /b.c:2/,
      ],
      [cutShort, "end"],
      [cutShort, "begin"],
      [cutShort, "other", /failed run of unit tests/],
      [[ask("halt", "2"), ...tests], "halt"],
      [[ask(`say ${FATAL}`, "2")], "say ZEPHYR FATAL ERROR 2: Stack overflow", /Stack overflow/],
      [tests, `say ${FATAL}`, /reported a fatal error/],
      [[ask(`say ${FATAL}`, "2")], `say ${FATAL}`],
      [[ask("say 1", "2"), ...tests], "test", /failed run of unit tests/],
    ]
  ) {
    const plan = await board.ws.writePlan("plan.yaml", {
      fail_on: ["^E: "],
      cases: [{ name: "known", xfail: "known", steps: [OPEN, ...steps] }],
      teardown: [OPEN, write(later), { action: "delay", duration_ms: 300 }],
    });
    const { json } = await board.ws.hilt("run", plan, "--json");
    assert.equal(json.verdict, words ? "failed" : "xfailed", json.summary);
    if (words) assert.match(json.summary, words);
  }
});

Deno.test("a teardown runs after Ctrl-C, and bench trouble is no expected failure", async () => {
  await using board = await shellBoard(parrot);
  const { ws, heard } = board;
  const plan = await ws.writePlan("plan.yaml", {
    xfail: "known",
    setup: [OPEN],
    cases: [
      { name: "hangs", steps: [ask("hang", "x", { timeout_s: 60 })] },
      { name: "next", steps: [ask("say 1", "2")] },
    ],
    teardown: [ask("say restored", "restored")],
  });
  const run = ws.spawn(["run", plan, "--json"]);
  await eventually(() => heard.includes("hang"));
  run.kill("SIGINT");
  const { code, json } = await run.finished();
  assert.deepEqual([code, json.verdict], [3, "stopped"]);
  assert.deepEqual(verdictsOf(json), ["hangs: stopped", "next: not_run"]);
  assert.deepEqual(heard, ["hang", "say restored"]);

  await ws.writeBench({ version: 2, com_ports: { port: { device: ws.path("no-such-tty") } } });
  await ws.writePlan(plan, { xfail: "known", steps: [OPEN] });
  const absent = await ws.hilt("run", plan, "--json");
  assert.deepEqual([absent.code, verdictsOf(absent.json)], [3, ["plan: error"]]);
});

Deno.test("a captured value keeps its spelling, and stays literal in a pattern", async () => {
  await using board = await shellBoard(parrot);
  const say = (text, comparator, capture) => (
    { action: "uart_ask", text: `say ${text}\n`, comparator, capture }
  );
  const that = (that) => ({ action: "assert", that });
  const dots = say("a.*", undefined, "v");
  const cases = {
    "literal: passed": [dots, say("a.*", { pattern: "^${{ v }}$" })],
    "no pattern: failed": [dots, say("abc", { pattern: "${{ v }}" })],
    "groups: passed": [
      say("0x10 007 1.50", { pattern: String.raw`0x(\w+) (\d+) (\S+)` }, { a: 1, b: 2, c: 3 }),
      that("a == 16 && b + 1 == 8 && c + 1 == 2.5 && raw.c == '1.50'"),
      say("${{ b }} ${{ c * 2 }} ${bootargs}", { equals: "007 3 ${bootargs}" }),
      say("8", { pattern: String.raw`(\d+)`, range: { min: "${{ b }}", max: 9 } }),
    ],
    "json: passed": [
      say('{"ok":true,"id":"12","net":{"rssi":[-3]}}', { json: { ok: true } }, {
        id: "id",
        rssi: "net.rssi[0]",
      }),
      that("id == '12' && rssi == -3"),
    ],
    "no member: failed": [say('{"ok":true}', { json: { ok: true } }, { id: "id" })],
    "no number: failed": [dots, say("${{ v + 1 }}")],
    "text or number: failed": [say("1.10", undefined, "v"), that("v != '1.10'")],
    "texts in order: failed": [say("10ms", undefined, "a"), that("a < '9ms'")],
    "raw in order: passed": [say("10ms", undefined, "a"), that("raw.a < '9ms'")],
    "false: failed": [say("3", undefined, "v"), that("v > 3")],
    "of the plan alone: ran": [that("1 < 2")],
  };
  await board.ws.writePlan("plan.yaml", {
    setup: [OPEN],
    cases: Object.entries(cases).map(([name, steps]) => ({ name: name.split(":")[0], steps })),
  });
  const { json } = await board.ws.hilt("run", "plan.yaml", "--json");
  assert.deepEqual(verdictsOf(json), Object.keys(cases), JSON.stringify(json.test_cases));
  assert.match(json.test_cases[9].summary, /`v > 3` does not hold, where v is 3/);
});

Deno.test("a stop after a red case, or in the last teardown, ends the suite", async () => {
  await using board = await shellBoard(parrot);
  const { ws, heard } = board;
  const hang = ask("hang", "x", { timeout_s: 60 });
  const linger = [{ action: "uart_write", text: "hang\n" }, { action: "delay", duration_ms: 2000 }];
  const red = { name: "red", steps: [ask("say 1", "2")] };
  await ws.writePlan("b.yaml", [OPEN, ask("say next", "next")]);
  for (
    const [plan, verdict] of [
      [{ cases: [red, { name: "hangs", steps: [hang] }] }, "failed"],
      [{ steps: [ask("say 1", "1")], teardown: linger }, "stopped"],
    ]
  ) {
    heard.length = 0;
    await ws.writePlan("a.yaml", { setup: [OPEN], ...plan });
    const run = ws.spawn(["run", "a.yaml", "b.yaml", "--json"]);
    await eventually(() => heard.includes("hang"));
    // What `hilt stop` does, which under load would come after the teardown's end.
    const [bench] = namesIn(join(ws.stateRoot, "hilt"));
    const runs = join(ws.stateRoot, "hilt", bench, "runs");
    await Deno.writeTextFile(join(runs, namesIn(runs).at(-1), RUN_FILES.stop), "");
    const { json } = await run.finished();
    assert.deepEqual(json.reports.map((it) => [it.verdict, it.stopped]), [[verdict, true]]);
    assert.ok(!heard.includes("say next"));
  }
});

Deno.test("a case can claim what the setup caused, but not what another case did", async () => {
  await using board = await shellBoard(parrot);
  const write = (text) => ({ action: "uart_write", text });
  const expect = (text, timeout_s = 30) => ({ action: "uart_expect", text, timeout_s });
  await board.ws.writePlan("plan.yaml", {
    setup: [OPEN, write("say version serial\n")],
    cases: [
      { name: "version", steps: [expect("version")] },
      { name: "serial", steps: [expect("serial")] },
      { name: "saves", steps: [write("say saved ready\n"), expect("saved")] },
      { name: "ready", steps: [expect("ready", 0.1)] },
    ],
  });
  const { json } = await board.ws.hilt("run", "plan.yaml", "--json");
  assert.deepEqual(json.test_cases.map(({ ok }) => ok), [true, true, true, false], json.summary);
  assert.match(json.summary, /during an earlier case/);
});

Deno.test("no `assert` holds, or fails as expected, because a cell is empty", async () => {
  await using board = await shellBoard(parrot);
  const { ws } = board;
  await ws.write("t.csv", "name,says\nfull,ell\nempty,\n");
  const judging = (that, marks) => ({
    name: `\${{ row.name }} ${that}`,
    each: { csv: "t.csv" },
    steps: [ask("say hello", "hello", { capture: "answer" }), { action: "assert", that }],
    ...marks,
  });
  const cases = [
    judging("answer.contains(row.says)"),
    judging("answer.indexOf(row.says) >= 0"),
    judging("!answer.contains(row.says)", { xfail: "It is still there." }),
  ];
  await ws.write("plan.yaml", JSON.stringify({ setup: [OPEN], cases }));
  const { json } = await ws.hilt("run", "plan.yaml", "--json");
  const verdicts = json.test_cases.map(({ verdict }) => verdict);
  assert.deepEqual(verdicts, ["passed", "refused", "passed", "refused", "xfailed", "refused"]);
  assert.match(json.summary, /`row.says` is empty, so `that` .* The row is t.csv:3/);
  assert.equal(json.blame, "request");
});
