import * as z from "zod";
import type { DebuggerWith } from "../../core/devices/driver.ts";

export const VERSION = "0.32.0";
export const INSTALL = `cargo install probe-rs-tools@${VERSION} --locked`;

export const CHIP_NAME = /^\w[\w.+()/ -]{0,79}$/;

export const KEYS = {
  chip: z.string().regex(CHIP_NAME, "must be a name from `probe-rs chip list`")
    .describe("probe-rs's name for the chip."),
  interface: z.enum(["SWD", "JTAG"]).default("SWD").describe("How the probe is wired."),
};

export type ProbeRsDevice = DebuggerWith<typeof KEYS>;
