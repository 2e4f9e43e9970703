// Walks a RISC-V stack: through calls by .debug_frame, and through a trap by its handler's code.

import { THREAD_ENTRY } from "../../firmware/libraries.ts";
import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters } from "../arch.ts";
import type { Frame } from "../backtrace_text.ts";
import { callerOf, type Memory, type Registers } from "../memory.ts";
import { followsCall, instructionAt, MSCRATCH, RA, REGISTER_NAMES, SP } from "./instructions.ts";
import {
  CALLER_SAVED,
  followHandler,
  fullestStack,
  registersAtTrap,
  type Whereabouts,
} from "./trap_entry.ts";
import { causeOf, ECALL, entryOf, isInHandler } from "./traps.ts";

const NAMES = [...REGISTER_NAMES, "mscratch"];
const S0 = REGISTER_NAMES.indexOf("s0");
const MAX_FRAMES = 48;
const [MAX_CYCLE_CALLS, RECURSION_SEARCH_BYTES] = [16, 4096];
const FREERTOS_ENTRY = /^freertos_risc_v_(trap|exception)_handler$/;
/** FreeRTOS saves the address after an ECALL, and after any other exception too. */
const ECALL_BYTES = 4;

export interface Stack {
  memory: Memory;
  program?: Program;
}

interface Walk {
  frames: Frame[];
  /** Set if it has come to the handler's entry. */
  atTrap?: Registers;
}

export async function unwind(core: CoreRegisters, stack: Stack): Promise<Frame[]> {
  const isTrapped = isInHandler(core);
  const reached = isTrapped !== false && stack.program
    ? followHandler(entryOf(core), stack.program)
    : undefined;
  const { frames, atTrap } = await walk(core, stack, reached);
  if (!isTrapped && !atTrap) return frames;

  const { name, isFault } = causeOf(core)!;
  // Zephyr switches out of an interrupt without MRET, and a thread may then mask interrupts.
  const outermost = frames.at(-1)!;
  const entry = stack.program?.functionAt(outermost.address - (outermost.isReturn ? 2 : 0));
  if (!atTrap && !isFault && entry?.name === THREAD_ENTRY) return frames;
  for (const frame of frames) frame.handler = name;
  const registers = atTrap?.[SP] === undefined
    ? await interruptedTask(core, stack)
    : { ...named(atTrap), pc: core.mepc };
  // In the middle of a switch, `mepc` may be that of another task.
  if (!registers && !isFault) return frames;
  const [first, ...rest] = (await walk(registers ?? { pc: core.mepc }, stack, reached)).frames;
  return [...frames, { ...first, interruptedBy: name, registers }, ...rest];
}

export async function walk(
  core: CoreRegisters,
  { memory, program }: Stack,
  reached?: Map<number, Whereabouts>,
): Promise<Walk> {
  let registers: Registers = NAMES.map((name) => core[name]);
  const frames: Frame[] = [{ address: core.pc, isReturn: false }];
  while (program && frames.length < MAX_FRAMES) {
    const { address, isReturn } = Object.assign(frames.at(-1)!, { sp: registers[SP] });
    const inside = isReturn ? address - 2 : address;
    if (program.functionAt(inside)?.name === THREAD_ENTRY) break;
    const own = isReturn ? atCallBefore(address, program, reached) : reached?.get(address);
    if (own) return { frames, atTrap: await registersAtTrap(own, registers, memory) };

    const rules = program.frameRulesAt(inside);
    // Without rules, all that is known is RA, which holds until the function makes a call.
    const caller = rules ? await callerOf(registers, SP, rules, memory) : registers;
    // A handler's code is not followed through a table of jumps.
    const entered = rules && reached?.get(program.functionAt(inside)?.address ?? NaN);
    if (entered) return { frames, atTrap: await registersAtTrap(entered, caller, memory) };

    const link = caller[RA];
    if (link === undefined || !isReturnAddress(link, program)) break;
    frames.push({ address: link, isReturn: true });
    registers = caller.map((value, index) => CALLER_SAVED.includes(index) ? undefined : value);
    // Code without rules may have moved the stack pointer.
    if (!rules && program.codeAt(address, 2) && !atCallBefore(link, program, reached)) break;
  }
  return { frames };
}

