/** Code that will never give the core back, as one backtrace shows it: an interrupt may be on top. */
import type { Contexts, CoreRegisters, HaltedCore } from "../arch/arch.ts";
import type { Frame } from "../arch/backtrace_text.ts";
import type { Program } from "../firmware/program.ts";
import { type Fatal, findBusyAssert, findInlineAssert } from "./fatal.ts";
import { defaultHandlersOf } from "./handlers.ts";
import { kernelOf } from "./tasks.ts";

export interface DeadEnd {
  /** Those of one handler, or of the code beneath all handlers. */
  frames: Frame[];
  fatal?: Fatal;
  /** Unset where the mask is unknown, and for a handler that works in its loop, which may be meant. */
  isEndless?: boolean;
}

export async function findDeadEnd(
  core: HaltedCore,
  frames: Frame[],
  contexts: Contexts,
  program: Program,
): Promise<DeadEnd | undefined> {
  const starts = frames.flatMap((frame, index) => index === 0 || frame.interruptedBy ? index : []);
  // A kernel keeps interrupts masked until it starts.
  const isDeliberate = kernelOf(program)
    ? contexts.runsTasks(core.registers, frames, program)
    : hasMasked(core.registers, contexts, program);
  const isMaskedNow = contexts.isMasked(core.registers);
  const found: DeadEnd[] = [];
  for (const [index, start] of starts.entries()) {
    const own = frames.slice(start, starts[index + 1]);
    const loop = own[0].isReturn ? undefined : contexts.endlessLoopAt(own[0].address, program);
    const spins = loop !== undefined;
    const masksItself = spins && contexts.followsMask(loop, program) &&
      !contexts.callBefore(loop, program);
    const wasMasked = isMaskedNow && (start === 0 ||
      !!contexts.wasMasked && await contexts.wasMasked(core, frames.slice(0, start), program));
    // The same instruction also unmasks, so it only settles a doubt, or counts on an assert's line.
    const isMasked = wasMasked ?? (masksItself || undefined);
    const fatal =
      (isMasked || isMaskedNow && masksItself) && findInlineAssert(own, contexts, program) ||
      isMaskedNow && findBusyAssert(own, contexts, program);
    const freezes = spins && isMasked !== false && (isDeliberate || masksItself);
    if (fatal) found.push({ frames: own, fatal });
    else if (own[0].handler) found.push(...inHandler(own, spins, contexts, program));
    else if (freezes) {
      found.push({ frames: own, isEndless: isMasked });
    }
  }
  return found.find(({ fatal, isEndless }) => fatal || isEndless) ?? found[0];
}

/** Some cores start with interrupts masked, and bare firmware that uses none leaves them so. */
export function hasMasked(registers: CoreRegisters, contexts: Contexts, program: Program): boolean {
  const { isMasked, delaysInterrupt = isMasked } = contexts;
  return (kernelOf(program) ? isMasked : delaysInterrupt)(registers);
}

function inHandler(
  frames: Frame[],
  spins: boolean,
  contexts: Contexts,
  program: Program,
): DeadEnd[] {
  const functionOf = ({ address, isReturn }: Frame) =>
    program.functionAt(address - (isReturn ? 2 : 0));
  // A boot loader may start its application from a handler.
  if (frames.some((it) => functionOf(it)?.name === "main")) return [];
  if (spins) return [{ frames, isEndless: true }];
  const held = frames.filter((it) => !contexts.mayReturn(it, program));
  const defaults = defaultHandlersOf(program).map(({ address }) => address);
  if (held.some((it) => defaults.includes(functionOf(it)?.address ?? NaN))) {
    return [{ frames, isEndless: true }];
  }
  return held.some(({ address }) => contexts.liesInLoop(address, program)) ? [{ frames }] : [];
}
