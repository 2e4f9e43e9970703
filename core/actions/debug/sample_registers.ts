/** A chip shows its masks only while it is halted. This is no step: only a board's health asks. */
import type { CoreRegisters } from "../../arch/arch.ts";
import type { Outcome } from "../../result.ts";
import { defineAction } from "../action.ts";
import { whileHalted } from "./inspect.ts";

declare module "../../facts.ts" {
  interface Facts {
    core_registers?: CoreRegisters;
  }
}

export const sampleRegisters = defineAction({
  name: "sample_registers",
  description: "Halts the core for as long as it takes to read its registers.",
  kind: "debugger",
  effect: "open",
  requires: "diagnosis",
  permissions: () => ["allow_debug_execution"],
  run: (_, context) =>
    whileHalted(context, async (): Promise<Outcome> => ({
      summary: "Read the core's registers.",
      core_registers: await context.board().probe.core!.registers(context.signal),
    })),
});
