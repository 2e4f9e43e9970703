import type { Register } from "../command.ts";
import { audit } from "./audit.ts";
import { check } from "./check.ts";
import { run } from "./run.ts";

/** In the order of `hilt --help`. */
export const COMMANDS: Register[] = [
  run,
  check,
  audit,
];
