// How kernels keep the registers of a Cortex-M task that does not run, and how GDB wants them.

import { Buffer } from "node:buffer";
import { wordAt } from "../../bytes.ts";
import { type Note, words } from "../../firmware/core_file.ts";
import type { Program } from "../../firmware/program.ts";
import type { Contexts, CoreRegisters, Resumption } from "../arch.ts";
import type { Memory } from "../memory.ts";
import { exceptionOf } from "./faults.ts";
import {
  branchesTo,
  callBefore,
  codeAhead,
  endlessLoopAt,
  followsSleep,
  jumpsByPointer,
  liesInLoop,
} from "./loops.ts";
import { followsMask, isMasked, masksEarlier, takesInterrupts, wasMasked } from "./masks.ts";
import { CONTROL_SPSEL, idlesInSwitch, isMaskedTask, switchesStacks } from "./scheduler.ts";
import { REGISTER_NAMES, unwind } from "./unwind.ts";

const CALLEE_SAVED = ["r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11"];
const STACKED = ["r0", "r1", "r2", "r3", "r12", "lr", "pc", "xpsr"];
const [NO_FPU_STATE, REALIGNED, THUMB] = [0x10, 1 << 9, 1 << 24];
/** The bits of xPSR that are alike for all tasks: Thumb, reserved ones, and the exception. */
const STACKED_STATE = 0x01f001ff;
/** Of an exception frame, without and with the registers of the FPU and the security extension. */
const FRAME_BYTES = [0x20, 0x68, 0x48, 0x90, 0xa8, 0xd0];

/** What each FreeRTOS port pushes below the core's own frame. Nothing in an image names its port. */
const FREERTOS_LAYOUTS = [
  [...CALLEE_SAVED, "exc_return"], // ARM_CM4F, ARM_CM7
  ["psplim", "exc_return", ...CALLEE_SAVED], // ARMv8-M without TrustZone
  ["secure_context", "psplim", "exc_return", ...CALLEE_SAVED], // ARMv8-M with it
  ["exc_return", ...CALLEE_SAVED], // ARM_CM0 from V11.1
  CALLEE_SAVED, // ARM_CM3, and ARM_CM0 before
];

const DUMPED = [...REGISTER_NAMES, "xpsr"];
const [NT_PRSTATUS, NT_GDB_TDESC] = [1, 0xff000000];

export const contexts: Contexts = {
  mainStack: ({ msp, sp }) => msp ?? sp,
  isMasked,
  wasMasked,
  takesInterrupts,
  switchHandlers: ["PendSV", "SVCall"],
  idleHandler: "PendSV",
  idlesInSwitch,
  firstArgument: "r0",
  trapArgument: (frame) => frame?.interruptedBy === "SVCall" ? frame.registers?.r0 : undefined,
  endlessLoopAt,
  followsMask,
  masksEarlier,
  liesInLoop,
  mayReturn: (frame, program) => !codeAhead(frame, program),
  codeAhead,
  callBefore,
  branchesTo,
  wasInterrupted,
  switchesStacks,
  isMaskedTask,
  followsSleep,
  framePointer: "r7",
  jumpsByPointer,
  resumptionsOf,

  // A vector table starts a section, with the stack pointer and then the reset handler.
  firstStack(program) {
    for (const section of program.elf.sections.toSorted((a, b) => a.address - b.address)) {
      const bytes = program.elf.asLoaded(section)?.bytes;
      if (!bytes || bytes.length < 8) continue;
      const [sp, reset] = [wordAt(bytes), wordAt(bytes.subarray(4))];
      if (sp % 4 === 0 && reset % 2 === 1 && program.codeAt(reset - 1, 2)) return sp;
    }
  },

  runsTasks(registers, frames) {
    if (exceptionOf(registers.xpsr) === 0) return (registers.control & CONTROL_SPSEL) !== 0;
    const interrupted = frames.find(({ handler }) => !handler)?.registers;
    return interrupted ? wasInterrupted(registers, interrupted) : Boolean(registers.psp);
  },

  async unwind(registers, memory, program) {
    return (await unwind(registers, { memory, program, stackingFailed: false })).frames;
  },

  async ofFreeRtosTask(top, memory, program) {
    for (const layout of FREERTOS_LAYOUTS) {
      const pushed = await readNamed(layout, top, memory);
      const code = pushed?.exc_return ?? 0xfffffffd;
      if (!pushed || code < 0xffffff80) continue;
      const hasFpu = !(code & NO_FPU_STATE);
      const frame = top + layout.length * 4 + (hasFpu ? 64 : 0);
      const stacked = await readFrame(frame, hasFpu, memory, program);
      if (stacked) return { ...pushed, ...stacked };
    }
  },

  async ofZephyrThread(field, memory, program) {
    const [frame, code] = [await field("callee_saved.psp"), await field("arch.mode_exc_return")];
    const stacked = frame &&
      await readFrame(frame, !!code && !(code & NO_FPU_STATE), memory, program);
    if (!stacked) return undefined;
    for (const [index, name] of CALLEE_SAVED.entries()) {
      stacked[name] = await field(`callee_saved.v${index + 1}`) ?? 0;
    }
    return stacked;
  },

  // GDB takes Linux's layout of 148 bytes, and no other: a thread's number, then its registers.
  coreNotes(threads) {
    const statuses = threads.map((registers, index): Note => ({
      owner: "CORE",
      type: NT_PRSTATUS,
      content: words([
        ...Array(18).fill(0).with(6, index + 1),
        ...DUMPED.map((name) => registers[name] ?? 0),
        ...[0, 0],
      ]),
    }));
    const described = DUMPED.map((name) => {
      const type = name === "pc" ? "code_ptr" : name === "sp" ? "data_ptr" : "uint32";
      return `<reg name="${name}" bitsize="32" type="${type}"/>`;
    });
    const target = `<target><architecture>arm</architecture>` +
      `<feature name="org.gnu.gdb.arm.m-profile">${described.join("")}</feature></target>\0`;
    return [...statuses, { owner: "GDB", type: NT_GDB_TDESC, content: Buffer.from(target) }];
  },
};

