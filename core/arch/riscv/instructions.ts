// The little that diagnosis needs to know of RV32 instructions, and of their compressed forms.

import type { Program } from "../../firmware/program.ts";

/** By number, which is DWARF's too. */
export const REGISTER_NAMES = ("zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 " +
  "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6").split(" ");
/** The CSR in which handlers keep a register counts as one more. */
export const [ZERO, RA, SP, MSCRATCH] = [0, 1, 2, 32];

const [NOP, C_NOP, WFI, MRET, CLEAR_MIE] = [0x13, 0x1, 0x10500073, 0x30200073, 0x30047073];
const [RET, C_RET, ECALL] = [0x8067, 0x8082, 0x73];
const MSCRATCH_CSR = 0x340;

type Effect =
  | { kind: "add"; to: number; from: number; offset: number }
  | { kind: "store"; from: number; base: number; offset: number }
  /** `to` gets `mscratch`, which gets `from`. */
  | { kind: "swap"; to: number; from: number }
  /** It has no `target` where that is in a register, as for a return. */
  | { kind: "jump" | "call" | "branch"; target?: number }
  /** It has a `value` if it loads the upper part of an address. */
  | { kind: "other"; to: number; value?: number };

export type Instruction = Effect & { size: number; bits: number };

/** Undefined where the program has no code. */
export function instructionAt(address: number, program: Program): Instruction | undefined {
  const low = halfwordAt(address, program);
  if (low === undefined) return undefined;
  if ((low & 3) !== 3) return { ...compressed(low, address), size: 2, bits: low };
  const bits = wordAt(address, program);
  if (bits === undefined) return undefined;
  // AUIPC and JALR together reach what JAL cannot.
  const next = (bits & 0x7f) === 0x17 ? wordAt(address + 4, program) ?? 0 : 0;
  if ((next & 0x7f) !== 0x67 || field(next, 15, 5) !== field(bits, 7, 5)) {
    return { ...full(bits, address), size: 4, bits };
  }
  const target = address + (bits & ~0xfff) + (next >> 20) >>> 0;
  return { ...jump(field(next, 7, 5), target), size: 8, bits };
}

export function targetOf(instruction?: Instruction): number | undefined {
  return instruction?.kind === "jump" || instruction?.kind === "branch"
    ? instruction.target
    : undefined;
}

export function isIdle({ bits }: Instruction): boolean {
  return [NOP, C_NOP, WFI].includes(bits);
}

export function isReturn({ bits }: Instruction): boolean {
  return [RET, C_RET, MRET].includes(bits);
}

export function followsCall(address: number, program: Program): boolean {
  return callBefore(address, program) !== undefined;
}

export function callBefore(address: number, program: Program): { target?: number } | undefined {
  for (const size of address % 2 === 0 ? [8, 4, 2] : []) {
    const before = instructionAt(address - size, program);
    if (before?.kind === "call" && before.size === size) return before;
  }
}

export function followsYield(address: number, program: Program): boolean {
  return wordAt(address - 4, program) === ECALL;
}

export function followsSleep(address: number, program: Program): boolean {
  return wordAt(address - 4, program) === WFI;
}

/** Ports mask interrupts inline, or by a call. */
export function followsMask(address: number, program: Program): boolean {
  if (halfwordAt(address - 2, program) === C_NOP) return followsMask(address - 2, program);
  return wordAt(address - 4, program) === CLEAR_MIE || followsCall(address, program);
}

