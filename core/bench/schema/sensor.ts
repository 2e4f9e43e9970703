import * as z from "zod";
import { entryName, grant, hardwareId } from "./common.ts";

export const sensorSchema = z.strictObject({
  debugger: entryName.nullish().describe("The board that reads this sensor."),
  resource_id: hardwareId,
  permissions: z.strictObject({ allow_write: grant }).default({}),
});

export type SensorConfig = z.output<typeof sensorSchema>;
