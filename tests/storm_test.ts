/** A simulator on a busy host is halted at the start of a sound timer's handler time after time. */
import assert from "node:assert/strict";
import { cortexM } from "../core/arch/cortex_m/mod.ts";
import { words } from "../core/firmware/core_file.ts";
import { Elf } from "../core/firmware/elf.ts";
import { Program } from "../core/firmware/program.ts";
import { diagnoseFirmware } from "../core/rtos/mod.ts";
import { oneFileFirmware } from "./support/panics.ts";

const [SYSTICK, TIMER] = [15, 44];
const [ICSR, PENDSTSET, STACK, THUMB] = [0xe000ed04, 1 << 26, 0x20001000, 1 << 24];

/** Diagnoses a core that each look finds at the first instruction of a handler. */
async function conditionOf(exception: number, { isDue = false, moves = false } = {}) {
  const elf = await oneFileFirmware(`volatile int ticks;
    void SysTick_Handler(void) { ticks++; }
    int main(void) { while (ticks >= 0) {} }`);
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
