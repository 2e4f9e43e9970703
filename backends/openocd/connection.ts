import type { Device } from "../../core/bench/bench.ts";
import { wallClock } from "../../core/devices/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import { NOT_STARTED, withTranscript } from "../debugger/output.ts";
import { Turns } from "../debugger/turns.ts";
import { PROBE_RECOVERING, START_RULES, WRONG_TARGET } from "./failures.ts";
import { Openocd } from "./process.ts";
import { listBanks, polledState, probeBanks } from "./target.ts";

const RECOVERY_MS = 12_000;

/** Keeps one OpenOCD for a probe, starts it when it is needed, and lends it out in turns. */
export class Connection {
  /** The running OpenOCD's GDB port. */
  gdbPort?: number;
  readonly #turns = new Turns();
  #ocd?: Openocd;
  #identified?: Openocd;

  constructor(readonly device: Device<"debugger">, readonly host: Host) {}

  /**
   * Lends OpenOCD with an empty log. `recheck` first replaces one that has lost its chip, as
   * after a replug or a power cycle.
   */
  use<T>(
    signal: AbortSignal,
    task: (ocd: Openocd) => Promise<T>,
    { recheck = false } = {},
  ): Promise<T> {
    // The turn ahead may be a poll that hangs, and only ending its process frees the way.
    const giveUp = (): void => void this.#ocd?.kill();
    signal.addEventListener("abort", giveUp);
    return this.#turns.take(async () => {
      try {
        const old = this.#ocd;
        if (old && (!old.alive || recheck && !await polledState(old, signal))) await this.#stop();
        if (this.#ocd) this.#ocd.lines = [];
        return await task(this.#ocd ?? await this.#start(signal));
      } catch (error) {
        const lines = this.#ocd?.lines ?? [];
        if (signal.aborted) await this.#stop();
        throw withTranscript(error, lines);
      } finally {
        signal.removeEventListener("abort", giveUp);
      }
    });
  }

  /** Has the flash drivers that can do so on a running core confirm the chip, once a process. */
  async identify(ocd: Openocd, signal: AbortSignal): Promise<boolean> {
    if (this.#identified === ocd) return true;
    if ((await ocd.attempt("[target current] was_examined", signal)).text !== "1") return false;
    const passive = (await listBanks(ocd, signal)).filter((bank) => bank.passive);
    if (await probeBanks(ocd, passive, signal)) this.#identified = ocd;
    return this.#identified === ocd;
  }

  /** OpenOCD opens its GDB port only while it starts. Starting does not reset the chip. */
  restartForGdb(signal: AbortSignal): Promise<void> {
    return this.#turns.take(async () => {
      await this.#stop();
      await this.#start(signal, true);
    });
  }

  close(): Promise<void> {
    return this.#turns.take(() => this.#stop());
  }

  async #stop(): Promise<void> {
    await this.#ocd?.close();
    this.#ocd = this.gdbPort = undefined;
  }

  async #start(signal: AbortSignal, gdb: boolean = false): Promise<Openocd> {
    for (const deadline = wallClock.now() + RECOVERY_MS;; await wallClock.wait(1000, signal)) {
      signal.throwIfAborted();
      const ocd = this.#ocd = new Openocd(this.device, this.host, gdb);
      const { ok, text } = await ocd.attempt("version", signal);
      const log = ocd.lines.join("\n");
      // A wrong JTAG identity is only logged.
      if (ok && !WRONG_TARGET[0].test(log)) {
        this.host.emit({ type: "tool_version", name: "openocd", version: versionIn(text) });
        this.gdbPort = Number(log.match(/Listening on port (\d+) for gdb/)?.[1]) || undefined;
        return ocd;
      }
      const error = ocd.failure("debugger_error", "OpenOCD did not start.", START_RULES);
      await this.#stop();
      if (!PROBE_RECOVERING.test(log) || wallClock.now() > deadline) throw error.with(NOT_STARTED);
    }
  }
}

export function versionIn(banner: string): string {
  return banner.match(/Open On-Chip Debugger (\S+)/)?.[1] ?? "unknown";
}
