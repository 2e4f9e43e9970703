import assert from "node:assert/strict";
import { buildFirmware } from "../../../tests/support/firmware.ts";
import { Elf } from "../../firmware/elf.ts";
import { Program } from "../../firmware/program.ts";
import { Memory } from "../memory.ts";
import { contexts } from "./contexts.ts";

const SP = 0x80010000;

async function programOf(source: string) {
  const script = "SECTIONS { . = 0x80000000; .text : { *(.text*) } }";
  const compiler = ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32"];
  const path = await buildFirmware({ "main.c": source, "link.ld": script }, [], compiler);
  return new Program(new Elf(await Deno.readFile(path)));
}

for (const [type, pc] of [["__esf", "mepc"], ["arch_esf", "xepc"]]) {
  Deno.test(`a preempted Zephyr thread stands where its ${type} says, and not in the trap`, async () => {
    const program = await programOf(
      `struct __attribute__((aligned(16))) ${type} { long ra, a0, ${pc}, status, s0; } *frame;
      __asm("nop\\n.global z_riscv_thread_start\\nz_riscv_thread_start: mret");`,
    );
    const exit = program.symbols.find(({ name }) => name === "z_riscv_thread_start").address;
    const stack = new Uint8Array(256);
    stack.set(new Uint8Array(Uint32Array.of(10, 20, 30, 40, 50).buffer));
    const memory = new Memory(() => Promise.resolve(stack), () => true);
    const registersOf = (ra) => {
      const members = { "callee_saved.sp": SP, "callee_saved.s1": 1, "callee_saved.ra": ra };
      return contexts.ofZephyrThread((path) => Promise.resolve(members[path]), memory, program);
    };
    assert.deepEqual(await registersOf(exit), {
      sp: SP + 32,
      s1: 1,
      ra: 10,
      a0: 20,
      pc: 30,
      s0: 50,
    });
    assert.deepEqual(await registersOf(exit + 8), { sp: SP, s1: 1, ra: exit + 8, pc: exit + 8 });
  });
}

Deno.test("a Zephyr thread that masks interrupts is not in the last interrupt's handler", async () => {
  const program = await programOf(
    "void z_thread_entry(void) { for (;;); } void isr(void) { for (;;); }",
  );
  const memory = new Memory(() => Promise.resolve(undefined), () => true);
  const handlerIn = async (name) => {
    const pc = program.symbols.find((it) => it.name === name).address;
    const core = { pc, sp: SP, ra: 0, mcause: 0x80000007, mstatus: 0x1800, mtvec: 0, mepc: 0 };
    return (await contexts.unwind(core, memory, program))[0].handler;
  };
  assert.deepEqual([await handlerIn("z_thread_entry"), await handlerIn("isr")], [
    undefined,
    "MachineTimer",
  ]);
});
