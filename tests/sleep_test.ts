/** Reads of a chip whose memory is dark while its core sleeps. */
import assert from "node:assert/strict";
import { openocdRig, signal } from "./support/backend_rig.ts";
import { eventually, openocdBench, rigFirmware, startProbe, workspace } from "./support/mod.ts";

const sleeper = () =>
  rigFirmware({
    "main.c": `volatile unsigned errors, spare;
      void systick_handler(void) {} void usart2_handler(void) {}
      int main(void) {
        errors = 5 + spare;
        *(volatile unsigned *)0x20001000 = 7;
        *(volatile unsigned *)0xE0042004 = 0;
        for (;;) __asm volatile("wfi");
      }`,
  });

Deno.test("firmware that turns the debug clock off and sleeps is not read as zeros", async () => {
  await using rig = await openocdRig({}, { firmware: await sleeper(), sleeps: true });
  await rig.reset("run");
  await eventually(async () => await rig.probe.core!.state(signal) === "sleeping");
  assert.deepEqual([...await rig.probe.readMemory!(0x20001000, 4, signal)], [7, 0, 0, 0]);
});

Deno.test("a chip that no clock keeps awake is halted for a read, or not read at all", async () => {
  const firmware = await sleeper();
  await using probe = await startProbe({ firmware, sleeps: true, noSleepClock: true });
  await using ws = await workspace();
  await ws.copy(firmware, "build/app.elf");
  async function claim(symbol: string, equals: number) {
    const step = { action: "read_symbol", symbol, image_path: "build/app.elf" };
    await ws.writePlan("plan.yaml", [{ ...step, comparator: { equals } }]);
    return (await ws.hilt("run", "plan.yaml", "--json")).json;
  }
  const dut = { permissions: { allow_debug_execution: false } };
  await ws.writeBench(openocdBench(probe, { debuggers: { dut } }));
  assert.equal((await claim("errors", 0)).error_type, "target_asleep");

  await ws.writeBench(openocdBench(probe));
  await ws.hilt("reset");
  const right = await claim("errors", 5);
  assert.equal(right.verdict, "passed", right.summary);
  const { json } = await ws.hilt("probe", "--json");
  assert.equal(json.core_state, "running");

  // The watch for crashes must not take these halts for a breakpoint.
  const reads = Array(12).fill({
    action: "read_symbol",
    symbol: "errors",
    image_path: "build/app.elf",
  });
  await ws.writePlan("plan.yaml", [{ action: "reset" }, ...reads]);
  const { code, output } = await ws.hilt("run", "plan.yaml");
  assert.equal(code, 0, output);
});
