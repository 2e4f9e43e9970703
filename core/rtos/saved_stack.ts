/** Unwinds from a pointer that may be a task's saved stack pointer, and believes only calls that fit. */
import type { Architecture } from "../arch/arch.ts";
import type { Frame } from "../arch/backtrace_text.ts";
import type { ElfSymbol } from "../firmware/elf_symbols.ts";
import type { Program } from "../firmware/program.ts";
import { busyHandlersOf } from "./busy_handlers.ts";
import { jumpsOf } from "./handlers.ts";
import { INNER_BYTES, type Scene } from "./kernel.ts";

/** A kernel saves no more than this beneath the place where a task goes on. */
const CONTEXT_WORDS = 40;

export interface Backtrace {
  frames: Frame[];
  /**
   * At the task's own function, at code without rules for unwinding, or short of a caller that it
   * should have. Frames that were left behind end so, where later calls have overwritten them.
   */
  end: "whole" | "cut" | "broken";
}

export async function backtraceAt(
  top: number,
  arch: Architecture,
  scene: Scene,
): Promise<Backtrace | undefined> {
  const { contexts, memory, program } = scene;
  const words: number[] = [];
  for (let index = 0; index < CONTEXT_WORDS; index++) {
    words.push(await memory.word(top + 4 * index) ?? 0);
  }
  const framePointers = new Set(words.filter((it) => top < it && it < top + INNER_BYTES));
  const lesser: Backtrace[] = [];
  for (const { frame, registers } of contexts.resumptionsOf(top, words, program)) {
    for (const pointer of [registers.sp, ...framePointers]) {
      const guess = { ...registers, [contexts.framePointer]: pointer };
      const frames = (await contexts.unwind(guess, memory, program))
        .with(0, { ...frame, sp: registers.sp });
      const found = checked(frames, arch, scene);
      // Any register may hold a return address, so one alone shows no task.
      const isTask = found && (found.frames.length > 1 || !frame.isReturn);
      if (isTask && found.end === "whole") return withCallee(found, scene);
      if (isTask || found?.end === "cut") lesser.push(found);
    }
  }
  return lesser.sort((a, b) => b.frames.length - a.frames.length)[0];
}

/** Code without rules may hide the innermost frames, but the last call still names its function. */
function withCallee({ frames, end }: Backtrace, { contexts, program }: Scene): Backtrace {
  const [{ address, isReturn }] = frames;
  const target = isReturn ? contexts.callBefore(address, program)?.target : undefined;
  return {
    frames: target === undefined ? frames : [{ address: target, isReturn: false }, ...frames],
    end,
  };
}

/** Undefined where a call contradicts it. */
function checked(all: Frame[], arch: Architecture, scene: Scene): Backtrace | undefined {
  const { contexts, program } = scene;
  const wrong = all.findIndex((it, index) => index > 0 && !mayCall(it, all[index - 1], scene));
  const frames = wrong < 0 ? all : all.slice(0, wrong);
  const last = frames.at(-1)!;
  if (frames.some((it) => functionOf(it, program)?.name === "main")) {
    return { frames, end: "whole" };
  }
  if (!program.frameRulesAt(placeOf(last))) {
    // A kernel's assembly calls the task's function by a pointer.
    const call = last.isReturn && contexts.callBefore(last.address, program);
    return { frames, end: call && call.target === undefined ? "whole" : "cut" };
  }
  const own = functionOf(last, program);
  const isCalled = !!own && busyHandlersOf(arch, program).isCalled(own);
  // A kernel has a task return to the start of a function, and the code before that may end in a call.
  const next = all[wrong]?.address;
  const isMisled = next !== undefined && program.functionAt(next)?.address !== next;
  return isCalled && isMisled
    ? undefined
    : { frames, end: isCalled || isMisled ? "broken" : "whole" };
}

/** Whether the call before a return address can have led to the function of a frame. */
function mayCall(outer: Frame, inner: Frame, { contexts, program }: Scene): boolean {
  const target = contexts.callBefore(outer.address, program)?.target;
  const called = target === undefined ? undefined : program.functionAt(target);
  if (!called) return true;
  const [own, reached] = [functionOf(inner, program), new Set([called])];
  for (const it of reached) {
    if (it === own || contexts.jumpsByPointer(it, program)) return true;
    for (const next of jumpsOf(it, program)) reached.add(next);
  }
  return false;
}

function functionOf(frame: Frame, program: Program): ElfSymbol | undefined {
  return program.functionAt(placeOf(frame));
}

export function placeOf({ address, isReturn }: Frame): number {
  return address - (isReturn ? 2 : 0);
}
