/** Firmware that has given up is red wherever its core is, and code that only looks so is green. */
import assert from "node:assert/strict";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { Elf } from "../../core/firmware/elf.ts";
import { Program } from "../../core/firmware/program.ts";
import { Suspicions } from "../../core/health/suspicion.ts";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { convertImage, readSources } from "../support/firmware.ts";
import { freertosFirmware } from "../support/freertos.ts";
import { BOOT_STEPS } from "../support/freertos_defects.ts";
import { boot, healthRig, pause, ping, send } from "../support/health.ts";
import { machineBench, machineFirmware, riscvFreertos } from "../support/machines.ts";
import { tempFolder } from "../support/mod.ts";
import {
  assertLetters,
  INLINED,
  oneFileFirmware,
  panicsFirmware,
  runLetters,
  sleepingPanic,
  threadNamedAsHandler,
  ticklessFreeze,
} from "../support/panics.ts";

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`a busy handler is red on ${type}, however it was compiled`, async () => {
    await using bench = await debugBench(type, await panicsFirmware("-O0"));
    await assertLetters(bench, "edxs");
    await bench.ws.copy(await panicsFirmware("-O2"), APP);
    await assertLetters(bench, type === "qemu" ? "ejawdvfinplxs" : "ejdvinl");
    await bench.ws.copy(await panicsFirmware(...INLINED), APP);
    await assertLetters(bench, "ejl");
  });
}

Deno.test("a suspected panic does not pass when the debugger fails to diagnose it", async () => {
  await using bench = await debugBench("openocd", await panicsFirmware());
  await using folder = await tempFolder();
  const script = await folder.write(
    "never_halts.cfg",
    [
      `source [find ${bench.probe.openocd.target_cfg}]`,
      "lappend post_init_commands {rename halt {}; proc ::halt {args} {}}",
    ].join("\n"),
  );
  await bench.rewrite({ debuggers: { dut: { target_cfg: script } } });
  const { test_cases: [sound, { verdict, summary }] } = await runLetters(bench, "we");
  assert.deepEqual([sound.verdict, verdict], ["passed", "error"], summary);
  assert.match(summary, /may have panicked.*Its diagnosis failed. The core did not halt/);
});

for (const type of ["qemu", "openocd"] as const) {
  Deno.test(`sound firmware that has busy handlers needs no halt on ${type}`, async () => {
    const changes = { debug: { diagnose: false } };
    await using bench = await debugBench(type, await panicsFirmware(), changes);
    await assertLetters(bench, "wlpi");
    assert.match((await runLetters(bench, "a")).health[0].reason, /may have panicked/);
    await bench.ws.copy(await freertosFirmware("-DASSERT_WAITS=vTaskDelay(10)"), APP);
    const { report } = await bench.run(...BOOT_STEPS, ping);
    assert.deepEqual(report.health, [{ device: "dut", status: "checked" }]);
  });
}

Deno.test("a busy handler is red on RISC-V", async () => {
  const sources = await readSources("tests/rigs/panics");
  const elf = await machineFirmware("virt", ["-DHANDLER=pushing", "-O2"], sources);
  await using bench = await machineBench("virt", elf);
  await assertLetters(bench, "ejawvfnlxs");
});

for (
  const [rig, flag] of [
    ["QEMU", "-DASSERT_WAITS=vTaskDelay(10)"],
    ["OpenOCD", "-DASSERT_WAITS=blink()"],
    ["OpenOCD", "-DASSERT_WAITS=vTaskDelay(1)"],
    ["QEMU", "-DASSERT_BLINKS"],
  ] as const
) {
  Deno.test(`a task's assert is red on ${rig} with ${flag}`, async () => {
    await using bench = await healthRig(rig, [flag]);
    const { test_cases: [failed, sound], health } = await bench.run({
      setup: boot,
      cases: [
        { name: "assert", steps: [ping, send("assert"), pause(200)] },
        { name: "sound", steps: [ping] },
      ],
    });
    assert.match(failed.summary, /failed an assert.*in select_channel.*task "sensor"/);
    assert.deepEqual([sound.verdict, health[0].status], ["passed", "checked"], sound.summary);
  });
}

