import * as z from "zod";
import type { AnyAction } from "../../../core/actions/action.ts";
import * as debug from "../../../core/actions/debug/mod.ts";
import { modeSchema } from "../../../core/actions/debug/session.ts";
import type { Gate } from "../../../core/gate/gate.ts";
import { exactlyOneOf } from "../../../core/match/comparator.ts";
import { actionTool, type AnyTool, type Changes, perform } from "../tool.ts";
import { hasProbe, imageKeys, imagePathOf } from "./probe.ts";

// The actions check their input in full. These shapes only say it in fewer bytes.
const timed = z.strictObject({ timeout_s: z.number().optional() });
const named = z.strictObject({ image_path: z.string().optional() });
const symbol = named.extend({ symbol: z.string() });

const hasSessions = (gate: Gate): boolean =>
  hasProbe(gate, ({ capabilities }) => capabilities.includes("debug_session"));
const readsMemory = (gate: Gate): boolean =>
  hasProbe(gate, ({ capabilities }) => capabilities.includes("read_memory"));

function sessionTool(
  action: AnyAction,
  changes: Changes,
  description: string,
  more: Partial<AnyTool> = {},
): AnyTool {
  return actionTool(action, changes, description, { fits: hasSessions, ...more });
}

export const debugTools: AnyTool[] = [
  sessionTool(
    debug.diagnose,
    "board",
    "Say where the firmware is and why it crashed. Use it when the board is silent.",
    { input: named },
  ),
  sessionTool(
    debug.debugStart,
    "board",
    "Halt the core and open a debug session on an ELF. load flashes it first.",
    {
      input: timed.extend({ ...imageKeys, mode: modeSchema.default("attach") })
        .superRefine(exactlyOneOf("image_path", "artifact_id")),
      call: ({ mode, timeout_s, ...image }, call) =>
        perform(debug.debugStart, { image_path: imagePathOf(image, call), mode, timeout_s }, call),
    },
  ),
  sessionTool(debug.debugStop, "session", "End the session. The core stays halted.", {
    input: timed,
  }),
  sessionTool(debug.sessionStatus, "nothing", "Whether a session is open.", { reported: false }),
  sessionTool(debug.setBreakpoint, "board", "Set a breakpoint.", {
    input: z.strictObject({
      location: z.union([z.string(), z.looseObject({})]).describe("A function, or {file, line}"),
    }),
  }),
  sessionTool(debug.listBreakpoints, "nothing", "List breakpoints.", { reported: false }),
  sessionTool(debug.clearBreakpoints, "board", "Remove all breakpoints."),
  sessionTool(debug.debugContinue, "board", "Run to a breakpoint. At the timeout, halt again.", {
    input: timed,
  }),
  sessionTool(debug.debugHalt, "board", "Halt, and say where.", { input: timed }),
  sessionTool(debug.stopReason, "nothing", "Why and where the core last stopped.", {
    reported: false,
  }),
  actionTool(debug.symbolInfo, "nothing", "A symbol's address, size and type.", {
    input: symbol,
    fits: readsMemory,
  }),
  actionTool(
    debug.readSymbol,
    "nothing",
    "Read a variable, such as state.mode or buf[3]. Needs no session.",
    { input: symbol, fits: readsMemory },
  ),
  actionTool(debug.dumpMemory, "host", "Write a variable to a .hex file.", {
    input: symbol.extend({ output_path: z.string() }),
    fits: readsMemory,
  }),
];
