import type { ProbeBackend } from "../../core/devices/probe.ts";
import { OpenocdProbe } from "./probe.ts";

export const openocd: ProbeBackend = {
  capabilities: ["reset_init", "flash_hex_bin", "rtt", "debug_session", "diagnosis", "read_memory"],
  create: (device, host) => new OpenocdProbe(device, host),
};
