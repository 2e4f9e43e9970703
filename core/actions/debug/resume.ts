/** Running the core in a debug session, and saying why it stopped. */
import * as z from "zod";
import { formatAddress } from "../../bytes.ts";
import { wallClock } from "../../clock.ts";
import type { Stop } from "../../devices/debug_session.ts";
import { type ErrorType, HiltError, messageOf } from "../../errors.ts";
import { describePlace } from "../../arch/backtrace_text.ts";
import type { Diagnosis } from "../../arch/diagnosis.ts";
import { formatDuration } from "../../text.ts";
import { type Context, defineAction } from "../action.ts";
import { waitUnlessFaulted } from "./fault_watch.ts";
import { inspectCore, inWorkspace } from "./inspect.ts";
import {
  DEBUG_SESSION,
  limitMs,
  NEEDS_SESSION,
  type StopReport,
  timeoutMs,
  timeoutSchema,
} from "./session.ts";

/** Resolves at one of the session's breakpoints, and throws for any other stop. */
export async function resumeToBreakpoint(
  context: Context<"debugger">,
  input: { timeout_s?: number },
): Promise<StopReport & { breakpoint_id: number }> {
  const session = context.requireSession(DEBUG_SESSION);
  const waitMs = timeoutMs(input, context.device);
  // Who gives a time may be waiting for a watchdog to end a fault, which a plan has to allow.
  const wait = (over: AbortSignal): Promise<void> =>
    input.timeout_s === undefined || context.endsAtFault
      ? waitUnlessFaulted(context, session.image, waitMs, over)
      : wallClock.wait(waitMs, over);
  const stop = await session.gdb.resume(wait, context.signal).catch(async (error) => {
    // A lockup ends a simulator, and with it the connection.
    const state = await context.board().probe.core?.state(context.signal).catch((own) => {
      // GDB knows only that its server has gone.
      if (own.type === "adapter_usb_error") error = own;
    });
    if (state === "locked_up") return { timedOut: false } as Stop;
    session.lastStop = {
      summary: messageOf(error),
      stop_reason: "debugger_error",
      target_ok: false,
    };
    throw error;
  });
  const { address = 0, breakpoint, signal: _, timedOut: __, ...place } = stop;
  const where = describePlace(address, place);
  const frame = {
    ...inWorkspace(context.bench, place),
    ...stop.address && { address: formatAddress(address) },
  };

  if (breakpoint !== undefined && session.breakpoints.some(({ id }) => id === breakpoint)) {
    const hit = {
      summary: `Stopped in ${where}.`,
      ...stopFacts("breakpoint_hit", frame),
      breakpoint_id: breakpoint,
      target_ok: true,
    };
    return session.lastStop = hit;
  }
  // A GDB server may report a stop when it loses its probe. Then this throws, and the bench is blamed.
  const core = await inspectCore(context, session.image).catch((error) => {
    if (error.type === "not_supported") return undefined;
    throw error;
  });
  const [type, stop_reason, summary] = classify(stop, where, waitMs, core);
  const details = {
    ...stopFacts(stop_reason, frame),
    ...core?.exception && { exception_type: core.exception },
    target_ok: false,
  };
  session.lastStop = { summary, ...details };
  throw new HiltError(type, summary, {
    ...details,
    ...type === "timeout" && {
      blame: "firmware",
      next_step: "Find why the firmware did not get there, or raise `timeout_s`.",
    },
  });
}

function stopFacts(stop_reason: string, frame: object): Pick<StopReport, "stop_reason" | "stop"> {
  return { stop_reason, stop: { ...frame, stop_reason } };
}

function classify(
  { timedOut, signal }: Stop,
  where: string,
  waitMs: number,
  core?: Diagnosis,
): [ErrorType, reason: string, summary: string] {
  if (core?.state === "faulted" || core?.state === "locked_up") {
    return ["target_exception", "exception", `${core.summary}.`];
  }
  if (timedOut) {
    const waited = formatDuration(waitMs);
    return ["timeout", "timeout", `No breakpoint was reached in ${waited}. Halted in ${where}.`];
  }
  if (signal !== "SIGTRAP") {
    return ["unexpected_stop", signal ? "signal" : "unknown", `Stopped by itself in ${where}.`];
  }
  const type = "unexpected_breakpoint";
  return [type, type, `Stopped at another breakpoint, in ${where}.`];
}

export const debugContinue = defineAction({
  name: "debug_continue",
  description: "Runs to a breakpoint. At the timeout, halts the core again.",
  kind: "debugger",
  input: z.strictObject({ timeout_s: timeoutSchema }),
  effect: "stimulus",
  session: NEEDS_SESSION,
  requires: "debug_session",
  permissions: () => ["debug_session", "allow_debug_execution"],
  claims: () => true,
  // The wait, and after it the debugger's usual time to halt the core.
  deadlineMs: (input, device) => timeoutMs(input, device) + device.config.timeout_s * 1000,
  run: (input, context) => resumeToBreakpoint(context, input),
});

export const debugHalt = defineAction({
  name: "debug_halt",
  description: "Halts the core, and says where it is.",
  kind: "debugger",
  input: z.strictObject({ timeout_s: timeoutSchema }),
  effect: "open",
  session: NEEDS_SESSION,
  permissions: () => [],
  deadlineMs: limitMs,
  async run(_, context) {
    const session = context.requireSession(DEBUG_SESSION);
    await session.gdb.halt(context.signal);
    const core = await inspectCore(context, session.image);
    const { summary, state, function: name, file, line } = core;
    const sound = state === "halted";
    const stop_reason = sound ? "halted" : "exception";
    const facts = { ...stopFacts(stop_reason, { function: name, file, line }), target_ok: sound };
    session.lastStop = { summary: `${summary}.`, ...facts };
    if (sound) return session.lastStop;
    throw new HiltError("target_exception", session.lastStop.summary, facts);
  },
});