/** Undefined unless the handler's own code made the call that returns to `link`. */
function atCallBefore(
  link: number,
  program: Program,
  reached?: Map<number, Whereabouts>,
): Whereabouts | undefined {
  const size = [2, 4, 8].find((size) =>
    reached?.has(link - size) && instructionAt(link - size, program)?.size === size
  );
  return size ? reached!.get(link - size) : undefined;
}

function isReturnAddress(link: number, program: Program): boolean {
  // A task may return to the start of this, and the code before it may end in a call.
  const entered = program.functionAt(link);
  if (entered?.address === link && entered.name.startsWith("prvTaskExitError")) return false;
  return followsCall(link, program);
}

const freeRtosLayouts = new WeakMap<Program, Whereabouts | undefined>();

/** What a task's stack holds differs by version and by chip, so the port's own code tells it. */
export async function ofFreeRtosTask(
  top: number,
  memory: Memory,
  program: Program,
): Promise<CoreRegisters | undefined> {
  if (!freeRtosLayouts.has(program)) {
    const entry = program.symbols.find(({ name }) => FREERTOS_ENTRY.test(name));
    freeRtosLayouts.set(program, entry && fullestStack(followHandler(entry.address, program)));
  }
  const [layout, pc] = [freeRtosLayouts.get(program), await memory.word(top)];
  if (!layout || pc === undefined) return undefined;
  const known: Registers = Array(MSCRATCH + 1).fill(undefined).with(SP, top);
  return { ...named(await registersAtTrap(layout, known, memory)), pc };
}

/** FreeRTOS changes to a stack of its own for handlers. The first word of a task leads back. */
async function interruptedTask(
  core: CoreRegisters,
  { memory, program }: Stack,
): Promise<CoreRegisters | undefined> {
  const current = program?.symbols.find(({ name }) => name === "pxCurrentTCB");
  const task = current && await memory.word(current.address);
  const top = task && await memory.word(task);
  const saved = top ? await ofFreeRtosTask(top, memory, program!) : undefined;
  return saved && wasInterrupted(core, saved) ? { ...saved, pc: core.mepc } : undefined;
}

export function wasInterrupted(core: CoreRegisters, { pc }: CoreRegisters): boolean {
  const { isFault, name } = causeOf(core) ?? {};
  return pc === core.mepc || (isFault || name === ECALL) && pc === core.mepc + ECALL_BYTES;
}

/** The call that fills the stack above `start`, if one does: what is left of a runaway recursion. */
export async function findRecursion(start: number, stack: Stack): Promise<Frame | undefined> {
  const { memory, program } = stack;
  for (let at = start; program && at < start + RECURSION_SEARCH_BYTES; at += 4) {
    const link = await memory.word(at);
    if (link === undefined || !followsCall(link, program)) continue;
    // RA is the first thing that a function pushes, so its caller's stack begins just above.
    // With a frame pointer, it pushes its caller's next.
    let registers: Registers = Array(S0 + 1).fill(undefined)
      .with(RA, link).with(SP, at + 4).with(S0, await memory.word(at - 4));
    for (let calls = 0; calls < MAX_CYCLE_CALLS; calls++) {
      const rules = registers[RA] && program.frameRulesAt(registers[RA]! - 2);
      if (!rules) break;
      registers = await callerOf(registers.with(RA, undefined), SP, rules, memory);
      if (registers[RA] === link) return { address: link, isReturn: true };
    }
  }
}

function named(registers: Registers): CoreRegisters {
  return Object.fromEntries(
    REGISTER_NAMES.flatMap((name, index) =>
      registers[index] === undefined ? [] : [[name, registers[index]]]
    ),
  );
}
