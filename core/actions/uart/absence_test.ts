import assert from "node:assert/strict";
import { runScripted } from "../../../tests/support/scripted_port.ts";

const read = (pattern, keys = {}) => ({
  action: "uart_read",
  comparator: { pattern },
  timeout_s: 5,
  ...keys,
});
const absent = (keys = {}) => ({ action: "uart_absent", pattern: "ERROR", duration_s: 1, ...keys });
const write = (text) => ({ action: "uart_write", text });
const delay = (duration_ms) => ({ action: "delay", duration_ms });
const reset = { action: "reset" };
const verdictOf = async (...args) => (await runScripted(...args)).verdict;
const PANIC = { fail_on: ["PANIC"] };
const REBOOT = { fail_on: ["^boot:"] };
const BOOT = [{ await: "reset" }, { send: "boot: v1\r\n" }];

Deno.test("uart_absent fails at once on its pattern, and otherwise leaves the text unread", async () => {
  const { last, time } = await runScripted([{ pause_ms: 300 }, { send: "E1 ERROR x\n" }], [
    absent(),
  ]);
  assert.deepEqual([last.error_type, last.matched_line, time], [
    "unexpected_output",
    "E1 ERROR x",
    300,
  ]);
  assert.equal(await verdictOf([{ send: "tick\n" }], [absent(), read("tick")]), "pass");
});

Deno.test("silence, the rest of a claimed line and noise show no absence", async () => {
  assert.equal(await verdictOf([], [absent()]), "port_silent at 1");
  assert.equal(await verdictOf([], [absent({ allow_silence: true })]), "pass");
  assert.equal(
    await verdictOf([{ send: "boot: v1\r\n" }], [read("boot"), absent()]),
    "port_silent at 2",
  );
  assert.equal(await verdictOf([{ hex: "f8809e00e078fe" }], [absent()]), "port_silent at 1");
});

Deno.test("text that an earlier uart_absent heard does not vouch for the next", async () => {
  assert.equal(await verdictOf([{ send: "tick\n" }], [absent(), absent()]), "port_silent at 2");
});

Deno.test("lost bytes fail a claim of absence", async () => {
  const gap = [{ send: "a\n" }, { gap: "replugged" }, { send: "b\nc\n" }];
  assert.equal(await verdictOf(gap, [absent()]), "serial_bytes_lost at 1");
  assert.equal(await verdictOf(gap, [read("c", PANIC)]), "serial_bytes_lost at 1");
  assert.equal(await verdictOf(gap, [delay(9)], PANIC), "serial_bytes_lost at 1");
  const [flood, small] = [[{ send: "tick\n", times: 99 }], { max_buffer_bytes: 16 }];
  assert.equal(await verdictOf(flood, [delay(9), absent()], small), "serial_bytes_lost at 2");
  assert.equal(await verdictOf(flood, [absent()], small), "pass");
});

Deno.test("a soak of many uart_absent steps loses nothing to its own backlog", async () => {
  const script = [{ send: "tick\n", times: 99 }, { pause_ms: 1500 }, { send: "tick\n" }];
  assert.equal(await verdictOf(script, [absent(), absent()], { max_buffer_bytes: 16 }), "pass");
});

Deno.test("uart_absent hears out a word that its end cuts in two", async () => {
  const script = [{ send: "a\n" }, { pause_ms: 999 }, { send: "ERR" }, { pause_ms: 5 }, {
    send: "OR",
  }];
  assert.equal(await verdictOf(script, [absent()]), "unexpected_output at 1");
});

Deno.test("of a match and a read's fail_on, the earlier wins", async () => {
  const verdictFor = (send, pattern, fail_on) =>
    verdictOf([{ send }], [read(pattern, { fail_on })]);
  assert.equal(await verdictFor("OK PANIC\n", "OK", ["PANIC"]), "pass");
  assert.equal(await verdictFor("PANIC OK\n", "OK", ["PANIC"]), "fail_on_matched at 1");
  assert.equal(await verdictFor("NOT OK!\n", "OK", ["NOT OK!"]), "fail_on_matched at 1");
  assert.equal(await verdictFor("state=PANIC\n", "state=\\w+", ["PANIC"]), "fail_on_matched at 1");
});

