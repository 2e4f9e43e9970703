import type { Architecture, CoreRegisters, CoreState } from "../arch/arch.ts";
import type { Device } from "../bench/bench.ts";
import type { Image } from "../firmware/image.ts";
import type { FlashRegion } from "../firmware/sectors.ts";
import type { ByteStream, StreamListener } from "./byte_stream.ts";
import type { BusListener, CanBus } from "./can_bus.ts";
import type { Clock } from "../clock.ts";
import type { LiveMemory } from "./memory.ts";
import type { Confirmation, Flashed, Restart, Sequence } from "./restart.ts";
import type { Gauge, Sensor } from "./sensor.ts";
import type { Witness } from "./witness.ts";

/** A checked image, with a private copy at `stagedPath` under a plain name. */
export interface StagedImage extends Image {
  stagedPath: string;
}

/** What a probe can tell of a board that answers. */
export interface Detection extends Pick<Confirmation, "backend_warnings"> {
  core_state?: string;
  probe_id?: string;
  device_name?: string;
  chip?: string;
}

declare module "../facts.ts" {
  interface Facts extends Partial<Omit<Flashed, "core_state">>, Omit<Detection, "probe_id"> {}
}

/** Run control of a core, without GDB. It also works while a GDB server is up. */
export interface CoreAccess {
  /** Undefined for a kind of core that hilt does not know. */
  architecture(signal: AbortSignal): Promise<Architecture | undefined>;
  /** Does not disturb the core. One that was halted out of lockup is still "locked_up". */
  state(signal: AbortSignal): Promise<CoreState>;
  /** Throws `halt_not_confirmed` unless the core stopped. */
  halt(signal: AbortSignal): Promise<void>;
  /** Of a halted core. */
  registers(signal: AbortSignal): Promise<CoreRegisters>;
  resume(signal: AbortSignal): Promise<void>;
  /** For a halted core. False if none can be set there. Not during a debug session. */
  setBreakpoint(address: number, signal: AbortSignal): Promise<boolean>;
  /** Only one that has been set. */
  clearBreakpoint(address: number, signal: AbortSignal): Promise<void>;
}

/** One core of a chip, by the debugger's name for it. */
export interface NamedCore extends CoreAccess {
  name: string;
  /** Memory as this core sees it. Throws `memory_read_failed`. */
  read(address: number, size: number, signal: AbortSignal): Promise<Uint8Array>;
}

/** A simulator's record of the instructions that its core comes to. */
export interface Trace {
  /** Switches the board off, so that all that it runs from now on is recorded. */
  begin(): Promise<void>;
  /** The addresses since the last call. One may be told only once for an image. */
  take(): Promise<Set<number>>;
  end(): Promise<void>;
}

/** A GDB server on 127.0.0.1. Do not test its port by connecting: some serve only one client. */
export interface GdbServer {
  readonly port: number;
  /** Closes the port and leaves the core halted. Call it before GDB ends, which would resume. */
  stop(signal: AbortSignal): Promise<void>;
}

/**
 * A debug probe with its board, or a simulator. A method resolves only when the debugger confirmed
 * the operation, and otherwise throws a `HiltError` with a `transcript`. When `signal` aborts, it
 * ends its processes and throws the signal's reason; the next call starts them again.
 */
export interface Probe {
  readonly clock: Clock;
  version(signal: AbortSignal): Promise<string>;
  /** Confirms that the board answers, without halting or resetting it. */
  detect(signal: AbortSignal): Promise<Detection>;
  /** The sectors that a flash goes by. Undefined where learning them would disturb the core. */
  flashRegions(signal: AbortSignal): Promise<FlashRegion[] | undefined>;
  /** Lends the chip to `sequence` alone, and may run it again after a failure. Only for `Board`. */
  restart(restart: Restart, sequence: Sequence): Promise<Confirmation>;
  /** Hears from `Board` that the firmware's boot is over, and that another may follow. */
  beginBoot?(): void;
  /** Opens a `sim://` or `semihost://` port. */
  openStream?(
    port: Device<"uart">,
    listener: StreamListener,
    signal: AbortSignal,
  ): Promise<ByteStream>;
  /** Reads without halting, resuming or resetting. Throws `memory_read_failed` or `target_asleep`. */
  readMemory?(address: number, size: number, signal: AbortSignal): Promise<Uint8Array>;
  /** All that RTT needs. */
  readonly liveMemory?: LiveMemory;
  readonly core?: CoreAccess;
  /** Without one, the board's health is not checked. */
  readonly witness?: Witness;
  /** Without one, coverage needs gcov's counters. */
  readonly trace?: Trace;
  /** Those that the debugger can name and reach. The first is `core`. */
  cores?(signal: AbortSignal): Promise<NamedCore[]>;
  /**
   * While it is on, a restart halts the core with RAM as it was. Turning it off lets that go on,
   * but whoever has seen the core halted must also resume it.
   */
  catchRestart?(isOn: boolean, signal: AbortSignal): Promise<void>;
  /** Turns that on only if it goes off by itself should hilt be killed. */
  catchRestartSafely?(signal: AbortSignal): Promise<boolean>;
  /** Starts a server without a reset, with the core halted. `restart` still works while it is up. */
  serveGdb?(signal: AbortSignal): Promise<GdbServer>;
  /** Opens a bus whose `channel` is `sim://`. */
  openCan?(bus: Device<"can">, listener: BusListener, signal: AbortSignal): Promise<CanBus>;
  /** A sensor with `i2c`, on the simulated chip's bus. */
  sensor?(device: Device<"sensor">): Sensor;
  /** The level of an output pin, such as PA5. */
  pin?(name: string, signal: AbortSignal): Promise<Gauge>;
  /** Ends its processes, and leaves a real board as it is. A later call starts them again. */
  close(): Promise<void>;
}

/** What a kind of probe can do beyond flashing and resets. Preflight refuses the rest. */
export type Capability =
  | "reset_init"
  | "flash_hex_bin"
  /** It takes the lists and boot images of ESP-IDF, and no ELF file. */
  | "esp_builds"
  /** The board's ports tell of its panics and restarts, as ESP-IDF does. */
  | "esp_console"
  /** Only a bootloader answers, so to detect the board is to restart it. */
  | "detection_by_reset"
  | "sim_uart"
  | "sim_can"
  | "sim_sensor"
  | "sim_pins"
  | "cycles"
  | "probe_listing"
  | "rtt"
  | "semihosting"
  | "debug_session"
  | "diagnosis"
  | "read_memory";
