import type { BusConfig } from "./schema/bus.ts";
import type { DebuggerConfig } from "./schema/debugger.ts";
import type { BenchFile } from "./schema/file.ts";
import type { PortConfig } from "./schema/port.ts";
import type { PowerConfig } from "./schema/power.ts";
import type { SensorConfig } from "./schema/sensor.ts";

/** A loaded bench file. It is plain data, so that it can cross into the worker. */
export interface Bench {
  name: string;
  path: string;
  sha256: string;
  /** The workspace root that holds the current folder, with links resolved. */
  workspace: string;
  /** The root that the file names, when `workspace` is a remote client's folder inside it. */
  declaredWorkspace?: string;
  /** Holds this bench's runs, audit log and simulators. */
  stateDir: string;
  /** The file with defaults filled in. Each program is an absolute path, or null if not found. */
  file: BenchFile;
  /** Every program that the file declares: all that the sandbox may start. */
  programs: string[];
  /** Runs the declared programs whose names end in `.py`. */
  python: string | null;
}

interface Configs {
  debugger: DebuggerConfig;
  uart: PortConfig;
  can: BusConfig;
  power: PowerConfig;
  sensor: SensorConfig;
}

export type DeviceKind = keyof Configs;

export type Device<Kind extends DeviceKind = DeviceKind> = {
  [K in Kind]: { kind: K; name: string; config: Configs[K] };
}[Kind];

/** Where each kind stands in the bench file, which plan key routes to it, and what we call it. */
export const DEVICE_KINDS = {
  debugger: { section: "debuggers", routeKey: "debugger", noun: "debugger" },
  uart: { section: "com_ports", routeKey: "port_id", noun: "port" },
  can: { section: "can_buses", routeKey: "bus_id", noun: "CAN bus" },
  power: { section: "power_switches", routeKey: "switch_id", noun: "power switch" },
  sensor: { section: "sensors", routeKey: "sensor_id", noun: "sensor" },
} as const;

/** The dotted key of a device's entry, such as `com_ports.console`. It is unique on a bench. */
export function keyOf({ kind, name }: Device): string {
  return `${DEVICE_KINDS[kind].section}.${name}`;
}
