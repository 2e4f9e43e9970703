import assert from "node:assert/strict";
import { checkUnderEverySplit } from "../../tests/support/console_cases.ts";
import { runScripted } from "../../tests/support/scripted_port.ts";

const PASS = "a.c:9:test_a:PASS\r\n";
const FAIL = "b.c:4:test_b:FAIL: Expected 1 Was 2\r\n";
const totals = (failures) => `\r\n1 Tests ${failures} Failures 0 Ignored \r\n`;
const [GOOD, BAD] = [PASS + totals(0), FAIL + totals(1)];
const FATAL = "E: >>> ZEPHYR FATAL ERROR 2: Stack overflow on CPU 0";

const tests = { action: "unit_tests", framework: "unity", timeout_s: 5 };
const expect = (text) => ({ action: "uart_expect", text, timeout_s: 5 });
const go = { action: "uart_write", text: "GO\n" };
const delay = { action: "delay", duration_ms: 2000 };
const reset = { action: "reset" };

/** Strings are sent, and numbers are pauses. */
const script = (...parts) =>
  parts.map((part) =>
    typeof part === "string" ? { send: part } : typeof part === "number" ? { pause_ms: part } : part
  );

for (
  const [name, board, steps, failure] of [
    ["a claim passed over it", [BAD, "next\r\n", GOOD], [expect("next"), tests], 1],
    ["it came before a write", [BAD, { await: "GO" }, GOOD], [delay, go, tests], 1],
    ["a second step takes it", [GOOD + BAD], [tests, tests], 2],
    ["it comes in a later delay", [GOOD, 1000, BAD], [tests, delay], 2],
    ["it comes in a later wait", [GOOD, 1000, BAD, "end\r\n"], [tests, expect("end")], 2],
    ["it comes just after the plan", [GOOD, 200, BAD], [tests], 2],
    ["the port is closed", [GOOD + BAD], [tests, { action: "uart_close" }], 2],
    ["its run had begun at the plan's end", [GOOD + PASS, 3000, BAD], [tests], 2],
    ["its summary never comes", [GOOD + FAIL], [tests], 2],
    ["its case was lost", [GOOD + totals(1)], [tests], 2],
  ]
) {
  Deno.test(`another run's failure fails the plan when ${name}`, () =>
    checkUnderEverySplit({
      name,
      verdict: "fail",
      board: script(...board),
      steps,
      summary: "1 failed",
      failure: `unit_tests_failed at ${failure}`,
    }));
}

Deno.test("a restart does not wipe out a failure that followed the step", async () => {
  for (const rest of [BAD, FAIL]) {
    const board = script(GOOD + rest, { await: "reset" }, GOOD);
    const { last } = await runScripted(board, [tests, reset, tests]);
    assert.deepEqual([last.error_type, last.cases[0].file], ["unit_tests_failed", "b.c"]);
  }
});

Deno.test("another run that hangs fails the plan, and endless good runs do not", async () => {
  const hung = await runScripted(script(GOOD + PASS), [tests]);
  assert.equal(hung.verdict, "unit_tests_incomplete at 2");
  const endless = Array(200).fill([PASS, 70, totals(0)]).flat();
  const { verdict, time } = await runScripted(script(...endless), [tests]);
  assert.deepEqual([verdict, time < 1000], ["pass", true]);
});

Deno.test("a crash after the step ends a later wait at once, or the plan", async () => {
  const { verdict, time } = await runScripted(script(GOOD, 50, `${FATAL}\r\n`), [
    tests,
    expect("x"),
  ]);
  assert.deepEqual([verdict, time < 100], ["target_exception at 2", true]);
  assert.equal((await runScripted(script(GOOD, 50, FATAL), [tests])).verdict, verdict);
});

Deno.test("a plan without unit tests may ask for a failed summary", async () => {
  assert.equal((await runScripted(script(BAD), [expect("1 Failures")])).verdict, "pass");
});

const SURVIVED = ["ASSERTION FAIL [n] @ a.c:7\r\n", 30, `${FATAL}\r\nalive\r\n`];

Deno.test("a fatal error that Zephyr survives fails a plan without unit tests", () =>
  checkUnderEverySplit({
    name: "survived",
    port: { isWhole: true },
    verdict: "fail",
    board: script(...SURVIVED),
    steps: [expect("alive")],
    summary: "Stack overflow on CPU 0; ASSERTION FAIL [n] @ a.c:7",
    failure: "target_exception at 1",
  }));

Deno.test("a plan that allows faults may ask for a fatal error", () =>
  checkUnderEverySplit({
    name: "allowed",
    verdict: "pass",
    plan: { allow: ["fault"] },
    port: { isWhole: true },
    board: script(...SURVIVED),
    steps: [expect("Stack overflow"), expect("alive")],
  }));
