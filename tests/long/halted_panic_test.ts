/** A core that a debug session or a semihosting call has halted may have given up all the same. */
import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { rigFirmware, workspace } from "../support/mod.ts";
import { panicsFirmware } from "../support/panics.ts";
import { semihostBenches } from "../support/semihosting.ts";
import {
  assertScenes,
  attach,
  choose,
  detach,
  expect,
  session,
  stopAt,
} from "../support/session_scenes.ts";

const read = { action: "read_symbol", symbol: "is_ok", comparator: { equals: 1 } };

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`a debug session on ${type} hides no panic, but may ask for one`, async () => {
    await using bench = await debugBench(type, await panicsFirmware("-O0"));
    await assertScenes(bench, [
      [[...choose("e"), attach, read, detach], /panicked before step/],
      [[...choose("i"), attach, read, detach], /loops for ever in its IRQ 28 handler/],
      [session("e", "spin"), /panicked.*error handler was called in main/],
      [session("i", "spin"), /loops for ever in .* handler.*IRQ 28 keeps the core/],
      [session("h", "on_tick"), /loops for ever in .* handler.*PendSV keeps the core/],
      [[...session("e", "Error_Handler", "spin"), read]],
      [session("r", "assert_failed")],
      [session("r", "assert_failed", "spin"), /panicked/],
      [[...choose("l"), attach, stopAt("spin"), detach]],
    ]);
  });
}

/** Its core is nearly always halted at a call. `END` is where `main` goes. */
const CHATTY = `
void systick_handler(void) {}
void usart2_handler(void) {}
volatile int never;
__attribute__((noipa)) void call(int operation, const void *parameter) {
  register int r0 __asm("r0") = operation;
  register const void *r1 __asm("r1") = parameter;
  __asm volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
__attribute__((noipa)) void Error_Handler(void) { for (;;) call(4, "tick\\n"); }
__attribute__((noipa)) void work(void) { for (;;) call(4, "tick\\n"); }
__attribute__((noipa)) void abort(void) { for (;;) call(0x20, (int[]){0x20026, 6}); }
int main(void) {
  if (never) Error_Handler();
  END();
}`;

for (const name of ["QEMU", "OpenOCD"]) {
  Deno.test(`a panic that prints by semihosting is red on ${name}`, async () => {
    await using rig = await semihostBenches[name]();
    await using ws = await workspace(rig.bench);
    async function run(end, last) {
      await ws.copy(await rigFirmware({ "main.c": CHATTY }, [`-DEND=${end}`]), APP);
      const plan = await ws.writePlan("plan.yaml", [FLASH_APP, { action: "uart_open" }, last]);
      return (await ws.hilt("run", plan, "--json")).json;
    }
    assert.match((await run("Error_Handler", expect("tick"))).summary, /panicked.*error handler/);
    const claimed = { action: "semihost_exit", status: 6, timeout_s: 30 };
    for (const sound of [await run("work", expect("tick")), await run("abort", claimed)]) {
      assert.equal(sound.verdict, "passed", sound.summary);
      assert.equal(sound.health[0].status, "checked", sound.health[0].reason);
    }
  });
}
