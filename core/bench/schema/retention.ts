import * as z from "zod";

export const retentionSchema = z.strictObject({
  max_runs: z.int().positive().optional().describe("Keep this many runs."),
  max_age_days: z.number().positive().optional().describe("Keep runs for this long."),
  max_size_mb: z.number().positive().optional().describe("Of the runs and the audit log together."),
}).describe("Older runs are removed, with their part of the audit log. Absent keeps all.");

export type Retention = z.output<typeof retentionSchema>;