Deno.test("a Zephyr thread that sleeps in an error handler is red", async () => {
  await using bench = await debugBench("qemu", await sleepingPanic());
  const { report } = await bench.run(FLASH_APP, pause(300));
  assert.match(report.summary, /panicked.*error handler was called in give_up.*task "sensor"/);
});

Deno.test("a kernel that spins with interrupts masked is red though no tick is due", async () => {
  for (const type of ["qemu", "openocd"] as const) {
    await using bench = await debugBench(type, await ticklessFreeze());
    const { report } = await bench.run(FLASH_APP, pause(300));
    assert.match(report.summary, /spins for ever with interrupts masked.*give_up/);
  }
});

Deno.test("a thread's own function may be named as a handler is", async () => {
  await using bench = await debugBench("qemu", await threadNamedAsHandler("can_error_handler"));
  const sound = await bench.run(FLASH_APP, pause(300));
  assert.equal(sound.code, 0, sound.output);
  await bench.ws.copy(await threadNamedAsHandler("give_up"), APP);
  assert.match((await bench.run(FLASH_APP, pause(300))).report.summary, /panicked.*task "sensor"/);
});

Deno.test("a core that shows no PC is not vouched for", async () => {
  const bytes = await Deno.readFile(await panicsFirmware());
  const read = (_, size) => Promise.resolve(new Uint8Array(size));
  const suspicions = new Suspicions(cortexM, new Program(new Elf(bytes)), read);
  assert.match((await suspicions.of({ isHalted: false })).gap, /does not show where it runs/);
});

Deno.test("an empty main loop is no stuck handler, though an interrupt was seen beside it", async () => {
  const program = new Program(new Elf(await Deno.readFile(await panicsFirmware("-O2"))));
  const { address, size } = program.symbols.find(({ name }) => name === "main");
  const loops = Array.from({ length: size / 2 }, (_, index) => address + 2 * index)
    .filter((pc) => cortexM.contexts.endlessLoopAt(pc, program) !== undefined);
  assert.ok(loops.length > 0);
  const read = (_, size) => Promise.resolve(new Uint8Array(size));
  for (const pc of loops) {
    const seen = await new Suspicions(cortexM, program, read).of({ pc, handler: "SysTick" });
    assert.equal(seen.isStuck, undefined);
  }
});

Deno.test("a masked spin under a kernel is red, whether or not it has a way out", async () => {
  await using bench = await healthRig("QEMU");
  const frozen = await bench.run([...boot, send("freeze"), pause(200)]);
  assert.match(frozen.summary, /spins for ever with interrupts masked.*freeze/);
  const held = await bench.run([...boot, send("masked"), pause(200)]);
  assert.match(held.summary, /keeps other code from running.*wait_for_ready/);
});

Deno.test("a panic that may not be diagnosed is a warning in every form of a run", async () => {
  await using bench = await debugBench("qemu", await panicsFirmware(), {
    debug: { diagnose: false },
  });
  await runLetters(bench, "a");
  const { ws } = bench;
  await ws.copy(ws.path("plan.yaml"), "again.yaml");
  const alone = await ws.hilt("run", "plan.yaml");
  const suite = await ws.hilt("run", "plan.yaml", "again.yaml", "--junit=j.xml", "--html=r.html");
  assert.equal(alone.stdout.match(/may have panicked/g).length, 1);
  for (const text of [suite.stdout, await ws.read("j.xml"), await ws.read("r.html")]) {
    assert.match(text, /may have panicked.*not diagnosed/);
  }
});

Deno.test("a RISC-V task that turns each interrupt off and spins is red", async () => {
  await using bench = await machineBench("virt", await riscvFreertos());
  const { report } = await bench.run(...BOOT_STEPS, send("deafen"), pause(200));
  assert.match(report.summary, /spins for ever with interrupts masked.*task "shell"/);
});

