/** A task that gives up, or holds the core, is red under a kernel whose tasks hilt cannot list. */
import assert from "node:assert/strict";
import { Elf } from "../../core/firmware/elf.ts";
import { Program } from "../../core/firmware/program.ts";
import { hasUnknownKernel } from "../../core/rtos/tasks.ts";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { readSources } from "../support/firmware.ts";
import { colours } from "../support/letter_cases.ts";
import { machineBench, machineFirmware } from "../support/machines.ts";
import { oneFileFirmware, runLetters, schedulerFirmware, ticklessPoll } from "../support/panics.ts";

const CHECKED = [{ device: "dut", status: "checked" }];
const HELD = /keeps other code from running/;
const WAITS = /panicked.*in a task that waits/;
const BLINKS = /panicked.*error handler was called.*in a task that waits/;
/** By the letters of tests/rigs/scheduler/main.c. The others are sound. */
const ENDINGS = {
  a: /panicked.*Panic in asserts/,
  A: /panicked.*Panic in asserts.*in a task that waits/,
  e: BLINKS,
  g: /failed an assert.*in waits/,
  h: BLINKS,
  m: HELD,
  u: WAITS,
  Z: HELD,
};

/** Resolves to the health of the whole run. */
async function assertEndings(bench, letters: string) {
  const { test_cases: cases, health } = await runLetters(bench, letters);
  for (const [index, { name, verdict, summary, diagnosis }] of cases.entries()) {
    const words = ENDINGS[letters[index]];
    assert.equal(verdict, words ? "failed" : "passed", `${name}: ${summary}`);
    if (words) assert.match(summary, words, `${name}: ${summary}`);
    if (words === BLINKS) assert.match(diagnosis.backtrace.join(), /blinks/);
  }
  return health;
}

async function onRiscv(more = {}): Promise<string> {
  const sources = { ...await readSources("tests/rigs/scheduler"), ...more };
  return machineFirmware("virt", ["-O2", "-DHANDLER=fault_handler"], sources);
}

// "b" starts a sound task over the frames of "h", and "L" points at its control block.
const PANICS = "oaAegnhbhLu";

for (const flags of [["-Os", "-DBY_EXCEPTION"], ["-O0", "-DBY_EXCEPTION"], ["-O2"]]) {
  Deno.test(`a task that waits in a panic is red, but not in the next boot (${flags})`, async () => {
    await using bench = await debugBench("qemu", await schedulerFirmware(...flags));
    assert.deepEqual(await assertEndings(bench, PANICS), CHECKED);
  });
}

Deno.test("without -g, a task that waits on the heap does not pass, the second time either", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O0", "-g0"));
  assert.match(colours(await runLetters(bench, "ouu")), /^g[R?]{2}$/);
});

Deno.test("so it is on RISC-V", async () => {
  await using bench = await machineBench("virt", await onRiscv());
  assert.deepEqual(await assertEndings(bench, PANICS), CHECKED);
});

Deno.test("so it is through a probe", async () => {
  await using bench = await debugBench("openocd", await schedulerFirmware("-Os", "-DBY_EXCEPTION"));
  assert.deepEqual(await assertEndings(bench, "ahbhLu"), CHECKED);
});

for (const [flag, letters] of [["-O2", "ehb"], ["-DBY_EXCEPTION", "ehbm"]]) {
  Deno.test(`so it is under a kernel without a process stack (${flag})`, async () => {
    await using bench = await debugBench("qemu", await schedulerFirmware("-DMAIN_STACK", flag));
    assert.deepEqual(await assertEndings(bench, letters), CHECKED);
  });
}

for (const flag of ["-DYIELDS_IN_ASSEMBLY", "-DYIELDS_BY_UNMASKING"]) {
  Deno.test(`so it is where the handler calls a kernel's assembly (${flag})`, async () => {
    const elf = await schedulerFirmware("-O2", "-DBY_EXCEPTION", flag);
    await using bench = await debugBench("qemu", elf);
    assert.deepEqual(await assertEndings(bench, "enhb"), CHECKED);
  });
}

Deno.test("a kernel may idle in PendSV, unless that keeps an interrupt waiting", async () => {
  const elf = await schedulerFirmware("-O2", "-DBY_EXCEPTION", "-DSTAYS_AWAKE");
  await using bench = await debugBench("qemu", elf);
  await assertEndings(bench, "zyyZ");
});

