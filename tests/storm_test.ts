/** A sound timer's handler may be found at work time after time, above all on a busy host. */
import assert from "node:assert/strict";
import { PanicSearch } from "../core/health/panic.ts";
import { assertStormsAreTold, oneFileFirmware, schedulerFirmware } from "./support/panics.ts";

const [STACK, THUMB] = [0x20001000, 1 << 24];

const TICKING = `volatile int ticks;
  void SysTick_Handler(void) { ticks++; }
  int main(void) { while (ticks >= 0) {} }`;

Deno.test("an interrupt is a storm only if the code beneath it never runs", async () => {
  await assertStormsAreTold("qemu");
});

/** What is found where each look gives `vitals`, and each sample the next of `samples`. */
async function searched(elf: string, vitals, ...samples) {
  const lastImage = { format: "elf", bytes: Deno.readFileSync(elf), sha256: elf };
  const nothing = () => Promise.resolve();
  const watch = { vitals, closeVitals: vitals, allows: () => false, relook: nothing };
  let count = 0;
  const witness = { sampleRegisters: () => Promise.resolve(samples[count++ % samples.length]) };
  const gate = {
    bench: { file: { com_ports: {}, debug: { diagnose: false } } },
    board: () => ({ lastImage, probe: { witness, readMemory: nothing } }),
  };
  const turn = { gate, signal: new AbortController().signal };
  const board = { name: "dut", config: { timeout_s: 30 } };
  const search = new PanicSearch(turn, board, { ...watch, lacks: nothing, suspects: nothing });
  return (await search.run(20))[0]?.kind;
}

Deno.test("an urgent interrupt hides no masked task, even where a sample mixes the two", async () => {
  const elf = await schedulerFirmware("-O2");
  const mixed = { xpsr: THUMB, primask: 0, basepri: 16, control: 0 };
  const task = { ...mixed, control: 2 };
  assert.equal(await searched(elf, { isHalted: false }, mixed, task), "spin");
  assert.equal(await searched(elf, { isHalted: false }, mixed), undefined);
  assert.equal(await searched(elf, { isHalted: false }, task, { ...task, basepri: 0 }), undefined);
  const urgent = { ...mixed, xpsr: THUMB | 44 };
  assert.equal(await searched(elf, { isHalted: false, handler: "IRQ 28" }, urgent), "spin");
});

Deno.test("a tick that waits at every look is no spin, unless the core is masked", async () => {
  const elf = await oneFileFirmware(TICKING);
  const kindWith = (registers) => searched(elf, { isHalted: false, isStarved: true }, registers);
  assert.equal(await kindWith({ xpsr: THUMB, primask: 0 }), undefined);
  for (const held of [{ primask: 1 }, { primask: 0, basepri: 16 }, { primask: 0, msp_ns: STACK }]) {
    assert.equal(await kindWith({ xpsr: THUMB, ...held }), "spin");
  }
  assert.equal(await kindWith(undefined), "spin");
});
