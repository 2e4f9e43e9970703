import * as z from "zod";
import { defineAction } from "../action.ts";
import { DEBUG_SESSION, limitMs, timeoutSchema } from "./session.ts";

export const debugStop = defineAction({
  name: "debug_stop",
  tool: "debug_stop_session",
  description: "Ends the debug session, and leaves the core halted.",
  kind: "debugger",
  input: z.strictObject({ timeout_s: timeoutSchema }),
  effect: "none",
  session: { type: DEBUG_SESSION, use: "closes" },
  permissions: () => [],
  // Closing has its own limits. Cut short, it could leave the core running.
  deadlineMs: () => undefined,
  async run(input, context) {
    const session = context.session(DEBUG_SESSION);
    if (session) session.stopMs = limitMs(input, context.device);
    return await context.close(DEBUG_SESSION) ??
      { summary: "No debug session was open.", active: false, status: "stopped" };
  },
});
