import type { Backends } from "../core/devices/backends.ts";
import { openocd } from "./openocd/mod.ts";
import { qemu } from "./qemu/mod.ts";
import { openPort } from "./serial/mod.ts";

export const backends: Backends = {
  probes: {
    openocd,
    qemu,
  },
  openPort,
};
