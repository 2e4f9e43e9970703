/** A plan judges the board, and not only its own claims. */
import assert from "node:assert/strict";
import { qemuBench, rigFirmware, workspace } from "./support/mod.ts";
import { debugBench } from "./support/debug_bench.ts";
import { banner, boot, healthRig, pause, ping, send } from "./support/health.ts";
import { assertLetters, panicsFirmware } from "./support/panics.ts";

const never = { action: "uart_expect", text: "never", timeout_s: 60 };

for (const kind of ["QEMU", "OpenOCD"]) {
  Deno.test(`on ${kind}, a crash or a restart is red although every claim holds`, async () => {
    await using rig = await healthRig(kind);
    const { test_cases: cases, health } = await rig.run({
      setup: boot,
      cases: [
        { name: "sound", steps: [ping] },
        { name: "commanded", steps: [send("restart"), banner, ping] },
        { name: "allowed", allow: ["reset"], steps: [send("restart"), pause(1500), ping] },
        { name: "restart", steps: [send("restart"), pause(1500), ping] },
        { name: "fault", steps: [send("null_call"), never] },
        { name: "assert", steps: [ping, send("assert"), pause(200)] },
        { name: "loop", steps: [send("reboot_loop"), banner] },
      ],
    });
    const [sound, commanded, allowed, restart, fault, failed, loop] = cases;
    for (const each of [sound, commanded, allowed]) {
      assert.equal(each.verdict, "passed", each.summary);
    }
    assert.match(
      restart.summary,
      /"dut" restarted by itself in step [\d.]+, while task "sensor" ran/,
    );
    assert.equal(restart.diagnosis.task, "sensor");
    assert.match(fault.summary, /HardFault handler.*jumping to 0x00000000.*"sensor"/);
    assert.match(failed.summary, /failed an assert.*select_channel.*"sensor"/);
    assert.match(loop.summary, /reboot loop/);
    assert.deepEqual(
      [restart, fault, failed, loop].map(({ error_type }) => error_type),
      ["unexpected_reset", "target_exception", "target_exception", "unexpected_reset"],
    );
    assert.deepEqual(health, [{ device: "dut", status: "checked" }]);
  });
}

Deno.test("a claim that a restart has failed is diagnosed as that restart", async () => {
  await using rig = await healthRig("QEMU");
  const steps = [...boot, send("restart"), { ...never, timeout_s: 2 }];
  const { summary, diagnosis } = await rig.run({ steps });
  assert.match(summary, /`never`.*restarted by itself.*In the new boot: /s);
  assert.equal(diagnosis.task, "sensor");
  const allowed = await rig.run({ allow: ["reset"], steps });
  assert.match(allowed.summary, /`never`.*"dut" restarted in step \d, which is allowed/s);
});

Deno.test("a fault may be allowed or asked for, and no reset hides it", async () => {
  await using rig = await healthRig("QEMU");
  const crash = [...boot, send("null_call"), pause(100)];
  assert.equal((await rig.run({ allow: ["fault"], steps: crash })).verdict, "passed");
  const { test_cases: cases } = await rig.run({
    setup: boot,
    cases: [["fault"], []].map((allow) => ({
      name: `allows ${allow.length}`,
      ...allow.length && { allow },
      steps: [ping, send("null_call"), pause(700)],
    })),
  });
  assert.deepEqual(cases.map(({ verdict }) => verdict), ["passed", "failed"]);
  const hidden = await rig.run([...crash, { action: "reset" }, banner]);
  assert.equal(hidden.error_type, "target_exception", hidden.summary);
  assert.equal(hidden.diagnosis.state, "faulted");
  const asked = await rig.run([
    ...boot,
    { action: "debug_start", image_path: "build/app.elf" },
    send("null_call"),
    { action: "run_until_breakpoint", location: "fault_handler" },
    { action: "debug_stop" },
    { action: "read_symbol", symbol: "xTickCount", comparator: { range: { min: 0, max: 1e9 } } },
  ]);
  assert.equal(asked.verdict, "passed", asked.summary);
});

