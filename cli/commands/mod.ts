import type { Register } from "../command.ts";
import { audit } from "./audit.ts";
import { check } from "./check.ts";
import { demo } from "./demo.ts";
import { detachedRun } from "./detached_run.ts";
import { stop } from "./stop.ts";
import { run } from "./run.ts";

/** In the order of `hilt --help`. */
export const COMMANDS: Register[] = [
  demo,
  run,
  check,
  stop,
  audit,
  detachedRun,
];
