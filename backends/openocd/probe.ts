import { wallClock } from "../../core/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import type { Detection, GdbServer, Probe } from "../../core/devices/probe.ts";
import type { Confirmation, Restart, Sequence } from "../../core/devices/restart.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import type { FlashChip } from "../../core/firmware/flashing.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { overlap, rangeOf } from "../../core/firmware/ranges.ts";
import { type FlashRegion, outsideFlash } from "../../core/firmware/sectors.ts";
import { heldBy, KeptProbe, type Target, type UseOptions } from "../debugger/kept_probe.ts";
import { runDebugger } from "../debugger/program.ts";
import type { Caller } from "../semihosting/caller.ts";
import { RELEASE_OTHERS } from "./cores.ts";
import { PROBE_LOST, PROBE_RECOVERING } from "./failures.ts";
import { flashChipOf, regionsOf } from "./flash.ts";
import type { OpenocdDevice } from "./keys.ts";
import { attachedProbes, explainNotFound } from "./listing.ts";
import { Openocd, versionIn } from "./process.ts";
import { clearCatch, setCatch } from "./reset_catch.ts";
import { callerOf } from "./semihosting.ts";
import { listBanks, probeBanks, targetOf } from "./target.ts";

const RECOVERY_MS = 12_000;

export class OpenocdProbe extends KeptProbe<Openocd> implements Probe {
  /** The process whose flash has left the core at its reset vector, with nothing run since. */
  #flashedBy?: Openocd;
  /** The process whose flash drivers have confirmed the chip. */
  #identifiedBy?: Openocd;
  protected override readonly safeCatch = { set: setCatch, clear: clearCatch };

  constructor(readonly device: OpenocdDevice, readonly host: Host) {
    super();
  }

  async version(signal: AbortSignal): Promise<string> {
    const options = { host: this.host, signal };
    const { lines } = await runDebugger("OpenOCD", this.device, ["--version"], options);
    return versionIn(lines.join("\n"));
  }

