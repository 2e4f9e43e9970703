/** A type of debugger, as its folder in backends/ declares it. */
import type { Device } from "../bench/bench.ts";
import type { ConfigWith, DebuggerType } from "../bench/schema/debugger.ts";
import type { Image } from "../firmware/image.ts";
import type { Host } from "./host.ts";
import type { Capability, Probe } from "./probe.ts";

export type DebuggerWith<Keys> = Device<"debugger"> & { config: ConfigWith<Keys> };

/** Each start of hilt reads every driver, so all that is not a declaration stands behind `load`. */
export interface Driver<Keys = unknown> extends DebuggerType<Keys> {
  /** What people call it. */
  title: string;
  /** The commands that install its program. */
  install?: string;
  capabilities: readonly Capability[];
  /** Those of its capabilities that one entry does not have, for want of them in its chip. */
  lacks?(config: ConfigWith<Keys>): Capability[];
  /** Whether it halts the core for a moment when it connects. */
  haltsToAttach?: boolean;
  /** Throws, before anything is touched, for an image that the board must not be given. */
  checkImage?(image: Image, device: DebuggerWith<Keys>): void;
  /** Unset for a type that a bench file may name, and hilt does not serve. */
  load?(): Promise<ProbeBackend<Keys>>;
}

export interface ProbeBackend<Keys = unknown> {
  /** Starts nothing yet. */
  create(device: DebuggerWith<Keys>, host: Host): Probe;
  /** The serial numbers of the attached probes, for the capability `probe_listing`. */
  list?(device: DebuggerWith<Keys>, host: Host, signal: AbortSignal): Promise<string[]>;
  /** For `hilt init`: the boards that it could drive. */
  discover?(search: Search): Sighting[] | Promise<Sighting[]>;
  /** For `hilt init --sim --target`: throws unless it simulates a board of this name. */
  requireBoard?(name: string): void;
  /** For `hilt doctor`: says what it saw, or throws the fault. It may not reset the board. */
  examine?(detect: () => Promise<unknown>, device: DebuggerWith<Keys>): Promise<string>;
}

export interface Search {
  /** An entry with the common keys alone. It has no `executable` if the program is missing. */
  device: Device<"debugger">;
  ports: { device: string; vid?: number; pid?: number; serial_number?: string; product?: string }[];
  host: Host;
  signal: AbortSignal;
}

export interface Sighting {
  serial?: string;
  /** The one of `ports` that a driver with `overSerial` would use. */
  port?: string;
  /** The installed program cannot drive it, so any other driver comes first. */
  isUnfit?: boolean;
  /** Only a common adapter speaks for it, so it counts only where no probe is found. */
  isGuess?: boolean;
  /** Asked only of the driver that gets the board, so it may take its time. It guesses no chip. */
  entry(request: EntryRequest): Entry | Promise<Entry>;
}

export interface EntryRequest {
  /** The serial number, if a bench file can name it. */
  probe_id?: string;
  /** The chip, as the operator named it for the only board. */
  target?: string;
  /** With several boards, the operator's name for the chips that do not tell their own. */
  fallback?: string;
  /** To be held while the probe is used. It throws if another program has it. */
  lock(): Disposable;
  signal: AbortSignal;
}

/** A driver's own keys as lines of YAML, and what the operator should see to. */
export interface Entry {
  lines: string[];
  /** What people call the chip. */
  chip?: string;
  advice?: string[];
}
