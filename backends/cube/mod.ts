import type { ProbeBackend } from "../../core/devices/probe.ts";
import { HiltError } from "../../core/errors.ts";
import { classify } from "../debugger/output.ts";
import { RULES } from "./commands.ts";
import { CubeProbe, runCube } from "./probe.ts";

export const cube: ProbeBackend = {
  capabilities: ["flash_hex_bin", "read_memory"],
  create: (device, host) => new CubeProbe(device, host),

  async list(device, host, signal): Promise<string[]> {
    const { code, lines } = await runCube(device, host, ["-q", "-l", "st-link-only"], signal);
    const serials = lines.flatMap((line) => line.match(/^ST-LINK SN\s*:\s*(\S+)/i)?.[1] ?? []);
    if (code === 0 && serials.length > 0) return [...new Set(serials)];
    if (lines.some((line) => /No ST-Link detected/i.test(line))) return [];
    const summary = "STM32CubeProgrammer could not list probes.";
    throw classify(lines, RULES, new HiltError("debugger_error", summary));
  },
};
