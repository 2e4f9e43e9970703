import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { oneFileFirmware } from "./support/panics.ts";
import { bareFirmware, semihostBenches } from "./support/semihosting.ts";
import { qemuBench, workspace } from "./support/mod.ts";

const BOOT = [
  { action: "flash", image_path: "build/bare.elf", reset_after_flash: false },
  { action: "uart_open" },
  { action: "reset" },
  { action: "uart_expect", text: "boot: semihosting\n", timeout_s: 20 },
];
const say = (line) => ({ action: "uart_write", text: `${line}\n` });
const exits = (status) => ({ action: "semihost_exit", status, timeout_s: 20 });
const hear = (text) => ({ action: "uart_expect", text, timeout_s: 600 });

async function project(bench) {
  const ws = await workspace(bench);
  await ws.copy(await bareFirmware(), "build/bare.elf");
  const run = async (...steps) => ws.hilt("run", await ws.writePlan("p.yaml", steps));
  return Object.assign(ws, { run });
}

for (const [name, start] of Object.entries(semihostBenches)) {
  Deno.test(`on ${name}, firmware has a console and an exit, and no host file`, async () => {
    await using rig = await start();
    await using ws = await project(rig.bench);
    const [kept, absent] = [await ws.outside.write("kept", "data"), ws.outside.path("absent")];
    // The firmware exits with the count of its requests that were granted.
    const touch = (path) => [BOOT[2], BOOT[3], say(`touch ${path}`), exits(0)];
    const { code, output } = await ws.run(
      ...BOOT,
      say("exit 3"),
      exits(3),
      ...touch(kept),
      ...touch(absent),
      { action: "uart_close" },
    );
    assert.equal(code, 0, output);
    assert.equal(await Deno.readTextFile(kept), "data");
    assert.ok(![absent, kept.slice(0, -1)].some(existsSync));
  });
}

Deno.test("an exit ends a wait, and fails a plan unless its status is 0 or claimed", async () => {
  await using ws = await project((await semihostBenches.QEMU()).bench);
  for (
    const [steps, words] of [
      [[say("exit 2"), exits(0)], /exited with status 2, not 0/],
      [[say("exit 2"), hear("done")], /exited with status 2/],
      [[say("exit 2"), hear("never")], /Expected the text `never`.*exited with status 2/s],
      [[{ ...exits(0), timeout_s: 0.1 }], /did not exit within 0.1 s.*in a semihosting call/s],
    ]
  ) {
    const { code, output } = await ws.run(...BOOT, ...steps);
    assert.equal(code, 1, output);
    assert.match(output.replace(/\s+/g, " "), words);
  }
});

Deno.test("a debug session and the port take turns", async () => {
  await using ws = await project((await semihostBenches.QEMU()).bench);
  const debug = { action: "debug_start", image_path: "build/bare.elf", mode: "reset_halt" };
  const atOnce = await ws.run(BOOT[1], debug);
  assert.equal(atOnce.code, 2, atOnce.output);

  const inTurn = await ws.run(
    // The first call waits for a port that opens after the reset.
    ...[{ ...BOOT[0], reset_after_flash: true }, BOOT[1], BOOT[3]],
    ...[{ action: "uart_close" }, debug],
    ...[{ action: "run_until_breakpoint", location: "main" }, { action: "debug_stop" }],
    ...[...BOOT.slice(1), say("exit 0"), exits(0)],
  );
  assert.equal(inTurn.code, 0, inTurn.output);
});

Deno.test("the diagnosis finds an unserved call beneath a fault handler that keeps no way back", async () => {
  const elf = await oneFileFirmware(`void SysTick_Handler(void) {}
    __attribute__((noipa)) void report(void) { for (;;) print("."); }
    __attribute__((naked)) void on_fault(void) { __asm("bl report"); }
    __attribute__((aligned(512))) void *table[4] = {[3] = on_fault};
    int main(void) {
      REG(0xE000ED08) = (uint32_t)table;
      __asm volatile("movs r0, #1; bkpt 0xab" ::: "r0", "memory");
    }`);
  await using bench = await debugBench("qemu", elf);
  const { report, output } = await bench.run(FLASH_APP, { action: "delay", duration_ms: 100 });
  assert.match(report.diagnosis.summary, /wants semihosting in main/, output);
});

Deno.test("without the port, the diagnosis says that the firmware wants semihosting", async () => {
  await using ws = await project(qemuBench());
  const { code, output } = await ws.run(...BOOT.slice(0, 3), { ...BOOT[3], timeout_s: 0.3 });
  assert.equal(code, 1, output);
  assert.match(output, /wants semihosting/);

  // With the port declared and not open, the core halts where it would otherwise fault.
  await ws.writeBench((await semihostBenches.QEMU()).bench);
  assert.match((await ws.hilt("diagnose")).output, /wants semihosting.*semihost:\/\//s);
});
