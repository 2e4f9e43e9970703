import * as z from "zod";
import { HiltError } from "../../errors.ts";
import { defineAction } from "../action.ts";
import { NO_DEFMT } from "./keys.ts";

/** Known, so that a plan with this step is told why it cannot run. */
export const defmtExpect = defineAction({
  name: "defmt_expect",
  tool: "defmt_expect",
  description: "Not supported.",
  kind: "uart",
  input: z.looseObject({}).refine(() => false, {
    message: NO_DEFMT,
    params: { error_type: "not_supported" },
  }),
  effect: "none",
  permissions: () => [],
  run: () => Promise.reject(new HiltError("not_supported", NO_DEFMT)),
});
