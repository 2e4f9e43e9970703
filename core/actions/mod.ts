import type { AnyAction } from "./action.ts";
import { flash } from "./flash.ts";
import { reset } from "./reset.ts";

/** The actions that a plan may use as steps. */
export const STEP_ACTIONS: AnyAction[] = [
  flash,
  reset,
];
