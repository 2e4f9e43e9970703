import type { Device } from "../../core/bench/bench.ts";
import { wallClock } from "../../core/devices/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import type {
  Confirmation,
  CoreAccess,
  Flashed,
  GdbServer,
  Probe,
  ResetMode,
  RestartOptions,
  StagedImage,
} from "../../core/devices/probe.ts";
import { asHiltError, type Facts } from "../../core/errors.ts";
import { writeHexFile } from "../debugger/hex_file.ts";
import { NOT_STARTED, warningsOf } from "../debugger/output.ts";
import { runDebugger } from "../debugger/program.ts";
import { outsideFlash } from "../debugger/segments.ts";
import { Connection, versionIn } from "./connection.ts";
import { holds, program } from "./flash.ts";
import { readMemory } from "./memory.ts";
import type { Openocd } from "./process.ts";
import * as target from "./target.ts";

export class OpenocdProbe implements Probe {
  readonly clock = wallClock;
  readonly #connection: Connection;
  /** The process that holds the core where a reset stopped it, so that the chip is silent. */
  #heldBy?: Openocd;

  readonly core: CoreAccess = {
    state: (signal) => this.#connection.use(signal, (ocd) => target.coreState(ocd, signal)),
    halt: (signal) => {
      this.#heldBy = undefined;
      return this.#connection.use(signal, (ocd) => target.halt(ocd, signal));
    },
    registers: (signal) => this.#connection.use(signal, (ocd) => target.readRegisters(ocd, signal)),
    resume: (signal) => {
      this.#heldBy = undefined;
      return this.#connection.use(signal, (ocd) => target.resume(ocd, signal));
    },
  };

  constructor(readonly device: Device<"debugger">, readonly host: Host) {
    this.#connection = new Connection(device, host);
  }

  async version(signal: AbortSignal): Promise<string> {
    const options = { host: this.host, signal };
    const { lines } = await runDebugger("OpenOCD", this.device, ["--version"], options);
    return versionIn(lines.join("\n"));
  }

  detect(signal: AbortSignal): Promise<Confirmation> {
    return this.#operate(signal, async (ocd) => {
      await this.#connection.identify(ocd, signal);
      const state = await target.polledState(ocd, signal);
      if (!state) throw ocd.failure("target_state_unconfirmed", "The chip did not answer.");
      return { core_state: state };
    });
  }

  flash(
    { segments }: StagedImage,
    { signal, reset, beforeBoot }: RestartOptions & { reset: boolean },
  ): Promise<Flashed> {
    return this.#operate(signal, async (ocd, progress) => {
      const image = { segments, path: writeHexFile(segments, this.host) };
      const identified = await this.#connection.identify(ocd, signal);
      let banks = await target.listBanks(ocd, signal);
      const unprobed = banks.filter((bank) => !identified || !bank.passive);
      const early = unprobed.length === 0 && outsideFlash(segments, banks);
      if (early) throw early;

      progress("unknown");
      await this.#hold(ocd, "init", signal);
      if (unprobed.length > 0) {
        await target.probeBanks(ocd, unprobed, signal);
        banks = await target.listBanks(ocd, signal);
      }
      const late = outsideFlash(segments, banks);
      if (late) throw late;
      const skipped = this.device.config.skip_identical && await holds(ocd, image, signal);
      if (!skipped) await program(ocd, image, signal);

      progress("partial");
      await beforeBoot?.();
      const core_state = reset ? await this.#boot(ocd, signal) : "halted";
      return { verify: true, ...skipped && { skipped_identical: true }, core_state };
    });
  }

  reset(mode: ResetMode, { signal, beforeBoot }: RestartOptions): Promise<Confirmation> {
    return this.#operate(signal, async (ocd, progress) => {
      await this.#connection.identify(ocd, signal);
      progress("unknown");
      // A plain halt would not do for the cut: DMA keeps a UART sending.
      if (mode !== "run") await this.#hold(ocd, mode, signal);
      else if (beforeBoot && !await this.#isHeld(ocd, signal)) {
        await this.#hold(ocd, "halt", signal);
      }
      await beforeBoot?.();
      const core_state = mode === "run" ? await this.#boot(ocd, signal) : "halted";
      // A chip in deep sleep answers only after its reset.
      await this.#connection.identify(ocd, signal);
      return { core_state };
    });
  }

  readMemory(address: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    return this.#connection.use(signal, (ocd) => readMemory(ocd, address, size, signal));
  }

  async serveGdb(signal: AbortSignal): Promise<GdbServer> {
    await this.#connection.restartForGdb(signal);
    const stop = (signal: AbortSignal): Promise<void> =>
      this.core.halt(signal).finally(() => this.#connection.close());
    try {
      return await this.#connection.use(signal, async (ocd) => {
        const port = this.#connection.gdbPort;
        if (!port) throw ocd.failure("debugger_error", "OpenOCD opened no GDB port.");
        await this.#connection.identify(ocd, signal);
        await ocd.run(
          "foreach _ {gdb-detach gdb-end} { [target current] configure -event $_ {} }",
          signal,
          ["debugger_command_rejected", "OpenOCD would resume the core when GDB leaves."],
        );
        await target.halt(ocd, signal);
        return { port, stop };
      });
    } catch (error) {
      await this.#connection.close();
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** Adds warnings to a confirmation, and to a failure how far the operation had got. */
  async #operate<T extends Facts>(
    signal: AbortSignal,
    task: (ocd: Openocd, progress: (status: "unknown" | "partial") => void) => Promise<T>,
  ): Promise<T> {
    let reached: Facts = NOT_STARTED;
    try {
      return await this.#connection.use(signal, async (ocd) => ({
        ...await task(ocd, (side_effect_status) => reached = { side_effect_status }),
        ...warningsOf(ocd.lines),
      }), { recheck: true });
    } catch (error) {
      throw asHiltError(error, "debugger_error").with(reached);
    }
  }

  async #hold(ocd: Openocd, mode: "halt" | "init", signal: AbortSignal): Promise<void> {
    await target.reset(ocd, mode, signal);
    this.#heldBy = ocd;
  }

  async #isHeld(ocd: Openocd, signal: AbortSignal): Promise<boolean> {
    // GDB may have run the core and halted it again.
    if (this.#heldBy !== ocd || this.#connection.gdbPort) return false;
    return await target.polledState(ocd, signal) === "halted";
  }

  #boot(ocd: Openocd, signal: AbortSignal): Promise<string> {
    this.#heldBy = undefined;
    return target.reset(ocd, "run", signal);
  }
}
