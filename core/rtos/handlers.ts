/** The functions in which firmware gives up, by their names. */
import { callsOf } from "../arch/backtrace_text.ts";
import type { Condition } from "../arch/diagnosis.ts";
import { architectureOf } from "../arch/mod.ts";
import type { ElfSymbol } from "../firmware/elf_symbols.ts";
import type { Program } from "../firmware/program.ts";

export interface Kind {
  condition?: Condition;
  /** Unset where it follows a fault, which says more. */
  what?: string;
}

export const ASSERT: Kind = { condition: "assert", what: "Failed assert" };
export const OVERFLOW: Kind = { condition: "stack_overflow", what: "Stack overflow" };
export const panic = (what: string): Kind => ({ condition: "panic", what });

export const ZEPHYR_HALT = /^(arch_system_halt|k_sys_fatal_error_handler|z_fatal_error)$/;

/** Where a backtrace has several, the first of these explains the others. */
export const HANDLERS: [RegExp, Kind][] = [
  [/^vApplicationStackOverflowHook$/, OVERFLOW],
  [/^vApplicationMallocFailedHook$/, panic("Out of heap")],
  [/^prvTaskExitError$/, { condition: "assert", what: "A task's function returned" }],
  [/^(vAssertCalled|assert_(failed|post_action)|__(aeabi_)?assert(_func|_fail)?)$/, ASSERT],
  [/^(cm3_assert_failed(_verbose)?|mbed_assert_internal|hard_assertion_failure)$/, ASSERT],
  [/rust_begin_unwind$|^core::panicking::|4core9panicking/, panic("Rust panic")],
  [/^__stack_chk_fail$/, panic("Stack smashed")],
  [/^(_?Error_Handler|app_error_fault_handler)$/, panic("The error handler was called")],
  [/^abort$/, panic("Aborted")],
];

const KNOWN = new RegExp(
  [ZEPHYR_HALT, ...HANDLERS.map(([it]) => it)].map((it) => it.source).join("|"),
);
/** What applications call their own. Other code has such names too, but that returns. */
const OWN =
  /(^|_)(die|(panic|fatal(_?error)?|assert_?fail(ed|ure)?)(_?handler)?|(assert|error)_?handler)$/i;

const found = new WeakMap<Program, ElfSymbol[]>();

export function handlersOf(program: Program): ElfSymbol[] {
  if (!found.has(program)) {
    const isHandler = (symbol: ElfSymbol, name = plainName(symbol)): boolean =>
      KNOWN.test(name) || OWN.test(name) && !mayReturn(symbol, program);
    found.set(program, program.symbols.filter((it) => it.isFunction && isHandler(it)));
  }
  return found.get(program)!;
}

/** Start-up code gives one of these each interrupt that has no handler. */
export function defaultHandlersOf({ symbols }: Program): ElfSymbol[] {
  return symbols.filter(({ name }) => /^(default|dummy)_?handler_?$/i.test(name));
}

/** One that was inlined everywhere has no symbol, so only an empty loop `at` its code tells. */
export function isOwnHandler(name: string, at: number, program: Program): boolean {
  if (!OWN.test(name)) return false;
  return handlersOf(program).some((it) => plainName(it) === name) ||
    architectureOf(program.elf)?.contexts?.endlessLoopAt(at, program) !== undefined;
}

/** It reads the debug information, and so also finds a handler that was inlined. */
export function liesInHandler(address: number, program: Program): boolean {
  return callsOf([{ address, isReturn: false }], program)
    .some(({ place: { function: name = "" } }) =>
      KNOWN.test(name) || isOwnHandler(name, address, program)
    );
}

/** Without the parameters that C++ adds, and without an optimiser's suffix such as `.part.0`. */
export function plainName({ name }: ElfSymbol): string {
  const [, length, rest] = /^_ZL?(\d+)(.*)/.exec(name) ?? [];
  return length ? rest.slice(0, Number(length)) : name.replace(/\.[a-z].*/, "");
}

export function mayReturn({ address }: ElfSymbol, program: Program): boolean {
  const { contexts } = architectureOf(program.elf) ?? {};
  return contexts?.mayReturn({ address, isReturn: false }, program) ?? true;
}

/** The other functions that one ends by jumping to. */
export function jumpsOf({ address, size }: ElfSymbol, program: Program): ElfSymbol[] {
  const all = architectureOf(program.elf)?.findReferences?.(address, address + size, program) ?? [];
  return all.flatMap(({ isBranch, isCall, target }) => {
    const leaves = isBranch && !isCall && (target < address || target >= address + size);
    const other = leaves ? program.functionAt(target) : undefined;
    return other?.address === target ? [other] : [];
  });
}

/** Whether another function ends by jumping to the one around an address. */
export function isJumpedTo(address: number, program: Program): boolean {
  const own = program.functionAt(address);
  return program.symbols.some((it) => it.isFunction && jumpsOf(it, program).includes(own!));
}
