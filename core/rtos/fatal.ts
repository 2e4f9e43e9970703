/** Code in which firmware gives up: failed asserts, panics, and the hooks that kernels call. */
import type { Contexts, CoreRegisters } from "../arch/arch.ts";
import { type Call, callsOf, type Frame } from "../arch/backtrace_text.ts";
import { architectureOf } from "../arch/mod.ts";
import { isKernel, THREAD_ENTRY } from "../firmware/libraries.ts";
import type { Place, Program } from "../firmware/program.ts";
import { Stages } from "../firmware/stages.ts";
import { freertos } from "./freertos.ts";
import {
  ASSERT,
  HANDLERS,
  handlersOf,
  isJumpedTo,
  isOwnHandler,
  jumpsOf,
  type Kind,
  liesInHandler,
  OVERFLOW,
  panic,
  plainName,
  ZEPHYR_HALT,
} from "./handlers.ts";
import { kernelOf } from "./tasks.ts";

const MAX_MACRO_BYTES = 128;

export interface Fatal extends Kind {
  /** The kernel's name for that fault. */
  reason?: string;
  /** The calls that led there, the innermost first. */
  callers: Call[];
}

/** By `enum k_fatal_error_reason`. The others are faults. */
const ZEPHYR_REASONS: Record<number, Kind> = {
  1: panic("Zephyr halted on an interrupt that has no handler"),
  2: OVERFLOW,
  3: panic("Zephyr oops"),
  4: panic("Zephyr panic"),
};

/**
 * Whether a core that was seen at `pc` is worth a halt. Every green plan asks, so it reads the debug
 * information only for a loop that has no way out, into which such code may have been inlined. Such a
 * loop may also lie in a function that the code calls, as `assert` ends in the C library's `_exit`.
 */
export function mayBeFatal(program: Program, pc: number): boolean {
  const handlers = handlersOf(program);
  if (handlers.some(({ address }) => address === program.functionAt(pc)?.address)) return true;
  const { contexts, findReferences } = architectureOf(program.elf) ?? {};
  const loop = contexts?.endlessLoopAt(pc, program);
  if (loop === undefined) return false;
  return contexts!.followsMask(loop, program) && kernelOf(program) === freertos ||
    liesInHandler(pc, program) ||
    !!findReferences && new Stages(program, findReferences).leadsTo(pc, handlers);
}

export function findFatal(
  registers: CoreRegisters,
  frames: Frame[],
  contexts: Contexts,
  program: Program,
): Fatal | undefined {
  const calls = callsOf(frames, program);
  const names = calls.map((call) => namesOf(call, frames, contexts, program));
  for (const [name, kind] of HANDLERS) {
    const index = names.findLastIndex((all) => all.some((it) => name.test(it)));
    if (index >= 0) return { ...kind, callers: calls.slice(index + 1) };
  }
  const halt = names.findLastIndex((all) => all.some((it) => ZEPHYR_HALT.test(it)));
  if (halt >= 0) return zephyrFatal(registers, calls, halt, contexts, program);
  const own = names.findLastIndex((all, index) => {
    const { address, isReturn } = calls[index].frame;
    const at = address - (isReturn ? 2 : 0);
    // A task may have such a name too, but no code of the application leads to it.
    const isCalled = names[index + 1]?.includes(THREAD_ENTRY) === false;
    return all.some((it) => isOwnHandler(it, at, program)) && (isCalled || isJumpedTo(at, program));
  });
  if (own >= 0) return { ...panic("Panic"), callers: calls.slice(own + 1) };
  return contexts.isMasked(registers) ? findInlineAssert(frames, contexts, program) : undefined;
}

/**
 * Inlined code has its name from the debug information, and other code also from its symbol. A
 * function that ends by jumping to another leaves no frame, so that other takes on its name.
 */
function namesOf(
  { frame, place, isInlined }: Call,
  frames: Frame[],
  contexts: Contexts,
  program: Program,
): string[] {
  const names = place.function ? [place.function] : [];
  const own = program.functionAt(frame.address - (frame.isReturn ? 2 : 0));
  if (isInlined || !own) return names;
  const outer: Frame | undefined = frames[frames.indexOf(frame) + 1];
  const target = outer?.isReturn ? contexts.callBefore(outer.address, program)?.target : undefined;
  const called = target === undefined ? undefined : program.functionAt(target);
  if (!called || called === own) return [...names, plainName(own)];
  const next = jumpsOf(called, program);
  const between = next.includes(own) ? [] : next.filter((it) => jumpsOf(it, program).includes(own));
  return [...names, ...[own, called, ...between].map(plainName)];
}

/** The usual configASSERT masks interrupts and loops. Being a macro, it does both on one line. */
export function findInlineAssert(
  frames: Frame[],
  contexts: Contexts,
  program: Program,
): Fatal | undefined {
  const loop = contexts.endlessLoopAt(frames[0].address, program);
  if (loop === undefined || kernelOf(program) !== freertos) return undefined;
  const callers = callsOf(frames, program);
  const [{ place }] = callers;
  // A port's assembly has no asserts, but may have a handler that only loops.
  const isAssert = isKernel(place, program)
    ? !/\.s$/i.test(place.file!)
    : place.line !== undefined &&
      contexts.followsMask(loop, program) && isOnLine(loop - 2, place, program);
  return isAssert ? { ...ASSERT, callers } : undefined;
}

/**
 * The same macro, where its loop does some work. A macro for a critical section looks alike, but the
 * core does not stay masked in it, and leaves its line or masks again.
 */
export function findBusyAssert(
  frames: Frame[],
  contexts: Contexts,
  program: Program,
  staysMasked: boolean = false,
): Fatal | undefined {
  if (kernelOf(program) !== freertos) return undefined;
  const calls = callsOf(frames, program);
  const index = calls.findIndex(({ frame, place }) => {
    const ahead = place.line !== undefined && contexts.codeAhead(frame, program);
    if (!ahead) return false;
    if (!staysMasked && !ahead.values().every((at) => isOnLine(at, place, program))) return false;
    for (let at = frame.address; at > frame.address - MAX_MACRO_BYTES; at -= 2) {
      const masks = contexts.followsMask(at, program) && !contexts.callBefore(at, program);
      const isPast = staysMasked || ahead.size > 0 && !ahead.has(at - 2) && !ahead.has(at - 4);
      if (masks && isPast && isOnLine(at - 2, place, program)) return true;
    }
  });
  return index < 0 ? undefined : { ...ASSERT, callers: calls.slice(index) };
}

function isOnLine(address: number, place: Place, program: Program): boolean {
  return program.placesAt(address).some((it) => it.file === place.file && it.line === place.line);
}

/** Zephyr has cleared the fault's status by now. The reason is left as the halt's argument. */
function zephyrFatal(
  registers: CoreRegisters,
  calls: Call[],
  halt: number,
  contexts: Contexts,
  program: Program,
): Fatal {
  const stopped = calls.findIndex(({ frame }, index) => index > halt && frame.interruptedBy);
  const callers = calls.slice(stopped < 0 ? halt + 1 : stopped);
  const isHalted = program.functionAt(registers.pc)?.name === "arch_system_halt";
  const code = contexts.trapArgument(callers[0]?.frame) ??
    (isHalted ? registers[contexts.firstArgument] : undefined);
  if (code !== undefined && ZEPHYR_REASONS[code]) return { ...ZEPHYR_REASONS[code], callers };
  const faults = program.typeNamed("k_fatal_error_reason_arch");
  const [reason] = faults?.kind === "enum" &&
      [...faults.values].find(([, value]) => Number(value) === code) || [];
  return { reason, callers };
}