/** A kernel switches in an exception, for which the core pushes a frame, or in a call. */
function resumptionsOf(top: number, words: number[], program: Program): Resumption[] {
  const byWord = words.map((word, index): Resumption[] => {
    const at = top + 4 * index;
    const [lr, pc, xpsr] = words.slice(index + STACKED.indexOf("lr"));
    // A kernel pushes all of the other registers below the frame, or none.
    const fits = index === 0 || index >= CALLEE_SAVED.length;
    if (fits && (xpsr & STACKED_STATE) === THUMB && pc % 2 === 0 && program.codeAt(pc, 2)) {
      return [0x20, 0x68].map((bytes) => ({
        frame: { address: pc, isReturn: false },
        registers: { lr, pc, xpsr, sp: at + bytes + (xpsr & REALIGNED ? 4 : 0) },
      }));
    }
    if (word % 2 === 0 || !callBefore(word - 1, program)) return [];
    const registers = { pc: word - 3, xpsr: THUMB, sp: at + 4 };
    return [{ frame: { address: word - 1, isReturn: true }, registers }];
  });
  // Just below an exception's frame lie saved registers, which may hold any address: they go last.
  const isFrame = (index: number): boolean => byWord[index].some(({ frame }) => !frame.isReturn);
  const saved = FREERTOS_LAYOUTS.some(({ length }) => isFrame(length)) ? CALLEE_SAVED.length : 0;
  return [...byWord.slice(saved), ...byWord.slice(0, saved)].flat();
}

function wasInterrupted({ psp }: CoreRegisters, { sp }: CoreRegisters): boolean {
  return FRAME_BYTES.includes((sp - psp) & ~4);
}

/** Undefined unless it can be the frame of a task. */
async function readFrame(
  at: number,
  hasFpu: boolean,
  memory: Memory,
  program: Program,
): Promise<CoreRegisters | undefined> {
  const stacked = await readNamed(STACKED, at, memory);
  if (!stacked) return undefined;
  const { xpsr } = stacked;
  // Kernels make up the first frame of a task, and some leave the Thumb mark in its PC.
  const pc = stacked.pc - stacked.pc % 2;
  if (!(xpsr & THUMB) || exceptionOf(xpsr) !== 0 || !program.codeAt(pc, 2)) return undefined;
  return { ...stacked, pc, sp: at + (hasFpu ? 0x68 : 0x20) + (xpsr & REALIGNED ? 4 : 0) };
}

async function readNamed(
  names: string[],
  at: number,
  memory: Memory,
): Promise<CoreRegisters | undefined> {
  const registers: CoreRegisters = {};
  for (const [index, name] of names.entries()) {
    const value = await memory.word(at + index * 4);
    if (value === undefined) return undefined;
    registers[name] = value;
  }
  return registers;
}
