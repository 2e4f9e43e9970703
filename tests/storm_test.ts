/** A simulator on a busy host is halted at the start of a sound timer's handler time after time. */
import assert from "node:assert/strict";
import { cortexM } from "../core/arch/cortex_m/mod.ts";
import { words } from "../core/firmware/core_file.ts";
import { Elf } from "../core/firmware/elf.ts";
import { Program } from "../core/firmware/program.ts";
import { PanicSearch } from "../core/health/panic.ts";
import { diagnoseFirmware } from "../core/rtos/mod.ts";
import { oneFileFirmware } from "./support/panics.ts";

const [SYSTICK, TIMER] = [15, 44];
const [ICSR, PENDSTSET, STACK, THUMB] = [0xe000ed04, 1 << 26, 0x20001000, 1 << 24];

const TICKING = `volatile int ticks;
  void SysTick_Handler(void) { ticks++; }
  int main(void) { while (ticks >= 0) {} }`;

/** Diagnoses a core that each look finds at the first instruction of a handler. */
async function conditionOf(exception: number, { isDue = false, moves = false } = {}) {
  const elf = await oneFileFirmware(TICKING);
  const program = new Program(new Elf(Deno.readFileSync(elf)));
  const [pc, main] = ["SysTick_Handler", "main"]
    .map((name) => program.symbols.find((it) => it.name === name)!.address);
  let looks = 0;
  function halted() {
    const frame = [0, 0, 0, 0, 0, 0, main + (moves ? looks++ % 2 * 2 : 0), THUMB];
    const memory = { [STACK]: frame, [ICSR]: [isDue ? PENDSTSET : 0] };
    const read = (address, size) => {
      const bytes = new Uint8Array(size);
      bytes.set(words(memory[address] ?? []));
      return Promise.resolve(bytes);
    };
    const registers = { pc, sp: STACK, lr: 0xfffffff9, xpsr: THUMB | exception };
    return { state: "running" as const, registers, read };
  }
  const again = () => Promise.resolve(halted());
  return (await diagnoseFirmware(cortexM, halted(), program, again)).diagnosis.condition;
}

Deno.test("SysTick is a storm only if it is due again as its handler starts", async () => {
  assert.equal(await conditionOf(SYSTICK), undefined);
  assert.equal(await conditionOf(SYSTICK, { isDue: true }), "interrupt_storm");
});

Deno.test("an interrupt is no storm if the code beneath it moves on", async () => {
  assert.equal(await conditionOf(TIMER, { moves: true }), undefined);
  assert.equal(await conditionOf(TIMER), "interrupt_storm");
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
