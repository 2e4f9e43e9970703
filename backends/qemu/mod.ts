import type { ProbeBackend } from "../../core/devices/probe.ts";
import { QemuProbe } from "./probe.ts";

export const qemu: ProbeBackend = {
  capabilities: [
    "reset_init",
    "flash_hex_bin",
    "sim_uart",
    "debug_session",
    "diagnosis",
    "read_memory",
  ],
  create: (device, host) => new QemuProbe(device, host),
};
