import { dirname, join } from "node:path";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { orUndefined } from "../../core/attempt.ts";
import type { Device } from "../../core/bench/bench.ts";
import { wallClock } from "../../core/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import type { Detection, Probe } from "../../core/devices/probe.ts";
import type { Confirmation, Held, Restart, Sequence } from "../../core/devices/restart.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { type FlashRegion, outsideFlash } from "../../core/firmware/sectors.ts";
import { parseSegments } from "../../core/firmware/segments.ts";
import { retryingErase, writeHexFile } from "../debugger/flashing.ts";
import { transcriptOf, warningsOf } from "../debugger/output.ts";
import { type Output, requireProgram, runDebugger } from "../debugger/program.ts";
import { type Sleeper, SleepGuard } from "../debugger/sleep_guard.ts";
import { Turns } from "../debugger/turns.ts";
import * as commands from "./commands.ts";
import type { Connection } from "./commands.ts";
import type { CubeDevice } from "./keys.ts";
import { FLASH_WINDOW, regionsOf } from "./sectors.ts";

const TITLE = "STM32CubeProgrammer";
/** Each look at a chip that may sleep costs a process. */
const LOOKS = 2;

/** Runs it in its own folder, where it keeps its chip database and flash loaders. */
export function runCube(
  device: Device<"debugger">,
  host: Host,
  args: string[],
  signal: AbortSignal,
): Promise<Output> {
  const cwd = dirname(requireProgram(TITLE, device));
  return runDebugger(TITLE, device, args, { host, cwd, signal });
}

/** STM32CubeProgrammer has no session, so each operation is a process. */
export class CubeProbe implements Probe {
  readonly clock = wallClock;
  readonly #turns = new Turns();
  #guard = new SleepGuard(LOOKS);

  constructor(readonly device: CubeDevice, readonly host: Host) {}