  detect(signal: AbortSignal): Promise<Detection> {
    return this.#operate(signal, async (ocd) => {
      await this.#identify(ocd, signal);
      if (!await ocd.answers(signal)) {
        throw ocd.failure("target_state_unconfirmed", "The chip did not answer.");
      }
      const state = await targetOf(ocd, signal).state();
      return { core_state: state === "sleeping" ? "running" : state };
    });
  }

  flashRegions(signal: AbortSignal): Promise<FlashRegion[] | undefined> {
    return this.use(signal, async (ocd) => {
      if (!await this.#identify(ocd, signal)) return undefined;
      const banks = await listBanks(ocd, signal);
      return banks.every((bank) => bank.passive) ? regionsOf(ocd, banks, signal) : undefined;
    });
  }

  restart(restart: Restart, sequence: Sequence): Promise<Confirmation> {
    const { programs, runs, signal } = restart;
    return this.#operate(signal, async (ocd) => {
      // It would poll the chip before each command. The steps below ask for the state they need.
      await ocd.stopPolling(signal);
      const target = targetOf(ocd, signal);
      if (ocd.holdsReset) restart.touch();
      const identified = !ocd.holdsReset &&
        await this.#identify(ocd, signal, { resetFollows: true });
      const isFresh = runs && !programs && this.#flashedBy === ocd &&
        await ocd.state(signal) === "halted";
      this.#flashedBy = undefined;
      const confirmation = await sequence({
        sectors: (image) => this.#sectors(ocd, image, identified, restart),
        hold: async (mode) => {
          if (isFresh) return { ...heldBy(ocd, target), withMemory: undefined };
          // Only a halting reset can be confirmed. A plain halt would not do for the cut either:
          // DMA keeps a UART sending. After a flash, the core stands in a loader.
          await target.hold(mode);
          await ocd.yieldSemihosting(signal);
          // A chip in deep sleep answers only after its reset.
          await this.#identify(ocd, signal);
          return heldBy(ocd, target);
        },
      });
      if (programs && !runs && !ocd.gdbPort) this.#flashedBy = ocd;
      return confirmation;
    }, { start: () => new Openocd(this.device, this.host, { mayReset: true }) });
  }

  /** OpenOCD opens its GDB port only while it starts. Starting does not reset the chip. */
  async serveGdb(signal: AbortSignal): Promise<GdbServer> {
    try {
      return await this.use(signal, async (ocd) => {
        if (!ocd.gdbPort) throw ocd.failure("debugger_error", "OpenOCD opened no GDB port.");
        await this.#identify(ocd, signal);
        await ocd.run(
          "foreach _ {gdb-detach gdb-end} { [target current] configure -event $_ {} }; " +
            `[target current] configure -event gdb-start {${RELEASE_OTHERS}}`,
          signal,
          ["debugger_command_rejected", "OpenOCD would resume the core when GDB leaves."],
        );
        await targetOf(ocd, signal).halt();
        return this.gdbServerAt(ocd.gdbPort);
      }, { restart: () => new Openocd(this.device, this.host, { gdb: true }) });
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  protected override callerOf(ocd: Openocd, signal: AbortSignal): Caller {
    return callerOf(ocd, signal);
  }

  protected start(): Openocd {
    return new Openocd(this.device, this.host);
  }

  protected targetOf(ocd: Openocd, signal: AbortSignal): Target {
    const target = targetOf(ocd, signal);
    return { ...target, resume: () => (this.#flashedBy = undefined, target.resume()) };
  }

  protected override async use<T>(
    signal: AbortSignal,
    task: (ocd: Openocd) => Promise<T>,
    options?: UseOptions<Openocd>,
  ): Promise<T> {
    let wasConnected = false;
    try {
      return await super.use(signal, (ocd) => (wasConnected = true, task(ocd)), options);
    } catch (error) {
      if (!(error instanceof HiltError) || signal.aborted) throw error;
      const { probe_id, interface_cfg } = this.device.config;
      if (error.type === "adapter_not_found") {
        throw explainNotFound(error, probe_id, attachedProbes(interface_cfg));
      }
      const [, type, summary] = PROBE_LOST;
      const isLost = wasConnected && error.type !== type && await this.#isUnplugged(signal);
      const { next_step: _, ...facts } = error.facts;
      throw isLost ? new HiltError(type, summary, facts, { cause: error }) : error;
    }
  }

  /** Over USB, OpenOCD logs the same for a lost ST-Link as for a lost chip. A new start tells. */
  #isUnplugged(signal: AbortSignal): Promise<boolean> {
    return super.use(signal, () => Promise.resolve(false), { recheck: true })
      .catch((error) => ["adapter_not_found", PROBE_LOST[1]].includes(asHiltError(error).type));
  }

  async #sectors(
    ocd: Openocd,
    image: Segment[],
    identified: boolean,
    { touch, signal }: Restart,
  ): Promise<FlashChip> {
    const stop = (): Promise<void> => targetOf(ocd, signal).hold("init");
    let banks = await listBanks(ocd, signal);
    const unprobed = banks.filter((bank) => !identified || !bank.passive);
    if (unprobed.length > 0) {
      touch();
      await stop();
      await probeBanks(ocd, unprobed, signal);
      banks = await listBanks(ocd, signal);
    }
    const refusal = outsideFlash(image, banks);
    if (refusal) throw refusal;
    const used = banks.filter((bank) => image.some((it) => overlap(bank, rangeOf(it))));
    const chip = await flashChipOf(ocd, used, this.host, signal);
    if (unprobed.length > 0) return chip;
    const { read } = this.liveTarget(ocd, signal);
    return { ...chip, stop, read: ({ start, end }) => read(start, end - start) };
  }

  async #operate<T extends object>(
    signal: AbortSignal,
    task: (ocd: Openocd) => Promise<T>,
    options?: UseOptions<Openocd>,
  ): Promise<T> {
    for (const end = wallClock.now() + RECOVERY_MS;; await wallClock.wait(1000, signal)) {
      try {
        return await this.operate(signal, task, options);
      } catch (error) {
        const { retry_safe, transcript } = asHiltError(error).facts;
        const recovering = retry_safe && PROBE_RECOVERING.test(String(transcript));
        if (!recovering || wallClock.now() > end) throw error;
      }
    }
  }

  /** Has the flash drivers that can do so on a running core confirm the chip. */
  async #identify(
    ocd: Openocd,
    signal: AbortSignal,
    options?: { resetFollows: boolean },
  ): Promise<boolean> {
    if (this.#identifiedBy === ocd) return true;
    if ((await ocd.attempt("[target current] was_examined", signal)).text !== "1") return false;
    const passive = (await listBanks(ocd, signal)).filter((bank) => bank.passive);
    if (await probeBanks(ocd, passive, signal, options)) this.#identifiedBy = ocd;
    return this.#identifiedBy === ocd;
  }
}
