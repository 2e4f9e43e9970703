import * as z from "zod";
import { defineAction } from "./action.ts";

export const reset = defineAction({
  name: "reset",
  tool: "reset_target",
  description: "Resets the board.",
  kind: "debugger",
  input: z.strictObject({
    mode: z.enum(["run", "halt", "init"]).default("run")
      .describe("`init` halts too, and runs OpenOCD's reset-init script."),
  }),
  effect: "restart",
  permissions: () => ["allow_reset"],
  label: ({ mode }) => mode,

  preflight(input, check) {
    if (input.mode === "init") check.require("reset_init", check.device);
    return input;
  },

  async run({ mode }, context) {
    const { signal } = context;
    const facts = await context.probe().reset(mode, { signal, beforeBoot: context.beforeBoot() });
    const summary = `Reset the board. The core ${mode === "run" ? "runs" : "is halted"}.`;
    return { summary, mode, ...facts };
  },
});
