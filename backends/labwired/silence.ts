/** Tells from the simulator's bus trace why a sample was not acknowledged. */
import type { Device } from "../../core/bench/bench.ts";
import { boardOf, devicesOf } from "../../core/bench/devices.ts";
import { HiltError } from "../../core/errors.ts";
import { exists } from "../../core/paths.ts";
import { count, formatDuration } from "../../core/text.ts";
import type { Simulator } from "./simulator.ts";
import { registerDevice, registerFileOf } from "./system.ts";

/** How much of a boot is repeated to find the addresses that the firmware looks for. */
const MAX_SCOUT_CYCLES = 1_000_000;
const ADDRESSES = Array.from({ length: 0x70 }, (_, index) => 0x08 + index);

interface I2cEvent {
  bus: string;
  kind: "addrwrite" | "addrread" | "data";
  byte: number;
}

interface Place {
  bus: string;
  address: number;
}

export async function explainSilence(
  simulator: Simulator,
  sensor: Device<"sensor">,
  cycles: number,
  signal: AbortSignal,
): Promise<HiltError> {
  const i2c = sensor.config.i2c!;
  if (!exists(registerFileOf(sensor, simulator.host))) {
    return new HiltError("sensor_missing", "The sensor's register file has been removed.", {
      next_step: "Reset the board, which makes the file again.",
    });
  }
  if (!simulator.running) {
    return new HiltError("sensor_not_polled", "No bus traffic: the core is halted.", {
      next_step: "Reset the board before this step, or look for a BKPT instruction.",
    });
  }
  const waited = `${formatDuration(simulator.toMs(cycles))} (${count(cycles, "cycle")})`;
  const events = await simulator.call<I2cEvent[]>("traffic", { cycles }, signal);
  const { transfers, read, written } = accessesTo(i2c, events);
  if (transfers > 0) {
    const summary = `The firmware polled the sensor for ${waited}, and never cleared bit ` +
      `${hex(i2c.ready_mask)} of STATUS (${hex(i2c.status_register)}). At the end it was ` +
      `reading ${list(read)} and writing ${list(written)}.`;
    return new HiltError("sample_not_acknowledged", summary, {
      next_step: "Make the firmware clear the bit, after a STOP, once it has read the value.",
    });
  }
  const sought = await scout(simulator, signal);
  const present = devicesOf(simulator.host.bench, "sensor")
    .filter((each) => boardOf(simulator.host.bench, each)?.name === simulator.device.name)
    .flatMap(({ config }) => config.i2c ? nameOf(config.i2c) : []);
  const absent = sought.filter((place) => !present.includes(place));
  if (absent.length === 0 || sought.includes(nameOf(i2c))) {
    const summary = `No bus traffic reached the sensor at ${nameOf(i2c)} in ${waited}.`;
    return new HiltError("sensor_not_polled", summary);
  }
  const summary = `The firmware looks for a device at ${absent.slice(0, 4).join(", ")}, which ` +
    `is missing from the simulator. The sensor is at ${nameOf(i2c)}.`;
  return new HiltError("sensor_missing", summary);
}

/** Follows the device's register pointer: the first byte of a write sets it. */
function accessesTo(
  { bus, address }: Place,
  events: I2cEvent[],
): { transfers: number; read: Set<number>; written: Set<number> } {
  const accesses = { transfers: 0, read: new Set<number>(), written: new Set<number>() };
  let phase: "elsewhere" | "pointer" | "read" | "written" = "elsewhere";
  let pointer: number | undefined;
  for (const { kind, byte } of events.filter((event) => event.bus === bus)) {
    if (kind !== "data") {
      phase = byte >> 1 !== address ? "elsewhere" : kind === "addrread" ? "read" : "pointer";
      if (phase !== "elsewhere") accesses.transfers++;
    } else if (phase === "pointer") [phase, pointer] = ["written", byte];
    else if (phase !== "elsewhere" && pointer !== undefined) accesses[phase].add(pointer++ & 0xff);
  }
  return accesses;
}

/** The trace omits an address that nobody acknowledges, so a spare chip answers at all of them. */
async function scout(simulator: Simulator, signal: AbortSignal): Promise<string[]> {
  const { chip } = await simulator.start(signal);
  const file = `${simulator.host.folder()}/scout.bin`;
  await Deno.writeFile(file, new Uint8Array(256));
  const devices = chip.i2cBuses.flatMap((bus) =>
    ADDRESSES.map((at) => registerDevice(bus, at, file))
  );
  const cycles = Math.min(simulator.toCycles(simulator.uptime), MAX_SCOUT_CYCLES);
  const events = await simulator.call<I2cEvent[]>("scout", { devices, cycles }, signal);
  return [...new Set(events.map(({ bus, byte }) => nameOf({ bus, address: byte >> 1 })))];
}

function nameOf({ bus, address }: Place): string {
  return `${hex(address)} on ${bus}`;
}

function list(registers: Set<number>): string {
  return [...registers].sort((a, b) => a - b).slice(0, 8).map(hex).join(", ") || "nothing";
}

function hex(byte: number): string {
  return `0x${byte.toString(16).padStart(2, "0")}`;
}
