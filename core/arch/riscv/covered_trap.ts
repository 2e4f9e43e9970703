// A fault handler that takes interrupts, say to blink an LED, loses its cause to the first of them.
// What remains is a stack that leads back to the entry for exceptions, in code that cannot return.

import type { Program } from "../../firmware/program.ts";
import type { CoreRegisters } from "../arch.ts";
import type { Frame } from "../backtrace_text.ts";
import { followsCall, instructionAt, RA } from "./instructions.ts";
import { codeAhead } from "./loops.ts";
import { followHandler, type Whereabouts } from "./trap_entry.ts";
import { causeOf, ECALL, entryOf, isInHandler } from "./traps.ts";
import { type Stack, unwind, walk } from "./unwind.ts";

export interface CoveredTrap {
  /** Those of the handler. */
  frames: Frame[];
  /** The latest call of the code that trapped. */
  near?: Frame;
}

export async function findCoveredTrap(
  core: CoreRegisters,
  stack: Stack,
): Promise<CoveredTrap | undefined> {
  const [{ program }, cause, isTrapped] = [stack, causeOf(core), isInHandler(core)];
  if (!program || !cause || cause.isFault) return undefined;
  // A system call may well be one that does not return.
  if (cause.name === ECALL && isTrapped === undefined) return undefined;
  const beneath = isTrapped
    ? (await unwind(core, stack)).find(({ interruptedBy }) => interruptedBy)?.registers
    : core;
  return beneath && await findTrapBeneath(core, beneath, { ...stack, program });
}

/** `beneath` are the registers of code that is in no other trap. */
export async function findTrapBeneath(
  core: CoreRegisters,
  beneath: CoreRegisters,
  stack: Required<Stack>,
): Promise<CoveredTrap | undefined> {
  const { program } = stack;
  const reached = exceptionCode(core, program);
  const { frames, atTrap } = await walk(beneath, stack, reached);
  if (!atTrap || frames.every((frame) => !codeAhead(frame, program))) return undefined;

  const link = atTrap[RA];
  if (link === undefined || !followsCall(link, program)) return { frames };
  // A handler that keeps registers in one fixed place has overwritten them with its own.
  const caller = program.functionAt(link - 2);
  if (frames.some(({ address }) => program.functionAt(address - 2) === caller)) return { frames };
  // A handler may also jump to a function that was simply called here, without any trap.
  const isCalled = [2, 4, 8].some((size) => {
    const call = instructionAt(link - size, program);
    return call?.kind === "call" && call.size === size && reached.has(call.target ?? NaN);
  });
  return isCalled ? undefined : { frames, near: { address: link, isReturn: true } };
}

/** A running simulator's PC lags behind its other registers, so this searches, and does not unwind. */
export function mayCoverTrap(core: CoreRegisters, words: number[], program: Program): boolean {
  const reached = exceptionCode(core, program);
  const isOwn = (address: number): boolean =>
    reached.has(address) || reached.has(program.functionAt(address)?.address ?? NaN);
  const leadsBack = (link: number): boolean =>
    followsCall(link, program) && (isOwn(link - 2) || isOwn(link - 4) || reached.has(link - 8));
  return isOwn(core.pc) || isOwn(core.mepc) || words.some(leadsBack);
}

function exceptionCode(core: CoreRegisters, program: Program): Map<number, Whereabouts> {
  const reached = followHandler(entryOf({ ...core, mcause: 0 }), program);
  // A handler may jump to where the start-up code goes too.
  for (const address of followHandler(program.elf.entry, program).keys()) reached.delete(address);
  return reached;
}