// deno-fmt-ignore
function full(bits: number, address: number): Effect {
  const [to, funct, first, second] = [field(bits, 7, 5), field(bits, 12, 3), field(bits, 15, 5), field(bits, 20, 5)];
  switch (bits & 0x7f) {
    case 0x13: return funct === 0 ? { kind: "add", to, from: first, offset: bits >> 20 } : other(to);
    case 0x17: return { kind: "other", to, value: address + (bits & ~0xfff) };
    case 0x37: return { kind: "other", to, value: bits & ~0xfff };
    case 0x23: return { kind: "store", from: funct === 2 ? second : ZERO, base: first, offset: bits >> 25 << 5 | to };
    case 0x63: return { kind: "branch", target: address + signed(bits, 31, [12, 10, 9, 8, 7, 6, 5, ...Array(13), 4, 3, 2, 1, 11]) };
    case 0x67: return jump(to);
    case 0x6f: return jump(to, address + signed(bits, 31, [20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 19, 18, 17, 16, 15, 14, 13, 12]));
    case 0x73:
      if (bits === MRET) return jump(ZERO);
      if (bits >>> 20 !== MSCRATCH_CSR) return other(to);
      if (funct === 1) return { kind: "swap", to, from: first };
      return first === ZERO ? { kind: "add", to, from: MSCRATCH, offset: 0 } : other(to);
    // Loads and stores of the FPU
    case 0x07: case 0x27: return other(ZERO);
    default: return other(to);
  }
}

// deno-fmt-ignore
function compressed(bits: number, address: number): Effect {
  const [to, from] = [field(bits, 7, 5), field(bits, 2, 5)];
  const [high, low] = [8 + to % 8, 8 + from % 8];
  const gap = Array(5);
  // By quadrant, then by function
  switch ((bits & 3) << 4 | bits >> 13) {
    case 0x00: return bits === 0 ? jump(ZERO) : { kind: "add", to: low, from: SP, offset: gather(bits, 12, [5, 4, 9, 8, 7, 6, 2, 3]) };
    case 0x02: return other(low);
    case 0x06: return { kind: "store", from: low, base: high, offset: gather(bits, 12, [5, 4, 3, ...Array(3), 2, 6]) };
    case 0x10: return { kind: "add", to, from: to, offset: signed(bits, 12, [5, ...gap, 4, 3, 2, 1, 0]) };
    case 0x11: case 0x15: return jump(bits >> 15 ? ZERO : RA, address + signed(bits, 12, [11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5]));
    case 0x13: return to === SP ? { kind: "add", to, from: to, offset: signed(bits, 12, [9, ...gap, 4, 6, 8, 7, 5]) } : other(to);
    case 0x14: return other(high);
    case 0x16: case 0x17: return { kind: "branch", target: address + signed(bits, 12, [8, 4, 3, ...Array(3), 7, 6, 2, 1, 5]) };
    case 0x12: case 0x20: case 0x22: return other(to);
    case 0x24:
      if (from !== ZERO) return bits & 0x1000 ? other(to) : { kind: "add", to, from, offset: 0 };
      return to === ZERO ? other(ZERO) : jump(bits & 0x1000 ? RA : ZERO);
    case 0x26: return { kind: "store", from, base: SP, offset: gather(bits, 12, [5, 4, 3, 2, 7, 6]) };
    default: return other(ZERO);
  }
}

function jump(link: number, target?: number): Effect {
  return { kind: link === ZERO ? "jump" : "call", target };
}

function other(to: number): Effect {
  return { kind: "other", to };
}

function field(bits: number, from: number, width: number): number {
  return bits >>> from & (1 << width) - 1;
}

/** An immediate, from the place that each bit from `top` downwards has in it, as the manual lists them. */
function gather(bits: number, top: number, places: (number | undefined)[]): number {
  return places.reduce<number>(
    (value, place, index) =>
      place === undefined ? value : value | field(bits, top - index, 1) << place,
    0,
  );
}

function signed(bits: number, top: number, places: (number | undefined)[]): number {
  const unused = 31 - places[0]!;
  return gather(bits, top, places) << unused >> unused;
}

function halfwordAt(address: number, program: Program): number | undefined {
  const code = program.codeAt(address, 2);
  return code && code[0] | code[1] << 8;
}

function wordAt(address: number, program: Program): number | undefined {
  const code = program.codeAt(address, 4);
  return code && (code[0] | code[1] << 8 | code[2] << 16 | code[3] << 24) >>> 0;
}
