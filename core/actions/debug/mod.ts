import type { AnyAction } from "../action.ts";
import { debugStart } from "./debug_start.ts";
import { debugStop } from "./debug_stop.ts";
import { diagnose } from "./diagnose.ts";
import { dumpMemory } from "./dump_memory.ts";
import { readSymbol } from "./read_symbol.ts";
import { runUntilBreakpoint } from "./run_until_breakpoint.ts";

export { debugStart, debugStop, diagnose, dumpMemory, readSymbol, runUntilBreakpoint };
export { clearBreakpoints, setBreakpoint } from "./breakpoints.ts";
export { listBreakpoints, sessionStatus, stopReason } from "./queries.ts";
export { debugContinue, debugHalt } from "./resume.ts";
export { symbolInfo } from "./symbol_info.ts";

/** The ones that are plan steps. */
export const debugActions: AnyAction[] = [
  debugStart,
  runUntilBreakpoint,
  readSymbol,
  dumpMemory,
  debugStop,
];
