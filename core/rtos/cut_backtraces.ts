/** A backtrace may end early, at code that has no rules for unwinding, and so hide a handler. */
import type { Architecture } from "../arch/arch.ts";
import type { Frame } from "../arch/backtrace_text.ts";
import type { Program } from "../firmware/program.ts";
import { busyHandlersOf } from "./busy_handlers.ts";
import { findFatal } from "./fatal.ts";
import { INNER_BYTES, type Scene } from "./kernel.ts";
import { signsIn } from "./parked.ts";
import type { Task } from "./tasks.ts";

/** No call before `main` matters, and a handler's entry is unwound without rules. */
export function isCut(frames: Frame[], program: Program): boolean {
  const places = frames.map(({ address, isReturn }) => address - (isReturn ? 2 : 0));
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
  return signsIn(words, arch, program);
}
