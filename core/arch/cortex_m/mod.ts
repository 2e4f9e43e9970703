import { wordAt } from "../../bytes.ts";
import { HiltError } from "../../errors.ts";
import type { Architecture, Core } from "../arch.ts";
import { BANKED_REGISTERS } from "./exc_return.ts";
import { explainCall } from "../semihosting.ts";
import type { Trap } from "../trap.ts";
import { conditionalAt } from "./conditional.ts";
import { constantsIn } from "./constants.ts";
import { contexts } from "./contexts.ts";
import { explain, isLockupPc, mayHoldCodeOrStack, SRAM_REGION } from "./explain.ts";
import { exceptionOf, isFault } from "./faults.ts";
import { findReferences } from "./loops.ts";
import { keepsInterruptWaiting } from "./masks.ts";
import { stateOf, vitals } from "./vitals.ts";

const [ICSR, VTOR, SCR] = [0xe000ed04, 0xe000ed08, 0xe000ed10];
const [CFSR, DFSR] = [0xe000ed28, 0xe000ed30];
const [SLEEPONEXIT, SEVONPEND] = [1 << 1, 1 << 4];
const [DFSR_BKPT, CONTROL_SPSEL] = [1 << 1, 1 << 1];
const [HARD_FAULT, FAULT_VECTORS] = [3, 5];

const BKPT_AB: Trap = {
  code: [0xab, 0xbe],
  haltsAt: 0,
  alignment: 2,
  operation: "r0",
  parameter: "r1",
  numbers: { r0: 0, r1: 1, pc: 15 },
};
const [DEMCR, VC_CORERESET] = [0xe000edfc, 1];

export const cortexM: Architecture = {
  name: "cortex_m",
  machine: 40,
  usualRam: SRAM_REGION,
  gdbSettings: ["arm fallback-mode thumb"],
  registers:
    "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc xPSR msp psp control primask basepri"
      .split(" ").concat("faultmask", BANKED_REGISTERS),
  isMemory: mayHoldCodeOrStack,
  isLockupPc,
  explain: async (core, program) => explainCall(cortexM, core, await explain(core, program)),
  semihosting: BKPT_AB,
  conditionalAt,
  findReferences,
  constantsIn,
  contexts,

  nameRegisters({ r13: sp, r14: lr, r15: pc, other_sp: other, ...kept }) {
    const { secure, other_state_msp, other_state_psp, basepri_s, primask_s, faultmask_s, ...rest } =
      kept;
    const own = secure
      ? {
        ...rest,
        basepri: basepri_s,
        primask: primask_s,
        faultmask: faultmask_s,
        control: kept.control_s,
      }
      : rest;
    const onProcessStack = exceptionOf(kept.xpsr) === 0 && own.control & CONTROL_SPSEL;
    const [msp, psp] = onProcessStack ? [other, sp] : [sp, other];
    const [now, apart] = secure ? ["s", "ns"] : ["ns", "s"];
    const banked = secure !== undefined && {
      control_ns: kept.control,
      [`msp_${now}`]: msp,
      [`psp_${now}`]: psp,
      [`msp_${apart}`]: other_state_msp,
      [`psp_${apart}`]: other_state_psp,
    };
    return { ...own, sp, lr, pc, ...other !== undefined && { msp, psp }, ...banked };
  },

  stateOf,
  vitals,

  async atResetVector(core) {
    const table = wordAt(await core.read(VTOR, 4));
    const vector = await core.read(table + 4, 4).catch(() => undefined);
    return vector !== undefined && wordAt(vector) === await core.pc() + 1;
  },

  async catchRestart(core, isOn) {
    const held = await core.read(DEMCR, 4);
    await core.write(DEMCR, held.with(0, isOn ? held[0] | VC_CORERESET : held[0] & ~VC_CORERESET));
  },

  // Some chips halt only in their boot ROM or later, so a core that stands elsewhere is reset
  // again, with a mark in a register that every reset clears.
  async confirmReset(core, again) {
    if (await this.atResetVector(core)) return;
    const before = await core.read(SCR, 4);
    const mark = before.with(0, before[0] ^ SLEEPONEXIT | SEVONPEND);
    await core.write(SCR, mark);
    await again();
    if ((await core.read(SCR, 4))[0] !== mark[0]) return;
    await core.write(SCR, before);
    throw new HiltError(
      "reset_failed",
      "The debugger halted the core, but the chip did not reset.",
      {
        next_step:
          "Wire the reset line, or have the debugger reset by software (`reset_config none`).",
      },
    );
  },

  isFaulted: async (core) => isFault(exceptionOf(wordAt(await core.read(ICSR, 4)))),
  // ARMv6-M has no such register.
  hasFaulted: (core) => core.read(CFSR, 4).then((bytes) => wordAt(bytes) !== 0, () => false),

  keepsInterruptWaiting,

  async activeHandler(core) {
    const block = await core.read(ICSR, 8);
    const vector = wordAt(block.subarray(VTOR - ICSR)) + 4 * exceptionOf(wordAt(block));
    return wordAt(await core.read(vector, 4)) - 1;
  },

  async faultHandlers(core) {
    const table = wordAt(await core.read(VTOR, 4));
    const vectors = await core.read(table + 4 * HARD_FAULT, 4 * FAULT_VECTORS);
    return Array.from({ length: FAULT_VECTORS }, (_, at) => wordAt(vectors.subarray(4 * at)))
      .filter((vector) => vector % 2).map((vector) => vector - 1);
  },
};

/** Says that the core has halted at a breakpoint. It outlasts a reset. */
export const breakpointFlag = {
  isSet: async (core: Core): Promise<boolean> => ((await core.read(DFSR, 4))[0] & DFSR_BKPT) !== 0,
  clear: (core: Core): Promise<void> => core.write(DFSR, Uint8Array.of(DFSR_BKPT, 0, 0, 0)),
};
