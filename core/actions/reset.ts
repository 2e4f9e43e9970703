import * as z from "zod";
import { defineAction } from "./action.ts";

declare module "../facts.ts" {
  interface Facts {
    mode?: string;
  }
}

export const reset = defineAction({
  name: "reset",
  tool: "reset_target",
  description: "Resets the board.",
  kind: "debugger",
  input: z.strictObject({
    mode: z.enum(["run", "halt", "init"]).default("run")
      .describe("`init` halts too, and runs the debugger's reset-init script."),
  }),
  effect: "restart",
  permissions: () => ["allow_reset"],
  label: ({ mode }) => mode,

  preflight(input, check) {
    if (input.mode === "init") check.require("reset_init", check.device);
    return input;
  },

  async run({ mode }, context) {
    const facts = await context.board().reset(mode, context.signal);
    const summary = `Reset the board. ${describeCore(facts, mode === "run")}`;
    return { summary, mode, ...facts };
  },
});

/** What the core does after a restart. One that was let go may have stopped again at once. */
export function describeCore({ core_state }: { core_state?: string }, released: boolean): string {
  if (core_state === "in_bootloader") return "The chip waits in its bootloader.";
  if (!released) return "The core is halted.";
  if (core_state === "locked_up") return "The core locked up at once.";
  return core_state === "halted" ? "The core stopped at a breakpoint." : "The core runs.";
}