Deno.test("where the plan heard no boot, the old boot's last line excuses no restart", async () => {
  // The line comes well after hilt has seen the restart.
  await using rig = await healthRig("OpenOCD", [], { uartDelayMs: 300 });
  const unheard = [{ ...boot[0], reset_after_flash: true }, pause(800), boot[1], ping];
  const lastWords = { ...banner, text: "saved" };
  const close = { action: "uart_close" };
  const unasked = await rig.run([...unheard, send("save"), lastWords, close]);
  assert.equal(unasked.error_type, "unexpected_reset", unasked.summary);
  const asked = await rig.run([...unheard, send("save"), banner, ping]);
  assert.equal(asked.verdict, "passed", asked.summary);
  assert.deepEqual(asked.health, [{ device: "dut", status: "checked" }]);
});

Deno.test("a panic that blinks is red, and what it leaves on the stack fails no later boot", async () => {
  await using bench = await debugBench("openocd", await panicsFirmware("-O2"));
  await assertLetters(bench, "aw");
});

Deno.test("a plan that uses no debugger gets none, and says that health was not checked", async () => {
  await using rig = await healthRig("OpenOCD");
  const flashed = await rig.ws.hilt("flash", "build/app.elf", "--until", banner.text);
  assert.equal(flashed.code, 0, flashed.output);
  const plan = await rig.ws.writePlan("plan.yaml", [{ action: "uart_open" }, ping]);
  const { code, stdout } = await rig.ws.hilt("run", plan);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /The health of "dut" was not checked\. No step uses its debugger/);
  assert.equal(JSON.parse((await rig.ws.hilt("show", "--json")).stdout).tools.openocd, undefined);
});

/** As vendors' start-up files have it: the default handler has no type, and weak aliases that do. */
const GIVES_UP = `
__asm(".section .text.default\\nDefault_Handler: b .\\n.size Default_Handler, 2\\n"
      ".weak usart2_handler\\n.thumb_set usart2_handler, Default_Handler\\n.text");
#define REG(address) (*(volatile unsigned *)(address))
volatile unsigned ready;
void systick_handler(void) {}
__attribute__((noinline)) void Error_Handler(void) { __asm volatile("cpsid i"); for (;;) {} }
__attribute__((noinline)) void _exit(int status) { for (;;) {} }
__attribute__((noinline)) void abort(void) { _exit(1); }
__attribute__((noinline)) void __assert_func(void) { abort(); }
__attribute__((noinline)) void cm3_assert_failed(void) { for (;;) {} }
int main(void) {
  REG(0x4000440C) = 1 << 13 | 1 << 3;
  for (const char *text = "up\\n"; *text;) REG(0x40004404) = *text++;
  END;
  for (;;) ready = 1;
}`;

Deno.test("a boot that says what was asked for and then gives up is red", async () => {
  await using ws = await workspace(qemuBench());
  const build = async (end) =>
    ws.copy(await rigFirmware({ "main.c": GIVES_UP }, [`-DEND=${end}`]), "build/app.elf");
  for (
    const [end, words] of [
      ["REG(0xE000E104)=REG(0xE000E204)=64", /loops for ever in its IRQ 38.*Default_Handler/s],
      ["Error_Handler()", /error handler was called in main/],
      ["__assert_func()", /failed an assert.*Failed assert in main/s],
      ["cm3_assert_failed()", /Failed assert in main/],
      ["__builtin_trap()", /HardFault handler/],
    ]
  ) {
    await build(end);
    const { code, output } = await ws.hilt("flash", "build/app.elf", "--until", "up");
    assert.equal(code, 1, output);
    assert.match(output, words);
  }
  await build("_exit(0)");
  const ended = await ws.hilt("flash", "build/app.elf", "--until", "up");
  assert.equal(ended.code, 0, ended.output);
  await build('__asm("cpsid f;udf #0")');
  const read = { action: "read_symbol", symbol: "ready", comparator: { equals: 1 } };
  const plan = [{ ...boot[0], reset_after_flash: true }, pause(200), read];
  const { json } = await ws.hilt("run", await ws.writePlan("plan.yaml", plan), "--json");
  assert.deepEqual([json.verdict, json.error_type], ["failed", "target_exception"], json.summary);
});
