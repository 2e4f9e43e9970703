// How kernels keep the registers of a RISC-V task that does not run, and how GDB wants them.

import { words } from "../../firmware/core_file.ts";
import type { Program } from "../../firmware/program.ts";
import type { Contexts, CoreRegisters } from "../arch.ts";
import type { Memory } from "../memory.ts";
import { findTrapBeneath } from "./covered_trap.ts";
import {
  callBefore,
  followsMask,
  followsSleep,
  followsYield,
  REGISTER_NAMES,
} from "./instructions.ts";
import { branchesTo, codeAhead, endlessLoopAt, jumpsByPointer, liesInLoop } from "./loops.ts";
import { isMaskedTask, resumptionsOf, switchesStacks } from "./scheduler.ts";
import { delaysInterrupt, ECALL, isMasked, masksEach } from "./traps.ts";
import { ofFreeRtosTask, unwind, wasInterrupted } from "./unwind.ts";

const NT_PRSTATUS = 1;
/** A thread that was preempted, or has yet to start, goes on here, at the end of the trap handler. */
const ZEPHYR_TRAP_EXIT = "z_riscv_thread_start";
const DUMPED = REGISTER_NAMES.with(0, "pc");

export const contexts: Contexts = {
  mainStack: ({ sp }) => sp,
  isMasked: (registers) => isMasked(registers) || masksEach(registers),
  delaysInterrupt,
  switchHandlers: [ECALL],
  firstArgument: "a0",
  trapArgument: (frame) => frame?.interruptedBy === ECALL ? frame.registers?.a0 : undefined,
  endlessLoopAt,
  followsMask,
  liesInLoop,
  mayReturn: (frame, program) => !codeAhead(frame, program),
  codeAhead,
  callBefore,
  followsYield,
  isHeldByTrap: async (core, saved, memory, program) =>
    !!await findTrapBeneath(core, saved, { memory, program }),
  branchesTo,
  wasInterrupted,
  switchesStacks,
  isMaskedTask,
  followsSleep,
  resumptionsOf,
  framePointer: "s0",
  jumpsByPointer,
  ofFreeRtosTask,
  unwind: (registers, memory, program) => unwind(registers, { memory, program }),

  // There is one stack pointer for all. But no task's calls lead back to the start-up code.
  runsTasks(_, frames, program) {
    const entry = program.functionAt(program.elf.entry);
    return frames.some(({ address }) => program.codeAt(address, 2)) &&
      !frames.some(({ address, isReturn }) => {
        const symbol = program.functionAt(isReturn ? address - 2 : address);
        return symbol && (symbol === entry || symbol.name === "main");
      });
  },

  async ofZephyrThread(member, memory, program) {
    const saved: CoreRegisters = {};
    for (const name of REGISTER_NAMES.filter((name) => /^(s|ra)/.test(name))) {
      const value = await member(`callee_saved.${name}`);
      if (value !== undefined) saved[name] = value;
    }
    if (!saved.ra) return undefined;
    const isInterrupted = program.symbols
      .some(({ name, address }) => address === saved.ra && name === ZEPHYR_TRAP_EXIT);
    return isInterrupted ? await beneathTrap(saved, memory, program) : { ...saved, pc: saved.ra };
  },

  // GDB takes Linux's layout of 204 bytes: a thread's number, then its registers.
  coreNotes: (threads) =>
    threads.map((registers, index) => ({
      owner: "CORE",
      type: NT_PRSTATUS,
      content: words([
        ...Array(18).fill(0).with(6, index + 1),
        ...DUMPED.map((name) => registers[name] ?? 0),
        0,
      ]),
    })),
};

/** Its stack starts with the registers that the trap saved. Their type's names vary by version. */
async function beneathTrap(
  saved: CoreRegisters,
  memory: Memory,
  program: Program,
): Promise<CoreRegisters | undefined> {
  const type = program.typeNamed("arch_esf") ?? program.typeNamed("__esf");
  if (type?.kind !== "record") return undefined;
  const registers: CoreRegisters = { ...saved, sp: saved.sp + type.size };
  for (const { name, offset } of type.members) {
    const register = /^[mx]epc$/.test(name) ? "pc" : name;
    if (!DUMPED.includes(register)) continue;
    const value = await memory.word(saved.sp + offset);
    if (value === undefined) return undefined;
    registers[register] = value;
  }
  return registers.pc === undefined ? undefined : registers;
}
