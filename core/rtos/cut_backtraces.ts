/** A backtrace may end early, at code that has no rules for unwinding, and so hide a handler. */
import type { Architecture } from "../arch/arch.ts";
import type { Frame } from "../arch/backtrace_text.ts";
import type { Program } from "../firmware/program.ts";
import { busyHandlersOf, signsIn } from "./busy_handlers.ts";
import { findFatal } from "./fatal.ts";
import { INNER_BYTES, type Scene } from "./kernel.ts";
import { placeOf } from "./saved_stack.ts";
import type { Task } from "./tasks.ts";

/** No call before `main` matters, and a handler's entry is unwound without rules. */
export function isCut(frames: Frame[], program: Program): boolean {
  const places = frames.map(placeOf);
  return !places.some((at) => program.functionAt(at)?.name === "main") &&
    places.some((at, index) => !frames[index + 1]?.interruptedBy && !program.frameRulesAt(at));
}

/** Where a stack has signs that its backtrace has not reached. */
export async function signsBeyond(
  { frames, stack }: Pick<Task, "frames" | "stack">,
  arch: Architecture,
  { contexts, memory, program }: Scene,
): Promise<number[]> {
  const sp = frames.findLast((it) => it.sp !== undefined)?.sp;
  if (sp === undefined || !isCut(frames, program) || !busyHandlersOf(arch, program).mayExist) {
    return [];
  }
  if (findFatal({}, frames, contexts, program)) return [];
  const words = new Map<number, number>();
  const variable = program.symbols.find((it) => it.address <= sp && sp < it.address + it.size);
  const end = stack?.size
    ? stack.start + stack.size
    : Math.min(sp + 2 * INNER_BYTES, variable ? variable.address + variable.size : Infinity);
  for (let at = sp; at < end && at !== contexts.firstStack?.(program); at += 4) {
    words.set(at, await memory.word(at) ?? 0);
  }
  return signsIn(words, arch, program)
    .filter((at) => mayLieBehind(words.get(at)!, frames, arch, program));
}

/**
 * A buffer may keep the sign of a call that is over, and a library's assembly cuts any backtrace. So
 * where the sign's own code has rules, its calls must lead to the place of the cut.
 */
export function mayLieBehind(
  sign: number,
  frames: Frame[],
  arch: Architecture,
  program: Program,
): boolean {
  const address = sign - sign % 2;
  if (!program.frameRulesAt(address - 2)) return true;
  const first = arch.contexts!.callBefore(address, program)?.target ?? address;
  const [last, reached] = [placeOf(frames.at(-1)!), new Set([program.functionAt(first)])];
  for (const it of reached) {
    if (!it) continue;
    if (it === program.functionAt(last)) return true;
    for (const { target } of arch.findReferences!(it.address, it.address + it.size, program)) {
      // A constant among the code may read as a branch, but hardly to a function's start.
      const next = program.functionAt(target);
      if (next?.address === target - target % 2) reached.add(next);
    }
  }
  return false;
}
