import * as z from "zod";
import { power } from "../../../core/actions/power.ts";
import { actionTool, type AnyTool } from "../tool.ts";

export const powerTools: AnyTool[] = [
  actionTool(power, "board", "Switch a board's power.", {
    input: z.strictObject({ state: z.enum(["on", "off", "cycle"]), off_s: z.number().optional() }),
  }),
];
