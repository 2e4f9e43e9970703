import type { AnyAction } from "../action.ts";
import { sample } from "./sample.ts";
import { sweep } from "./sweep.ts";

export const SENSOR_ACTIONS: AnyAction[] = [sample, sweep];
