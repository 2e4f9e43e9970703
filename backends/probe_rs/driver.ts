import type { Driver } from "../../core/devices/driver.ts";
import { INSTALL, KEYS } from "./keys.ts";

export const probeRs: Driver<typeof KEYS> = {
  type: "probe-rs",
  title: "probe-rs",
  programs: ["probe-rs"],
  install: INSTALL,
  // It has no semihosting: probe-rs overwrites the r0 of a call that it sees.
  capabilities: [
    "flash_hex_bin",
    "rtt",
    "debug_session",
    "diagnosis",
    "read_memory",
    "probe_listing",
  ],
  haltsToAttach: true,
  keys: KEYS,
  load: async () => (await import("./mod.ts")).backend,
};