Deno.test("up to 512 KiB of RAM are searched for tasks, and more is partly checked", async () => {
  const withKib = (kib) => onRiscv({ "frames.c": `char frames[${kib} * 1024];` });
  await using bench = await machineBench("virt", await withKib(480));
  assert.deepEqual(await assertEndings(bench, "h"), CHECKED);
  await bench.ws.copy(await withKib(8192), APP);
  const [{ status, reason }] = await assertEndings(bench, "o");
  assert.equal(status, "partly_checked");
  assert.match(reason, /more RAM than hilt searches/);
});

Deno.test("a task that stays masked is a spin, unless it ends or sleeps", async () => {
  await using bench = await debugBench("qemu", await schedulerFirmware("-O2"));
  assert.deepEqual(await assertEndings(bench, "cim"), CHECKED);
});

Deno.test("so it is on RISC-V, and under Zephyr without a tick", async () => {
  await using riscv = await machineBench("virt", await onRiscv());
  await using zephyr = await debugBench("qemu", await ticklessPoll());
  const [, { report }] = await Promise.all([
    assertEndings(riscv, "im"),
    zephyr.run(FLASH_APP, { action: "delay", duration_ms: 500 }),
  ]);
  assert.match(report.summary, HELD);
});

Deno.test("bare firmware may poll masked for ever, even on the stack of tasks", async () => {
  const elf = await oneFileFirmware(`void SysTick_Handler(void) { __asm("mrs r0, psp"); }
    int main(void) {
      static uint32_t stack[64];
      __asm volatile("cpsid i; msr psp, %0; msr control, %1" ::"r"(stack + 48), "r"(2));
      while (poll_char() < 0) {}
    }`);
  await using bench = await debugBench("qemu", elf);
  const { code, report, output } = await bench.run(FLASH_APP, {
    action: "delay",
    duration_ms: 100,
  });
  assert.deepEqual([code, report.health], [0, CHECKED], output);
});

Deno.test("code that only moves its own stack pointer is no scheduler", async () => {
  const source = `void SysTick_Handler(void) {}
    #define USE_ALL __asm volatile("" ::: "r4", "r5", "r6", "r8", "r9", "r10", "r11")
    __attribute__((noipa)) void use(void *it) {}
    void with_array(int size) { USE_ALL; while (size--) { char it[size]; use(it); } }
    __attribute__((interrupt)) void realigned(void) { USE_ALL; __asm("" ::: "r7"); use(0); }
    void boot(uint32_t *app) { int it; use(&it); __asm("msr msp, %0; bx %1" ::"r"(*app), "r"(app[1])); }
    __attribute__((naked)) void set_jump(void) { __asm("mov ip, sp; stm r0, {r4-r12, lr}; bx lr"); }
    __attribute__((naked)) void jump(void) { __asm("ldm r0, {r4-r12, lr}; mov sp, ip; bx lr"); }
    __attribute__((naked)) void reloads(void) {
      __asm("push {r4-r11, lr}; add r7, sp, #0; str sp, [r7]; ldr sp, [r7]; pop {r4-r11, pc}");
    }
    int main(void) {}`;
  const program = new Program(new Elf(Deno.readFileSync(await oneFileFirmware(source, ["-O2"]))));
  assert.equal(hasUnknownKernel(program), false);
});

Deno.test("a handler is seen where it is jumped to, and jumps to code that may return", async () => {
  const elf = await oneFileFirmware(
    `void SysTick_Handler(void) {}
    #define APART __attribute__((noipa))
    volatile int sink, is_well;
    APART void delay(void) { for (int left = 100000; left; left--) sink++; }
    APART void pause(void) { delay(), sink++; }
    APART void blink(void) { while (!is_well) pause(); }
    APART void Error_Handler(void) { sink = 0, blink(); }
    APART void check(void) { if (!is_well) Error_Handler(); }
    int main(void) { check(), print(""); }`,
    ["-O2"],
  );
  await using bench = await debugBench("qemu", elf);
  const { report } = await bench.run(FLASH_APP, { action: "delay", duration_ms: 100 });
  assert.match(report.summary, /panicked/);
});

Deno.test("a constant after a handler's last call is not taken for a way out of it", async () => {
  const elf = await oneFileFirmware(`void SysTick_Handler(void) {}
    volatile int sink;
    __attribute__((noipa)) void blink(void) { for (;;) print(""); }
    __attribute__((noipa)) void report(void) { blink(), print(""); }
    /* Each half of the constant reads as "bx r8". */
    __attribute__((noipa)) void app_panic(void) { sink = 0x47404740, report(), __builtin_unreachable(); }
    int main(void) { app_panic(), print(""); }`);
  await using bench = await debugBench("qemu", elf);
  const { report } = await bench.run(FLASH_APP, { action: "delay", duration_ms: 100 });
  assert.match(report.summary, /panicked/);
});
