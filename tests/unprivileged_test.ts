/** QEMU denies hilt the system's registers while an unprivileged task runs. */
import assert from "node:assert/strict";
import { debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { oneFileFirmware, runLetters } from "./support/panics.ts";

const firmware = () =>
  oneFileFirmware(`volatile uint32_t *const wild = (uint32_t *)0xf0000000;
    volatile int turns, has_booted;
    void SysTick_Handler(void) {}
    __attribute__((noipa)) void Error_Handler(void) { for (;;) turns++; }
    __attribute__((noipa)) void turn(void) { turns++; }
    int main(void) {
      int letter;
      has_booted = 1;
      print("boot\\n");
      while ((letter = poll_char()) < 0) {}
      print("!");
      __asm volatile("msr control, %0; isb" ::"r"(1));
      if (letter == 'e') Error_Handler();
      if (letter == 'f') *wild = 0;
      for (;;) turn();
    }`);

Deno.test("an unprivileged task's panic or fault is red, and its sound work is checked", async () => {
  await using bench = await debugBench("qemu", await firmware());
  const { test_cases: [sound, panic, fault], health } = await runLetters(bench, "oef");
  assert.equal(sound.verdict, "passed", sound.summary);
  assert.match(panic.summary, /panicked.*error handler was called/);
  assert.match(fault.summary, /HardFault handler/);
  assert.deepEqual(health, [{ device: "dut", status: "checked" }]);
});

Deno.test("a variable can be claimed at a breakpoint in an unprivileged task", async () => {
  await using bench = await debugBench("qemu", await firmware());
  // A plan that does not restart the board must find out whether the core stands at its reset.
  await bench.run(FLASH_APP);
  const { code, output } = await bench.run(
    { action: "uart_open" },
    { action: "uart_write", text: "o" },
    { action: "uart_expect", text: "!", timeout_s: 30 },
    { action: "debug_start", image_path: "build/app.elf", mode: "attach" },
    { action: "run_until_breakpoint", location: "turn", timeout_s: 30 },
    { action: "read_symbol", symbol: "has_booted", comparator: { equals: 1 } },
  );
  assert.equal(code, 0, output);
});