Deno.test("the plan's fail_on ends a read, a delay and a uart_absent at once", async () => {
  for (
    const step of [read("OK"), read(".*OK"), delay(5000), absent(), {
      action: "uart_read",
      timeout_s: 5,
    }]
  ) {
    const run = await runScripted([{ pause_ms: 70 }, { send: "PANIC" }], [step], PANIC);
    assert.equal(run.verdict, "fail_on_matched at 1");
    assert.ok(run.time <= 90, `${JSON.stringify(step)} took ${run.time} ms`);
  }
});

Deno.test("the plan's fail_on sees text that is dropped, overflows or is left unread", async () => {
  const script = [{ send: "OK\nPANIC\n" }, { send: "tick\n", times: 99 }];
  for (const then of [[], [write("x")], [reset], [{ action: "uart_close" }], [delay(1)]]) {
    const run = await runScripted(script, [read("OK"), ...then], {
      ...PANIC,
      max_buffer_bytes: 16,
    });
    assert.equal(run.verdict, "fail_on_matched at 2");
  }
  const unfinished = [{ send: "OK\nPANIC" }];
  assert.equal(
    await verdictOf(unfinished, [read("OK")], { fail_on: ["PANIC$"] }),
    "fail_on_matched at 2",
  );
});

Deno.test("a boot line that a claim spells out is no reboot, and a second one is", async () => {
  for (const before of [[reset], [reset, delay(100)]]) {
    const steps = [...before, read("boot: v\\d"), delay(5000)];
    assert.equal(await verdictOf(BOOT, steps, REBOOT), "pass");
    const run = await runScripted([...BOOT, { pause_ms: 900 }, BOOT[1]], steps, REBOOT);
    assert.deepEqual([run.verdict, run.time], [`fail_on_matched at ${steps.length}`, 900]);
  }
});

Deno.test("a reboot is not forgiven by a later reset and its claim", async () => {
  const script = [...BOOT, { await: "GO" }, BOOT[1], ...BOOT];
  const steps = [reset, read("boot:"), write("GO"), delay(50), reset, read("boot:")];
  assert.match(await verdictOf(script, steps, REBOOT), /fail_on_matched/);
});

Deno.test("a claim that merely allows forbidden text does not excuse it", async () => {
  for (const pattern of ["state=(OK|PANIC)", "state=\\w+", ".+"]) {
    assert.equal(
      await verdictOf([{ send: "state=PANIC\n" }], [read(pattern)], PANIC),
      "fail_on_matched at 1",
    );
  }
});

Deno.test("a catastrophic pattern is an error in a claim, a fail_on and a uart_absent", async () => {
  const [script, slow] = [[{ send: `${"a".repeat(60)}b\n` }], "(a*)*c"];
  assert.equal(await verdictOf(script, [read(slow)]), "pattern_too_slow at 1");
  assert.equal(await verdictOf(script, [absent({ pattern: slow })]), "pattern_too_slow at 1");
  assert.equal(await verdictOf(script, [read("b")], { fail_on: [slow] }), "pattern_too_slow at 1");
});

Deno.test("a reboot inside a match that spans lines is still a reboot", async () => {
  const steps = [reset, read("(?s)boot:.*READY")];
  const ready = { send: "READY\r\n" };
  assert.equal(await verdictOf([...BOOT, ready], steps, REBOOT), "pass");
  assert.equal(await verdictOf([...BOOT, BOOT[1], ready], steps, REBOOT), "fail_on_matched at 2");
});

Deno.test("two claims on one line may each come before, or ask for, forbidden text", async () => {
  const steps = [read("a"), read("b"), read("REBOOT")];
  assert.equal(await verdictOf([{ send: "a b REBOOT\n" }], steps, { fail_on: ["REBOOT"] }), "pass");
});

Deno.test("a port that comes back with its board fails uart_absent, and no other step", async () => {
  const send = "boot: v1\nt.c:1:a:PASS\n1 Tests 0 Failures 0 Ignored\n";
  const script = [{ await: "reset" }, { gap: "restarted" }, { send }];
  for (const step of [read("^boot", PANIC), { action: "unit_tests", framework: "unity" }]) {
    const { last } = await runScripted(script, [reset, step], PANIC);
    assert.deepEqual([last.ok, last.warnings], [true, ["Bytes may be missing: restarted."]]);
  }
  assert.equal(await verdictOf(script, [reset, absent()]), "serial_bytes_lost at 2");
});
