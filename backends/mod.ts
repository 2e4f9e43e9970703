import type { Backends } from "../core/devices/backends.ts";
import { openBus } from "./can/mod.ts";
import { openDebugSession } from "./gdb/mod.ts";
import { cube } from "./cube/mod.ts";
import { labwired } from "./labwired/mod.ts";
import { openocd } from "./openocd/mod.ts";
import { commandSwitch } from "./power.ts";
import { pyocd } from "./pyocd/mod.ts";
import { qemu } from "./qemu/mod.ts";
import { openPort } from "./serial/mod.ts";

export const backends: Backends = {
  probes: {
    openocd,
    pyocd,
    stlink: cube,
    qemu,
    labwired,
  },
  openPort,
  openBus,
  openDebugSession,
  powerSwitch: commandSwitch,
};
