import type { ProbeBackend } from "../../core/devices/probe.ts";
import { HiltError } from "../../core/errors.ts";
import { listPorts } from "../serial/mod.ts";
import { modelsDrivenBy, sightedProbes } from "../usb_probes.ts";
import { OpenocdProbe } from "./probe.ts";

export const openocd: ProbeBackend = {
  capabilities: ["reset_init", "flash_hex_bin", "rtt", "debug_session", "diagnosis", "read_memory"],
  create: (device, host) => new OpenocdProbe(device, host),

  /** OpenOCD has no command for it, so probes are known by their USB ids. */
  list({ config: { interface_cfg } }): Promise<string[]> {
    const models = modelsDrivenBy(interface_cfg);
    if (!models.length) {
      throw new HiltError("not_supported", `hilt knows no USB ids for ${interface_cfg}.`, {
        next_step: "Read the probe's serial number from its label or its maker's tool.",
      });
    }
    const probes = sightedProbes(listPorts()).filter(({ model }) => models.includes(model));
    const serials = probes.flatMap(({ serial_number }) => serial_number ?? []);
    return Promise.resolve([...new Set(serials)]);
  },
};
