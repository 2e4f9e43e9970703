import type { ProbeBackend } from "../../core/devices/probe.ts";
import { HiltError } from "../../core/errors.ts";
import { classify } from "../debugger/output.ts";
import { runDebugger } from "../debugger/program.ts";
import { RULES } from "./failures.ts";
import { PyocdProbe } from "./probe.ts";
import { environmentOf } from "./process.ts";

export const pyocd: ProbeBackend = {
  capabilities: ["flash_hex_bin", "rtt", "debug_session", "diagnosis", "read_memory"],
  create: (device, host) => new PyocdProbe(device, host),

  async list(device, host, signal): Promise<string[]> {
    const args = ["json", "--probes", "--no-config"];
    const options = { host, env: environmentOf(host), signal };
    const { code, lines } = await runDebugger("pyOCD", device, args, options);
    // Log lines may stand between those of the JSON, which has one key to a line.
    if (code !== 0 || !lines.some((line) => /^"status": 0,?$/.test(line))) {
      throw classify(lines, RULES, new HiltError("debugger_error", "pyOCD could not list probes."));
    }
    return lines.flatMap((line) => line.match(/^"unique_id": "(.*)",?$/)?.[1] ?? []);
  },
};
