import type { Register } from "../command.ts";
import { audit } from "./audit.ts";
import { can } from "./can.ts";
import { check } from "./check.ts";
import { completions } from "./completions.ts";
import { demo } from "./demo.ts";
import { detachedRun } from "./detached_run.ts";
import { devices } from "./devices.ts";
import { diagnose } from "./diagnose.ts";
import { doctor } from "./doctor.ts";
import { evidence } from "./evidence.ts";
import { handoff } from "./handoff.ts";
import { init, setup } from "./init.ts";
import { mcp } from "./mcp.ts";
import { monitor } from "./monitor.ts";
import { grant, revoke } from "./permissions.ts";
import { power } from "./power.ts";
import { probe } from "./probe.ts";
import { prove } from "./prove.ts";
import { prune } from "./prune.ts";
import { read } from "./read.ts";
import { recover } from "./recover.ts";
import { flash, reset } from "./restart.ts";
import { run } from "./run.ts";
import { runs } from "./runs.ts";
import { schema } from "./schema.ts";
import { send } from "./send.ts";
import { serve } from "./serve.ts";
import { show } from "./show.ts";
import { status } from "./status.ts";
import { stop } from "./stop.ts";
import { traces } from "./traces.ts";
import { trial } from "./trial.ts";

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
  serve,
  init,
  setup,
  doctor,
  devices,
  status,
  grant,
  revoke,
  runs,
  show,
  stop,
  prune,
  audit,
  prove,
  evidence,
  handoff,
  trial,
  traces,
  recover,
  schema,
  completions,
  detachedRun,
];
