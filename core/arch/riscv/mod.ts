/** RV32 in machine mode. Its state is in CSRs, which only a simulator shows while the core runs. */
import { HiltError } from "../../errors.ts";
import type { Architecture, RunningCore } from "../arch.ts";
import { explainCall } from "../semihosting.ts";
import type { Trap } from "../trap.ts";
import { LOCKED_UP, type Vitals } from "../vitals.ts";
import { contexts } from "./contexts.ts";
import { mayCoverTrap } from "./covered_trap.ts";
import { explain, mayHoldCodeOrStack } from "./explain.ts";
import { REGISTER_NAMES } from "./instructions.ts";
import { findReferences } from "./loops.ts";
import { causeOf, delaysInterrupt, isInHandler, lacksHandler } from "./traps.ts";

/** Where the mask ROM starts the core: on `virt`, and on SiFive's chips. */
const RESET_VECTORS = [0x1000, 0x1004];

/** An EBREAK between two shifts that do nothing. */
const MARKED_EBREAK: Trap = {
  code: [0x13, 0x10, 0xf0, 0x01, 0x73, 0x00, 0x10, 0x00, 0x13, 0x50, 0x70, 0x40],
  haltsAt: 4,
  alignment: 2,
  operation: "a0",
  parameter: "a1",
  numbers: { a0: 10, a1: 11, pc: 32 },
};

export const rv32: Architecture = {
  name: "rv32",
  machine: 243,
  usualRam: 0x80000000,
  gdbSettings: ["riscv use-compressed-breakpoints auto"],
  registers: [
    ...REGISTER_NAMES.with(0, "pc"),
    ..."mstatus mcause mepc mtval mtvec mscratch mip mie".split(" "),
  ],
  isMemory: mayHoldCodeOrStack,
  explain: async (core, program) => explainCall(rv32, core, await explain(core, program)),
  findReferences,
  constantsIn: ({ start, end }, program) =>
    findReferences(start, end, program).flatMap((it) => it.isBranch ? [] : it.target),
  semihosting: MARKED_EBREAK,
  contexts,
  nameRegisters: (kept) => kept,

  // Nothing in memory shows sleep, a restart or the PC, and the core has no state of lockup.
  stateOf: () => Promise.resolve("running"),
  isLockupPc: () => false,
  vitals: {
    ofFirmware,
    ofDebugUnit: () => Promise.resolve({}),
    samplePc: () => Promise.resolve(undefined),
  },

  atResetVector: async (core) => RESET_VECTORS.includes(await core.pc()),

  async confirmReset(core) {
    if (await this.atResetVector(core)) return;
    throw new HiltError("reset_failed", "The core is halted, but not at a known reset vector.");
  },

  mayHideFault: mayCoverTrap,

  isFaulted: async (core) => (await ofFirmware(core)).crash !== undefined,
};

async function ofFirmware(core: RunningCore): Promise<Vitals> {
  const registers = await core.registers?.();
  if (!registers) throw new Error("A RISC-V chip shows its traps only while it is halted.");
  if (lacksHandler(registers)) return { crash: LOCKED_UP };
  const [cause, isTrapped] = [causeOf(registers), isInHandler(registers)];
  if (cause?.isFault && isTrapped) {
    return { crash: `is in its trap handler (${cause.name.toLowerCase()})` };
  }
  return {
    ...isTrapped && { handler: cause?.name },
    isStarved: delaysInterrupt(registers),
    mayBeFaulted: cause?.isFault && isTrapped === undefined,
    ...cause && !cause.isFault && { isAfterTrap: true },
  };
}
