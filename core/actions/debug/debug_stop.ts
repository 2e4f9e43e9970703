import * as z from "zod";
import { defineAction } from "../action.ts";
import { DEBUG_SESSION, timeoutSchema } from "./session.ts";

export const debugStop = defineAction({
  name: "debug_stop",
  tool: "debug_stop_session",
  description: "Ends the debug session, and leaves the core halted.",
  kind: "debugger",
  input: z.strictObject({
    timeout_s: timeoutSchema.describe("Has no effect: the debugger's `timeout_s` is the limit."),
  }),
  effect: "none",
  session: { type: DEBUG_SESSION, use: "closes" },
  permissions: () => [],
  // Closing has its own limits. Cut short, it could leave the core running.
  deadlineMs: () => undefined,
  async run(_, context) {
    return await context.close(DEBUG_SESSION) ??
      { summary: "No debug session was open.", active: false, status: "stopped" };
  },
});
