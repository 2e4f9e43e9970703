/**
 * A chip through probe-rs's GDB server. Its DAP server would not do. That one tells no sectors, so
 * nothing could be kept across an erase. It halts a sleeping core for each `readMemory`. And it
 * reads DHCSR before every request, which clears S_RESET_ST, the chip's only sign of a restart.
 *
 * Both read memory in whole words and write it in single bytes, so hilt writes no register by its
 * address. Run control, breakpoints and the core's registers go by probe-rs's own word accesses.
 */
import type { CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { bytesOfWord, formatAddress, fromHex, toHex, wordAt } from "../../core/bytes.ts";
import type { Host } from "../../core/devices/host.ts";
import { HiltError } from "../../core/errors.ts";
import type { Segment } from "../../core/firmware/image.ts";
import type { Link } from "../debugger/kept_probe.ts";
import { classify, keepLines } from "../debugger/output.ts";
import { coreTypeOf, requireKnown, selectorOf, versionOf } from "./commands.ts";
import { RULES } from "./failures.ts";
import type { ProbeRsDevice } from "./keys.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { escapeBinary } from "./packets.ts";
import { type Failure, Server } from "./server.ts";
import { canRead, canWrite } from "./widths.ts";

/** In hex or escaped, it fits a packet of 4096 bytes. */
const CHUNK_BYTES = 1024;
const FP_CTRL = 0xe0002000;
/** The first revision of the breakpoint unit reaches only below this. */
const CODE_END = 0x20000000;

const hex = (number: number): string => number.toString(16);

export class ProbeRs implements Link {
  lines: string[] = [];
  hasRestarted = false;
  #server?: Server;
  #layout?: Layout;
  /** Those of GDB, each as its address and kind. */
  readonly #breakpoints = new Set<string>();
  /** By the server's numbers for them. */
  #registerNames?: string[];

  constructor(
    private readonly device: ProbeRsDevice,
    private readonly host: Host,
    private readonly underReset = false,
  ) {}

  get alive(): boolean {
    return this.#server?.alive ?? false;
  }

  async ready(signal: AbortSignal): Promise<void> {
    const { device, host } = this;
    const { chip, probe_id, speed_khz, interface: protocol } = device.config;
    const how = { device, host, signal };
    const version = await versionOf(how);
    host.emit({ type: "tool_version", name: "probe-rs", version });
    requireKnown(version);
    const coreType = await coreTypeOf(how, chip);
    const selector = probe_id && await selectorOf(how, probe_id);
    const args = [
      ...["--non-interactive", `--chip=${chip}`, `--protocol=${protocol.toLowerCase()}`],
      ...selector ? [`--probe=${selector}`] : [],
      ...speed_khz ? [`--speed=${speed_khz}`] : [],
    ];
    const connect = async (...more: string[]): Promise<boolean> => {
      await this.close();
      this.#server = new Server(device, host, [...args, ...more], coreType, this);
      return await this.#server.connect(signal);
    };
    if (this.underReset) await connectUnderReset(connect, this, signal);
    else if (!await connect()) await this.resume(signal);
  }

  answers(signal: AbortSignal): Promise<boolean> {
    return this.state(signal).then(() => true, () => (signal.throwIfAborted(), false));
  }

  kill(): void {
    this.#server?.kill();
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  /** Passes on a request of GDB's that does not let the core go. */
  async exchange(request: string, signal: AbortSignal): Promise<string> {
    const [, access, address, size] = request.match(/^([mMX])([\da-f]+),([\da-f]+)/) ?? [];
    if (access === "m" && !canRead(parseInt(address, 16), parseInt(size, 16))) return "E01";
    if (access && access !== "m" && !canWrite(parseInt(address, 16))) return "E01";
    const [, verb, place] = request.match(/^([zZ])1,(.*)/) ?? [];
    // The server ends at a breakpoint that it cannot find, reach, or find room for.
    if (verb === "z" && !this.#breakpoints.delete(place)) return "OK";
    if (verb === "Z") {
      const control = wordAt(await this.read(FP_CTRL, 4, signal));
      const comparators = control >> 8 & 0x70 | control >> 4 & 0xf;
      const isInReach = control >>> 28 > 0 || parseInt(place, 16) < CODE_END;
      if (this.#breakpoints.size >= comparators || !isInReach) return "E01";
      this.#breakpoints.add(place);
    }
    return await this.#server!.exchange(request, signal);
  }

  async clearBreakpoints(signal: AbortSignal): Promise<void> {
    for (const place of this.#breakpoints) await this.exchange(`z1,${place}`, signal);
  }

  async layout(signal: AbortSignal): Promise<Layout> {
    return this.#layout ??= layoutOf(await this.#monitor("info", signal));
  }

  async read(address: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    if (!canRead(address, size)) {
      const summary = `probe-rs reads only whole words, so reading at ${formatAddress(address)} ` +
        "could disturb the registers beside it.";
      throw new HiltError("memory_read_failed", summary, {
        next_step: "Read narrow registers through `openocd`.",
      });
    }
    const summary = `Memory at ${formatAddress(address)} cannot be read.`;
    return await this.#read(address, size, signal, ["memory_read_failed", summary]);
  }

  async write(address: number, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    if (!canWrite(address)) {
      const summary = "probe-rs writes only single bytes, which the register at " +
        `${formatAddress(address)} may not take.`;
      throw new HiltError("not_supported", summary, { next_step: "Use `openocd` or `pyocd`." });
    }
    const summary = `Memory at ${formatAddress(address)} cannot be written.`;
    const requests = chunksOf({ address, bytes })
      .map(({ address, bytes }) => `M${hex(address)},${hex(bytes.length)}:${toHex(bytes)}`);
    await this.#askAll(requests, signal, ["debugger_error", summary]);
  }

  async writeHalted(address: number, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    this.host.log(`> pause to write at ${formatAddress(address)}\n`);
    // These go out together, so that the core has next to no time to stop or restart unseen.
    const before = this.state(signal);
    this.#server!.interrupt();
    const written = this.write(address, bytes, signal);
    await Promise.allSettled([before, written]);
    if (["running", "sleeping"].includes(await before)) await this.resume(signal);
    await written;
  }

  async state(signal: AbortSignal): Promise<CoreState> {
    const silent = ["target_state_unconfirmed", "The core's state cannot be read."] as const;
    const state = await cortexM.stateOf({
      read: (address, size) => this.#read(address, size, signal, silent),
      sawRestart: () => void (this.hasRestarted = true),
    });
    // The server ends at a read of a register, unless it has seen the halt for itself.
    if (state === "halted") this.#server!.interrupt();
    return state;
  }

  async halt(signal: AbortSignal): Promise<void> {
    if (await this.state(signal) === "halted") return;
    this.#server!.interrupt();
    if (await this.state(signal) === "halted") return;
    throw new HiltError("halt_not_confirmed", "The core did not halt.");
  }

  /**
   * The server keeps an interrupt that comes while it takes the core to be stopped, and reports it
   * straight after the next resume. So the core runs, and the server does not start to poll it.
   */
  async resume(signal: AbortSignal, how: "continue" | "step" = "continue"): Promise<void> {
    if (await this.state(signal) !== "halted") return;
    this.#server!.interrupt();
    const request = how === "step" ? "vCont;s:1" : "vCont;c";
    await this.#server!.ask(request, signal, ["debugger_error", "The core did not resume."]);
  }

  async resetAndHalt(signal: AbortSignal): Promise<void> {
    this.host.log("> monitor reset halt\n");
    const said = await this.#monitor("reset halt", signal);
    this.host.log(said);
    // It replies OK to a reset that failed.
    if (/^Target halted$/m.test(said) && await this.state(signal) === "halted") return;
    keepLines(this.lines, said);
    const failure = new HiltError("reset_failed", "probe-rs could not reset the chip.");
    throw classify(this.lines, RULES, failure);
  }

  async registers(names: string[], signal: AbortSignal): Promise<CoreRegisters> {
    const known = await this.#knownRegisters(signal);
    const isPacked = names.includes("control") && known.includes("extra");
    const asked = [...names.filter((name) => known.includes(name)), ...isPacked ? ["extra"] : []];
    const requests = asked.map((name) => `p${hex(known.indexOf(name))}`);
    const unread = ["debugger_error", "The core's registers cannot be read."] as const;
    const { extra, ...registers } = Object.fromEntries(
      (await this.#askAll(requests, signal, unread))
        .map((reply, index) => [asked[index], wordAt(fromHex(reply))]),
    );
    if (!isPacked) return registers;
    return {
      ...registers,
      primask: extra & 0xff,
      basepri: extra >>> 8 & 0xff,
      faultmask: extra >>> 16 & 0xff,
      control: extra >>> 24,
    };
  }

  async setPc(pc: number, signal: AbortSignal): Promise<void> {
    const number = (await this.#knownRegisters(signal)).indexOf("pc");
    const request = `P${hex(number)}=${toHex(bytesOfWord(pc))}`;
    await this.#server!.ask(request, signal, ["debugger_error", "The PC cannot be set."]);
  }

  /** Erases the sectors that `segments` touch, and does not verify what it writes. */
  async program(segments: Segment[], signal: AbortSignal): Promise<void> {
    const failure = ["flash_failed", "probe-rs could not program the flash."] as const;
    const writes = segments.flatMap(chunksOf)
      .map(({ address, bytes }) => `vFlashWrite:${hex(address)}:${escapeBinary(bytes)}`);
    for (const { address, bytes } of segments) {
      this.host.log(`> program ${bytes.length} bytes at ${formatAddress(address)}\n`);
    }
    // These only collect the bytes, and the first drops those of a flash that broke off.
    await this.#askAll(["vFlashErase:0,0", ...writes], signal, failure);
    await this.#server!.ask("vFlashDone", signal, failure);
  }

  async #read(
    address: number,
    size: number,
    signal: AbortSignal,
    failure: Failure,
  ): Promise<Uint8Array> {
    const requests = chunksOf({ address, bytes: new Uint8Array(size) })
      .map(({ address, bytes }) => `m${hex(address)},${hex(bytes.length)}`);
    const digits = (await this.#askAll(requests, signal, failure)).join("");
    if (digits.length !== 2 * size) throw new HiltError(...failure);
    return fromHex(digits);
  }

  /** The server naps for 10 ms whenever it finds no request, so they go out together. */
  async #askAll(requests: string[], signal: AbortSignal, failure: Failure): Promise<string[]> {
    const replies = requests.map((request) => this.#server!.ask(request, signal, failure));
    await Promise.allSettled(replies);
    return await Promise.all(replies);
  }

  async #monitor(command: string, signal: AbortSignal): Promise<string> {
    const failure = ["debugger_error", `probe-rs did not take \`monitor ${command}\`.`] as const;
    const request = `qRcmd,${toHex(new TextEncoder().encode(command))}`;
    const reply = await this.#server!.ask(request, signal, failure);
    return reply === "OK" ? "" : new TextDecoder().decode(fromHex(reply));
  }

  async #knownRegisters(signal: AbortSignal): Promise<string[]> {
    const failure = ["debugger_error", "probe-rs does not describe the core."] as const;
    const request = "qXfer:features:read:target.xml:0,fff";
    return this.#registerNames ??= [
      ...(await this.#server!.ask(request, signal, failure)).matchAll(/<reg name='(\w+)'/g),
    ].map(([, name]) => name.toLowerCase());
  }
}

/**
 * probe-rs enables debugging only once it has let go of NRST, too late to catch a chip that has had
 * no debugger since power-up. A plain connection enables it for a second try.
 */
async function connectUnderReset(
  connect: (...args: string[]) => Promise<unknown>,
  log: Pick<Link, "lines">,
  signal: AbortSignal,
): Promise<void> {
  try {
    await connect("--connect-under-reset");
  } catch (error) {
    if (!(error instanceof HiltError && error.type === "target_not_detected")) throw error;
    log.lines = [];
    await connect().then(() => connect("--connect-under-reset")).catch(() => {
      signal.throwIfAborted();
      throw error.with({
        side_effect_status: "unknown",
        next_step: "Check the wires, NRST too. Firmware that has shut the probe out since " +
          "power-up must be replaced once through `openocd` or `pyocd`.",
      });
    });
  }
}

function chunksOf({ address, bytes }: Segment): Segment[] {
  return Array.from({ length: Math.ceil(bytes.length / CHUNK_BYTES) }, (_, index) => ({
    address: address + index * CHUNK_BYTES,
    bytes: bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
  }));
}
