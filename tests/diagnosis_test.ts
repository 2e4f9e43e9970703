import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { debugFirmware, FAILING_STEPS } from "./support/debug_firmware.ts";
import { at, BAD_READ, call, CASES, crash, testDiagnoses } from "./support/diagnoses.ts";
import { readSources, repoPath, rigFirmware } from "./support/mod.ts";
import { firmware as rttFirmware } from "./support/rtt.ts";

const QEMU_CASES: typeof CASES = [
  ["bad_read", ["-DPROCESS_STACK", "-O2"], "faulted", BAD_READ],
  ["bad_read", ["-DFPU", "-mfloat-abi=hard"], "faulted", BAD_READ],
  ["littered_overflow", [], "faulted", `Stack overflow in ${call("littered_overflow")}`],
  ["bad_write", [], "faulted", `BusFault writing 0x60000020 in ${at("bad_write")}`],
  ["null_call", [], "faulted", `UsageFault jumping to 0x00000000 from ${call("null_call")}`],
];

testDiagnoses("qemu", [...CASES, ...QEMU_CASES]);
testDiagnoses("openocd");
testDiagnoses("pyocd", CASES.slice(1, 2));

Deno.test("a backtrace passes through nested exceptions, and the registers are put in words", async () => {
  await using bench = await debugBench("qemu", await crash("fault_in_interrupt"));
  const { diagnosis } = (await bench.run(...FAILING_STEPS)).report;
  const names = diagnosis.backtrace.map((line: string) => line.split(",")[0]);
  assert.deepEqual(names.slice(0, 5), [
    "fault_handler",
    "<HardFault>",
    "bad_read",
    "systick_handler",
    "<SysTick>",
  ]);
  assert.match(names[5], /^(endless_loop|fault_in_interrupt)$/);
  assert.deepEqual(diagnosis.fault, {
    cfsr: "0x00008200",
    hfsr: "0x40000000",
    bfar: "0x60000010",
    causes: ["PRECISERR: bus error on a data access", "FORCED: escalated to HardFault"],
  });
  assert.ok(JSON.stringify(diagnosis).length < 800);
});

Deno.test("a stripped ELF file gives the cause and the right address, also under a busy handler", async () => {
  const startup = (await readSources("tests/rigs/firmware"))["startup.c"].replace(
    'for (;;) __asm volatile("wfi");',
    "volatile int decoys[3] = {-7, 5, 0}; void asleep(void); asleep();",
  );
  const sources = { ...await readSources("tests/rigs/crashes"), "startup.c": startup };
  const build = (...flags: string[]) => rigFirmware(sources, ["-DCRASH=bad_read", ...flags]);
  await using bench = await debugBench("qemu", await build("-g0"));
  const named = (await bench.run(...FAILING_STEPS)).report.diagnosis.summary;
  const [, address] = named.match(/^BusFault reading 0x60000010 in bad_read \((0x\w+)\)$/) ??
    assert.fail(named);

  await bench.ws.copy(await build("-s"), APP);
  const { diagnosis } = (await bench.run(...FAILING_STEPS)).report;
  assert.equal(diagnosis.summary, `BusFault reading 0x60000010 at ${address}`);
  assert.match(diagnosis.note, /stripped/);
});

Deno.test("a diagnosis shows only the values that the bench lists", async () => {
  const debug = {
    allow_all_symbols: false,
    allowed_symbols: ["main", "stage", "gain", "thread_stack"],
  };
  await using bench = await debugBench("qemu", await crash("bad_read"), { debug });
  const { report, output } = await bench.run(...FAILING_STEPS);
  assert.deepEqual(report.diagnosis.values, { stage: 7, gain: 1.5 });
  assert.doesNotMatch(output, /secret/);
});

Deno.test("without the grant the diagnosis names it, and the verdict stays", async () => {
  const debuggers = { dut: { permissions: { allow_debug_execution: false } } };
  await using bench = await debugBench("qemu", await crash("bad_read"), { debuggers });
  const { code, report } = await bench.run(...FAILING_STEPS);
  assert.deepEqual([code, report.error_type], [1, "uart_expect_timeout"]);
  assert.match(report.diagnosis.summary, /debuggers.dut.permissions.allow_debug_execution/);
  assert.equal(report.diagnosis.backtrace, undefined);
});

Deno.test("a plan that never starts the core is told so, and not to fix the firmware", async () => {
  await using bench = await debugBench("qemu", await crash("asleep"));
  const { code, report } = await bench.run(
    { action: "flash", image_path: APP },
    FAILING_STEPS[0],
    FAILING_STEPS.at(-1),
  );
  assert.deepEqual([code, report.diagnosis.state], [1, "halted"]);
  assert.match(report.next_step, /^The core is halted/);
});

Deno.test("firmware that prints to RTT is named so, where its UART is silent", async () => {
  await using bench = await debugBench("qemu", await rttFirmware());
  const expect = { action: "uart_expect", text: "rtt boot", timeout_s: 0.5 };
  const adviceOf = async () => {
    const { code, report } = await bench.run({ action: "uart_open" }, FLASH_APP, expect);
    assert.equal(code, 1);
    return report.next_step;
  };
  assert.match(await adviceOf(), /`device: rtt:\/\/dut`/);
  const { output } = await bench.ws.hilt("reset", "--until", "rtt boot", "--timeout", "0.5");
  assert.match(output, /`device: rtt:\/\/dut`/);
  await bench.ws.copy(await debugFirmware("variables"), APP);
  assert.doesNotMatch(await adviceOf(), /RTT/);
});

Deno.test("diagnosis can be turned off", async () => {
  await using bench = await debugBench("qemu", await crash("bad_read"), {
    debug: { diagnose: false },
  });
  const { code, report } = await bench.run(...FAILING_STEPS);
  assert.deepEqual([code, report.diagnosis], [1, undefined]);
});

Deno.test("of two boards, the one whose step failed is diagnosed", async () => {
  const permissions = { allow_flash: true, allow_reset: true, allow_debug_execution: true };
  await using bench = await debugBench("qemu", await crash("bad_read"), {
    debuggers: { other: { type: "qemu", permissions } },
  });
  await bench.ws.copy(await crash("asleep"), "build/other.elf");
  const [open, , ...claims] = FAILING_STEPS;
  const { report } = await bench.run(
    { ...FLASH_APP, device: "other", image_path: "build/other.elf" },
    open,
    { ...FLASH_APP, device: "dut" },
    { action: "repeat", count: 1, steps: claims },
  );
  assert.equal(report.diagnosis.summary, BAD_READ);
});

Deno.test("flashing warns when a source is newer than the image", async () => {
  const elf = await debugFirmware(
    "variables",
    `-fdebug-prefix-map=${Deno.realPathSync(repoPath(".tools/cache/firmware"))}=cache`,
  );
  await using bench = await debugBench("qemu", elf);
  const source = await bench.ws.write(`cache/${elf.split("/").at(-2)}/main.c`, "");
  const warnings = async (sourceMs: number) => {
    await Deno.utime(
      source,
      new Date(),
      new Date(Deno.statSync(bench.ws.path(APP)).mtime!.getTime() + sourceMs),
    );
    const { code, report } = await bench.run(FLASH_APP);
    assert.equal(code, 0);
    return report.steps[0].result.warnings;
  };
  assert.equal(await warnings(-5000), undefined);
  assert.match((await warnings(5000))[0], /^cache\/\w+\/main.c is newer than build\/app.elf/);
});
