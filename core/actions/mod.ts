import type { AnyAction } from "./action.ts";
import { CAN_ACTIONS } from "./can/mod.ts";
import { debugActions } from "./debug/mod.ts";
import { delay } from "./delay.ts";
import { flash } from "./flash.ts";
import { power } from "./power.ts";
import { reset } from "./reset.ts";
import { SENSOR_ACTIONS } from "./sensor/mod.ts";
import { uartActions } from "./uart/mod.ts";

/** The actions that a plan may use as steps. */
export const STEP_ACTIONS: AnyAction[] = [
  flash,
  reset,
  ...uartActions,
  delay,
  power,
  ...CAN_ACTIONS,
  ...debugActions,
  ...SENSOR_ACTIONS,
];
