import type { AnyTool } from "../tool.ts";
import { benchRunTools } from "./bench_run.ts";
import { canTools } from "./can.ts";
import { configTools } from "./config.ts";
import { debugTools } from "./debug.ts";
import { handoffTools } from "./handoff.ts";
import { planTools } from "./plans.ts";
import { powerTools } from "./power.ts";
import { probeTools } from "./probe.ts";
import { recordTools } from "./records.ts";
import { serialTools } from "./serial.ts";

export const TOOLS: AnyTool[] = [
  ...planTools,
  ...probeTools,
  ...serialTools,
  ...canTools,
  ...powerTools,
  ...debugTools,
  ...recordTools,
  ...handoffTools,
  ...benchRunTools,
  ...configTools,
];
