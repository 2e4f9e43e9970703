import type { Core, CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import { breakpointFlag, cortexM } from "../../core/arch/cortex_m/mod.ts";
import type { Host } from "../../core/devices/host.ts";
import type { Detection, GdbServer, Probe } from "../../core/devices/probe.ts";
import type { Confirmation, Held, Restart, Sequence } from "../../core/devices/restart.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import type { Rewrite } from "../../core/firmware/flashing.ts";
import type { Segment } from "../../core/firmware/image.ts";
import type { FlashRegion } from "../../core/firmware/sectors.ts";
import { requireEqual, retryingErase, writeHexFile } from "../debugger/flashing.ts";
import { heldBy, KeptProbe, type Target } from "../debugger/kept_probe.ts";
import { CHECKSUM_VECTOR, withLpcChecksum } from "../debugger/lpc.ts";
import { runDebugger } from "../debugger/program.ts";
import type { Caller } from "../semihosting/caller.ts";
import type { PyocdDevice } from "./keys.ts";
import { environmentOf, Pyocd } from "./process.ts";
import { callerOf } from "./semihosting.ts";

/** A core's name is this and pyOCD's number for it. */
const CORE = "core";

const CATCH_FAILED = ["debugger_error", "The reset vector catch cannot be changed."] as const;

const LPC_BANKS = [0, 0x1a000000, 0x1b000000];

export class PyocdProbe extends KeptProbe<Pyocd> implements Probe {
  protected override readonly safeCatch = {
    set: (link: Pyocd, signal: AbortSignal): Promise<boolean> =>
      link.ask("set_catch", [], signal, CATCH_FAILED),
    clear: (link: Pyocd, signal: AbortSignal): Promise<void> =>
      link.ask("clear_catch", [], signal, CATCH_FAILED),
  };

  constructor(readonly device: PyocdDevice, readonly host: Host) {
    super();
  }

  async version(signal: AbortSignal): Promise<string> {
    const options = { host: this.host, env: environmentOf(this.host), signal };
    const { lines } = await runDebugger("pyOCD", this.device, ["--version"], options);
    return lines.find((line) => /^\d+\.\d+\S*$/.test(line)) ?? "unknown";
  }

  detect(signal: AbortSignal): Promise<Detection> {
    return this.operate(signal, async (link) => ({
      probe_id: link.chip.probe_id,
      core_state: await link.state(signal),
    }));
  }

  flashRegions(signal: AbortSignal): Promise<FlashRegion[]> {
    return this.use(signal, (link) => Promise.resolve(regionsOf(link)));
  }

  restart({ programs, touch, signal }: Restart, sequence: Sequence): Promise<Confirmation> {
    const { device, host } = this;
    const underReset = device.config.connect_mode === "under_reset";
    const lend = (link: Pyocd): Promise<Confirmation> => {
      if (underReset) touch();
      const target = this.targetOf(link, signal);
      let isHeld = false;
      return sequence({
        sectors: () =>
          Promise.resolve({
            regions: regionsOf(link),
            takesPieces: true,
            adapt: (image) => asProgrammed(image, device),
            read: ({ start, end }) => this.liveTarget(link, signal).read(start, end - start),
            stop: () => target.hold().then(() => void (isHeld = true)),
            // The flash algorithm leaves the core inside itself.
            rewrite: (rewrites) => (isHeld = false, program(link, rewrites, signal)),
          }),
        async hold(): Promise<Held> {
          if (!isHeld) await target.hold();
          return heldBy(link, target);
        },
      });
    };
    const start = (): Pyocd => new Pyocd(device, host, underReset ? "under-reset" : "attach");
    // A pyOCD that still reaches the chip can reset it, and may be serving GDB.
    if (!programs) return this.operate(signal, lend, { start });
    const options = underReset ? { restart: start } : {};
    const attempt = (): Promise<Confirmation> =>
      this.operate(signal, lend, options).catch(async (error) => {
        // After a failure pyOCD still takes its flash algorithm to be loaded and running.
        if (!asHiltError(error).facts.retry_safe) await this.close();
        throw error;
      });
    return retryingErase(device.config, attempt);
  }

  serveGdb(signal: AbortSignal): Promise<GdbServer> {
    return this.use(signal, async (link) => {
      await this.targetOf(link, signal).halt();
      const failure = ["debugger_error", "pyOCD opened no GDB port."] as const;
      return this.gdbServerAt(await link.ask<number>("serve_gdb", [], signal, failure));
    }, { recheck: true });
  }

  protected override callerOf(link: Pyocd, signal: AbortSignal): Caller {
    return callerOf(link, signal);
  }

  protected start(): Pyocd {
    return new Pyocd(this.device, this.host, "attach");
  }

  protected targetOf(link: Pyocd, signal: AbortSignal): Target {
    const names = cortexM.registers.map((name) => name.toLowerCase());
    const unread = ["debugger_error", "The core's registers cannot be read."] as const;
    const registers = (): Promise<CoreRegisters> => link.ask("registers", [names], signal, unread);
    const core: Core = {
      read: (address, size) => link.read(address, size, signal),
      write: (address, bytes) => link.write(address, bytes, signal),
      pc: async () => (await registers()).pc,
    };

    async function reset(mode: "run" | "halt"): Promise<CoreState> {
      const failure = ["reset_failed", "pyOCD could not reset the chip."] as const;
      await link.ask("reset", [mode === "halt"], signal, failure);
      const state = await link.state(signal);
      if ((state === "halted") === (mode === "halt")) return state;
      if (mode === "run" && await breakpointFlag.isSet(core)) return state;
      throw new HiltError("reset_failed", `After a reset to ${mode}, the core is ${state}.`);
    }

    const unreached = ["debugger_error", "pyOCD cannot reach the chip's cores."] as const;
    const select = (number: number): Promise<number> =>
      link.ask("select", [number], signal, unreached);

    return {
      ...core,
      registers,
      cores: {
        names: async () =>
          (await link.ask<number[]>("cores", [], signal, unreached)).map((number) => CORE + number),
        on: async (name, task) => {
          const main = await select(Number(name.slice(CORE.length)));
          return await task(this.targetOf(link, signal)).finally(() => select(main));
        },
      },
      ramStart: () => Promise.resolve(link.chip.ram ?? cortexM.usualRam),
      // pyOCD drives no other kind of core.
      architecture: () => Promise.resolve(cortexM),
      async state() {
        const state = await link.state(signal);
        return state === "halted" && cortexM.isLockupPc(await core.pc()) ? "locked_up" : state;
      },
      async halt() {
        const failure = ["halt_not_confirmed", "The core did not halt."] as const;
        await link.ask("halt", [], signal, failure);
        if (await link.state(signal) !== "halted") throw new HiltError(...failure);
      },
      resume: () => link.ask("resume", [], signal, ["debugger_error", "The core did not resume."]),
      setBreakpoint: (address) => link.ask("set_breakpoint", [address], signal, unreached),
      clearBreakpoint: (address) => link.ask("clear_breakpoint", [address], signal, unreached),
      hold: () => reset("halt").then(() => cortexM.confirmReset(core, () => reset("halt"))),
      // Every flash algorithm ends at a breakpoint.
      release: () => breakpointFlag.clear(core).then(() => reset("run")),
    };
  }
}

/** An LPC55 has a real vector where the others have their checksum. */
function asProgrammed(image: Segment[], { config }: PyocdDevice): Segment[] {
  const hasChecksum = /^lpc(?!55)/i.test(config.target_type ?? "");
  return hasChecksum ? withLpcChecksum(image, LPC_BANKS, CHECKSUM_VECTOR.cortexM) : image;
}

function regionsOf({ chip }: Pyocd): FlashRegion[] {
  if (chip.flash.length > 0) return chip.flash;
  const summary = "pyOCD knows no flash for this chip. Set `target_type` in the bench file.";
  throw new HiltError("target_type_invalid", summary);
}

/** pyOCD erases the sectors that a file touches, and does not verify what it writes. */
async function program(link: Pyocd, rewrites: Rewrite[], signal: AbortSignal): Promise<void> {
  const segments = rewrites.flatMap((rewrite) => rewrite.segments);
  const failure = ["flash_failed", "pyOCD could not program the flash."] as const;
  await link.ask("program", [writeHexFile(segments, link.host)], signal, failure);
  for (const segment of segments) {
    requireEqual(segment, await link.read(segment.address, segment.bytes.length, signal));
  }
}
