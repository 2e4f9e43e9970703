import * as z from "zod";
import { entryName, grant, hardwareId, seconds } from "./common.ts";

const command = z.array(z.string()).min(1).describe("A program and its fixed arguments.");

export const powerSchema = z.strictObject({
  on_command: command,
  off_command: command,
  debugger: entryName.nullish().describe("The board that this switch powers."),
  off_s: z.number().min(0).max(600).default(1).describe("How long a cycle keeps the power off."),
  timeout_s: seconds.positive().default(30).describe("The limit for each command."),
  resource_id: hardwareId,
  permissions: z.strictObject({ allow_power: grant }).default({}),
});

export type PowerConfig = z.output<typeof powerSchema>;
