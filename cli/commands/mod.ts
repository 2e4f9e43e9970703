import type { Register } from "../command.ts";
import { audit } from "./audit.ts";
import { can } from "./can.ts";
import { check } from "./check.ts";
import { demo } from "./demo.ts";
import { detachedRun } from "./detached_run.ts";
import { diagnose } from "./diagnose.ts";
import { read } from "./read.ts";
import { stop } from "./stop.ts";
import { traces } from "./traces.ts";
import { mcp } from "./mcp.ts";
import { monitor } from "./monitor.ts";
import { power } from "./power.ts";
import { probe } from "./probe.ts";
import { flash, reset } from "./restart.ts";
import { send } from "./send.ts";
import { prune } from "./prune.ts";
import { run } from "./run.ts";
import { runs } from "./runs.ts";
import { show } from "./show.ts";

/** In the order of `hilt --help`. */
export const COMMANDS: Register[] = [
  demo,
  run,
  check,
  flash,
  reset,
  probe,
  diagnose,
  read,
  send,
  monitor,
  can,
  power,
  mcp,
  runs,
  show,
  stop,
  prune,
  audit,
  traces,
  detachedRun,
];
