/** A sound timer's handler may be found at work time after time, above all on a busy host. */
import assert from "node:assert/strict";
import { PanicSearch } from "../core/health/panic.ts";
import { assertStormsAreTold, oneFileFirmware } from "./support/panics.ts";

const [STACK, THUMB] = [0x20001000, 1 << 24];

const TICKING = `volatile int ticks;
  void SysTick_Handler(void) { ticks++; }
  int main(void) { while (ticks >= 0) {} }`;

Deno.test("an interrupt is a storm only if the code beneath it never runs", async () => {
  await assertStormsAreTold("qemu");
});

Deno.test("a tick that waits at every look is no spin, unless the core is masked", async () => {
  const bytes = Deno.readFileSync(await oneFileFirmware(TICKING));
  const lastImage = { format: "elf", bytes, sha256: "ticking" };
  const vitals = { isHalted: false, isStarved: true };
  const nothing = () => Promise.resolve();
  const watch = { vitals, closeVitals: vitals, allows: () => false, relook: nothing };
  async function kindWith(registers) {
    const witness = { sampleRegisters: () => Promise.resolve(registers) };
    const gate = {
      bench: { file: { com_ports: {}, debug: { diagnose: false } } },
      board: () => ({ lastImage, probe: { witness } }),
    };
    const turn = { gate, signal: new AbortController().signal };
    const board = { name: "dut", config: { timeout_s: 30 } };
    const search = new PanicSearch(turn, board, { ...watch, lacks: nothing, suspects: nothing });
    return (await search.run(20))?.kind;
  }
  assert.equal(await kindWith({ xpsr: THUMB, primask: 0 }), undefined);
  for (const held of [{ primask: 1 }, { primask: 0, basepri: 16 }, { primask: 0, msp_ns: STACK }]) {
    assert.equal(await kindWith({ xpsr: THUMB, ...held }), "spin");
  }
  assert.equal(await kindWith(undefined), "spin");
});
