import type { Core, CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { withDeadline } from "../../core/deadline.ts";
import type { Host } from "../../core/devices/host.ts";
import type { Detection, GdbServer, Probe } from "../../core/devices/probe.ts";
import type { Confirmation, Held, Restart, Sequence } from "../../core/devices/restart.ts";
import { HiltError } from "../../core/errors.ts";
import type { Rewrite } from "../../core/firmware/flashing.ts";
import type { FlashRegion } from "../../core/firmware/sectors.ts";
import { requireEqual, retryingErase } from "../debugger/flashing.ts";
import { heldBy, KeptProbe, type Target } from "../debugger/kept_probe.ts";
import { versionOf } from "./commands.ts";
import type { ProbeRsDevice } from "./keys.ts";
import { ProbeRs } from "./link.ts";
import { Relay } from "./relay.ts";

const REGISTERS = cortexM.registers.map((name) => name.toLowerCase());
/** In the middle of the first vector, where no reset leaves a core. */
const MARK_PC = 2;

export class ProbeRsProbe extends KeptProbe<ProbeRs> implements Probe {
  /** It would take a write to DEMCR. */
  override readonly catchRestart = undefined;
  #relay?: Relay;

  constructor(readonly device: ProbeRsDevice, readonly host: Host) {
    super();
  }

  version(signal: AbortSignal): Promise<string> {
    return versionOf({ device: this.device, host: this.host, signal });
  }

  detect(signal: AbortSignal): Promise<Detection> {
    return this.operate(signal, async (link) => ({ core_state: await link.state(signal) }));
  }

  flashRegions(signal: AbortSignal): Promise<FlashRegion[]> {
    return this.use(signal, (link) => regionsOf(link, signal));
  }

  restart({ programs, touch, signal }: Restart, sequence: Sequence): Promise<Confirmation> {
    const { device, host } = this;
    const underReset = device.config.connect_mode === "under_reset";
    const lend = (link: ProbeRs): Promise<Confirmation> => {
      if (underReset) touch();
      const target = this.targetOf(link, signal);
      let isHeld = false;
      return sequence({
        sectors: async () => ({
          regions: await regionsOf(link, signal),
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
    const start = (): ProbeRs => new ProbeRs(device, host, underReset);
    // A probe-rs that still reaches the chip can reset it, and may hold GDB's breakpoints.
    if (!programs) return this.operate(signal, lend, { start });
    const options = underReset ? { restart: start } : {};
    // It gives a page as little as 100 ms, by the host's clock, which a busy host can miss.
    const brokeOff = ({ type, facts }: HiltError): boolean =>
      (type === "flash_erase_failed" || type === "flash_failed") && !facts.retry_safe;
    return retryingErase(device.config, () => this.operate(signal, lend, options), brokeOff);
  }

  async serveGdb(signal: AbortSignal): Promise<GdbServer> {
    await this.#relay?.close();
    await this.use(signal, (link) => link.halt(signal), { recheck: true });
    const relay = this.#relay = new Relay((task) =>
      withDeadline(this.device.config.timeout_s * 1000, "probe-rs", undefined, (signal) => {
        return this.use(signal, (link) => task(link, signal));
      })
    );
    const stop = async (signal: AbortSignal): Promise<void> => {
      await relay.close();
      await this.use(signal, async (link) => {
        await link.halt(signal);
        await link.clearBreakpoints(signal);
      });
    };
    return this.gdbServerAt(relay.port, stop);
  }

  override async close(): Promise<void> {
    await this.#relay?.close();
    await super.close();
  }

  protected start(): ProbeRs {
    return new ProbeRs(this.device, this.host);
  }

  protected targetOf(link: ProbeRs, signal: AbortSignal): Target {
    const core: Core = {
      read: (address, size) => link.read(address, size, signal),
      write: (address, bytes) => link.write(address, bytes, signal),
      pc: async () => (await link.registers(["pc"], signal)).pc,
    };
    return {
      ...core,
      writeHalted: (address, bytes) => link.writeHalted(address, bytes, signal),
      registers: (): Promise<CoreRegisters> => link.registers(REGISTERS, signal),
      ramStart: async () => (await link.layout(signal)).ram,
      architecture: () => Promise.resolve(cortexM),
      async state() {
        const state = await link.state(signal);
        return state === "halted" && cortexM.isLockupPc(await core.pc()) ? "locked_up" : state;
      },
      halt: () => link.halt(signal),
      resume: () => link.resume(signal),
      setBreakpoint: async (address) =>
        await link.exchange(`Z1,${address.toString(16)},2`, signal) === "OK",
      clearBreakpoint: () => link.clearBreakpoints(signal),
      hold: () => hold(link, core, signal),
      async release(): Promise<CoreState> {
        const held = await core.pc();
        await link.resume(signal);
        const state = await link.state(signal);
        // It may have come to a breakpoint or a semihosting call already.
        if (state !== "halted" || await core.pc() !== held) return state;
        throw new HiltError("reset_failed", "After a reset to run, the core is halted.");
      },
    };
  }
}

/** Some chips halt only in their boot ROM. The architecture's mark for those is out of reach. */
async function hold(link: ProbeRs, core: Core, signal: AbortSignal): Promise<void> {
  await link.resetAndHalt(signal);
  if (await cortexM.atResetVector(core)) return;
  const before = await core.pc();
  await link.setPc(MARK_PC, signal);
  const mark = await core.pc();
  await link.resetAndHalt(signal);
  if (await core.pc() !== mark) return;
  await link.setPc(before, signal);
  throw new HiltError("reset_failed", "probe-rs halted the core, but the chip did not reset.", {
    next_step: "Check that `chip` names the chip on the board, which decides how it is reset.",
  });
}

async function regionsOf(link: ProbeRs, signal: AbortSignal): Promise<FlashRegion[]> {
  const { flash } = await link.layout(signal);
  if (flash.length > 0) return flash;
  throw new HiltError("target_type_invalid", "probe-rs tells of no flash for this `chip`.", {
    next_step: "Check `chip` against `probe-rs chip info`.",
  });
}

async function program(link: ProbeRs, rewrites: Rewrite[], signal: AbortSignal): Promise<void> {
  const segments = rewrites.flatMap((rewrite) => rewrite.segments);
  await link.program(segments, signal);
  for (const segment of segments) {
    requireEqual(segment, await link.read(segment.address, segment.bytes.length, signal));
  }
}