Deno.test("a RISC-V fault is red after the kernel has switched out of its handler", async () => {
  await using bench = await machineBench("virt", await riscvFreertos());
  async function run(flags: string[], command: string) {
    await bench.ws.copy(await riscvFreertos(...flags), APP);
    return (await bench.run(...BOOT_STEPS, send(command), pause(200), ping)).report;
  }
  for (
    const flags of [["-DON_FAULT=vTaskSuspend(0)"], ["-DON_FAULT=vTaskDelay(5)", "-DOWN_ENTRY"]]
  ) {
    const { summary } = await run(flags, "null_call");
    assert.match(summary, /is in its trap handler.*Held in the trap handler.*task "sensor"/);
    const sound = await run(flags, "nothing");
    assert.deepEqual([sound.verdict, sound.health[0].status], ["passed", "checked"], sound.summary);
  }
  // These go on in a stack that each later trap overwrites, so they may end in any crash.
  for (const work of ["vTaskDelay(5)", "taskENABLE_INTERRUPTS();blink()"]) {
    await bench.ws.copy(await riscvFreertos(`-DON_FAULT=${work}`), APP);
    const { report } = await bench.run(...BOOT_STEPS, send("null_call"), pause(300));
    assert.equal(report.error_type, "target_exception", report.summary);
  }
  const { health } = await run(["-DON_FAULT=vTaskDelete(0)"], "null_call");
  assert.match(health[0].reason, /trap handler has deleted its task/);
});

Deno.test("a task that sleeps in a handler does not pass under a FreeRTOS without -g", async () => {
  const elf = await freertosFirmware("-DASSERT_WAITS=vTaskDelay(10)", "-g0", "-fno-inline");
  await using bench = await debugBench("qemu", elf);
  const sound = await bench.run(...BOOT_STEPS, ping);
  assert.deepEqual([sound.code, sound.report.health[0].status], [0, "partly_checked"]);
  const { code, report } = await bench.run(...BOOT_STEPS, send("assert"), pause(200));
  assert.notEqual(code, 0);
  assert.match(report.summary, /may have panicked|failed an assert/);
});

Deno.test("a call that has returned is no panic, where assembly cuts a backtrace", async () => {
  const elf = await oneFileFirmware(
    `void SysTick_Handler(void) {}
    #define APART __attribute__((noipa))
    __asm(".global copy; .thumb_func; copy: mov r0, #1 << 20; 1: subs r0, #1; bne 1b; bx lr");
    void copy(void);
    APART void assert_failed(void) { print("noted"), print("\\n"), ({ __asm(""); }); }
    APART void configure(void) { volatile char it[64]; assert_failed(), it[0] = 1; }
    APART void work(void) { volatile char buffer[400]; for (buffer[0] = 1;;) copy(); }
    int main(void) { configure(), work(); }`,
    ["-O2"],
  );
  await using bench = await debugBench("qemu", elf);
  const { code, output } = await bench.run(FLASH_APP, { action: "delay", duration_ms: 100 });
  assert.equal(code, 0, output);
});

Deno.test("a panic without -g does not pass, and one without symbols is only partly checked", async () => {
  const elf = await panicsFirmware("-O2", "-g0");
  await using bench = await debugBench("qemu", elf);
  // Now and then a halt lands in the handler itself, which settles it.
  const { test_cases: [sound, ...others] } = await runLetters(bench, "laaaa");
  assert.equal(sound.verdict, "passed");
  for (const { summary } of others) assert.match(summary, /may have panicked|failed an assert/);
  assert.ok(others.some(({ verdict }) => verdict === "error"));
  await bench.ws.write("build/app.hex", await convertImage(elf, "hex"));
  const { report } = await bench.run({ ...FLASH_APP, image_path: "build/app.hex" });
  assert.match(report.health[0].reason, /no ELF file with symbols/);
});