  async version(signal: AbortSignal): Promise<string> {
    return commands.versionIn((await this.#run(["--version"], signal)).lines) ?? "unknown";
  }

  async detect(signal: AbortSignal, mode: Connection = "HOTPLUG"): Promise<Detection> {
    const lines = await this.#confirm(commands.detectCommand(this.device.config, mode), signal);
    return {
      probe_id: commands.bannerValue(lines, "ST-LINK SN"),
      device_name: commands.bannerValue(lines, "Device name"),
      ...warningsOf(lines),
    };
  }

  async flashRegions(signal: AbortSignal, mode?: Connection): Promise<FlashRegion[]> {
    return regionsOf((await this.detect(signal, mode)).device_name);
  }

  /** Each step costs a process, so a download ends in the halt, or in the boot if nobody listens. */
  async restart(restart: Restart, sequence: Sequence): Promise<Confirmation> {
    const { runs, isHeard, signal } = restart;
    const { config } = this.device;
    const connection = commands.restartConnection(config);
    const then = runs && !isHeard ? "run" : "halt";
    const lines: string[] = [];
    const reset = async (mode: "run" | "halt"): Promise<undefined> =>
      void lines.push(...await this.#confirm(commands.resetCommand(config, mode), signal));
    let download: Confirmation | undefined;
    const confirmation = await sequence({
      sectors: async (image) => ({
        regions: await this.#regionsUnder(image, restart),
        read: async ({ start, end }) => {
          const stopped = (
            mode: Connection,
          ): Promise<Uint8Array> => (restart.touch(), this.#read(start, end - start, signal, mode));
          if (connection === "UR") return await stopped("UR");
          return await this.readMemory(start, end - start, signal).catch((error) => {
            if (asHiltError(error).type !== "target_asleep") throw error;
            return stopped("NORMAL");
          });
        },
        // The program erases the sectors that a file touches.
        rewrite: async (rewrites) => {
          const written = rewrites.flatMap((rewrite) => rewrite.segments);
          const path = writeHexFile(written, this.host);
          download = await retryingErase(
            config,
            () => this.#download(path, written, then, signal),
            ({ type, facts }) =>
              type === "flash_erase_failed" || facts.download_interrupted === true,
          );
        },
      }),
      async hold(): Promise<Held> {
        if (!download && then === "halt") await reset("halt");
        return { release: async () => download && then === "run" ? undefined : await reset("run") };
      },
    });
    return { ...confirmation, ...warningsOf(lines), ...download };
  }

  readMemory(address: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    const read: Sleeper["read"] = (address, size) => this.#read(address, size, signal, "HOTPLUG");
    const unlessUnreadable = (error: unknown): undefined => {
      if (asHiltError(error).type !== "memory_read_failed") throw error;
    };
    const chip: Sleeper = {
      read,
      peek: (address, size) => read(address, size).catch(unlessUnreadable),
      state: () => cortexM.stateOf({ read }).catch(unlessUnreadable),
    };
    return this.#guard.read(chip, address, size);
  }

  beginBoot(): void {
    this.#guard = new SleepGuard(LOOKS);
  }

  close(): Promise<void> {
    return this.#turns.take(() => Promise.resolve());
  }

  async #read(
    address: number,
    size: number,
    signal: AbortSignal,
    mode: Connection,
  ): Promise<Uint8Array> {
    const path = join(this.host.folder(), `${crypto.randomUUID()}.hex`);
    const command = commands.readCommand(this.device.config, address, size, path, mode);
    try {
      const lines = await this.#confirm(command, signal);
      const bytes = bytesIn(path, address, size);
      if (bytes) return bytes;
      const transcript = transcriptOf(lines);
      throw new HiltError(...command.otherwise, { transcript });
    } finally {
      await Deno.remove(path).catch(() => {});
    }
  }

  async #regionsUnder(image: Segment[], { touch, signal }: Restart): Promise<FlashRegion[]> {
    const { skip_identical, flash_ranges } = this.device.config;
    const refusal = outsideFlash(image, flash_ranges ?? [FLASH_WINDOW]);
    if (refusal) throw refusal;
    // Asking for the chip takes a process. One piece at the start of flash has nothing to keep.
    const isPlain = image.length === 1 && image[0].address === FLASH_WINDOW.start;
    if (isPlain && !skip_identical && !flash_ranges) return regionsOf();
    const connection = commands.restartConnection(this.device.config);
    if (connection === "UR") touch();
    return await this.flashRegions(signal, connection);
  }

  async #download(
    path: string,
    segments: Segment[],
    then: "run" | "halt",
    signal: AbortSignal,
  ): Promise<Confirmation> {
    const command = commands.flashCommand(this.device.config, path, then);
    const output = await this.#run(command.args, signal);
    if (commands.isConfirmed(command, output.lines)) {
      const error = commands.failureIn(commands.resetCommand(this.device.config, then), output);
      if (!error) return warningsOf(output.lines);
      const { type, message, facts: { transcript } } = error;
      throw new HiltError(type, message, { transcript, side_effect_status: "partial" });
    }
    const error = commands.failureIn(command, output)!;
    if (!output.lines.some((line) => /failed to download/i.test(line))) throw error;
    // An image past the chip's end fails in the same words as a download that the core upset.
    const { start } = FLASH_WINDOW;
    const size = commands.flashBytesIn(output.lines);
    const beyond = size ? outsideFlash(segments, [{ start, end: start + size }]) : undefined;
    throw beyond?.with(error.facts) ?? error.with({ download_interrupted: true });
  }

  async #confirm(command: commands.Command, signal: AbortSignal): Promise<string[]> {
    const output = await this.#run(command.args, signal);
    const error = commands.failureIn(command, output);
    if (error) throw error;
    return output.lines;
  }

  async #run(args: string[], signal: AbortSignal): Promise<Output> {
    const output = await this.#turns.take(() => runCube(this.device, this.host, args, signal));
    const version = commands.versionIn(output.lines);
    if (version) this.host.emit({ type: "tool_version", name: TITLE, version });
    return output;
  }
}

/** Undefined unless the HEX file covers every byte that was asked for. */
function bytesIn(path: string, address: number, size: number): Uint8Array | undefined {
  return orUndefined(() => parseSegments(Deno.readFileSync(path), "hex", 0))
    ?.filter((segment) => segment.address <= address)
    .map((segment) => segment.bytes.subarray(address - segment.address).slice(0, size))
    .find((bytes) => bytes.length === size);
}
