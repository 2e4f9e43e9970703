// How kernels keep the registers of a RISC-V task that does not run, and how GDB wants them.

import { words } from "../../firmware/core_file.ts";
import type { Contexts, CoreRegisters } from "../arch.ts";
import { findTrapBeneath } from "./covered_trap.ts";
import { callBefore, followsMask, followsYield, REGISTER_NAMES } from "./instructions.ts";
import { branchesTo, endlessLoopAt, liesInLoop, mayReturn } from "./loops.ts";
import { delaysInterrupt, ECALL, isMasked } from "./traps.ts";
import { ofFreeRtosTask, unwind, wasInterrupted } from "./unwind.ts";

const NT_PRSTATUS = 1;
const DUMPED = REGISTER_NAMES.with(0, "pc");

export const contexts: Contexts = {
  mainStack: ({ sp }) => sp,
  isMasked,
  delaysInterrupt,
  switchHandlers: [ECALL],
  firstArgument: "a0",
  trapArgument: (frame) => frame?.interruptedBy === ECALL ? frame.registers?.a0 : undefined,
  endlessLoopAt,
  followsMask,
  liesInLoop,
  mayReturn,
  callBefore,
  followsYield,
  isHeldByTrap: async (core, saved, memory, program) =>
    !!await findTrapBeneath(core, saved, { memory, program }),
  branchesTo,
  wasInterrupted,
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

  async ofZephyrThread(member) {
    const saved: CoreRegisters = {};
    for (const name of REGISTER_NAMES.filter((name) => /^(s|ra)/.test(name))) {
      const value = await member(`callee_saved.${name}`);
      if (value !== undefined) saved[name] = value;
    }
    return saved.ra ? { ...saved, pc: saved.ra } : undefined;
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
