import { stripVTControlCharacters } from "node:util";
import { waitFor } from "../../core/clock.ts";
import type { Host } from "../../core/devices/host.ts";
import { type ErrorType, HiltError } from "../../core/errors.ts";
import { onLinux } from "../../ffi/library.ts";
import { classify, keepLines } from "../debugger/output.ts";
import { startDebugger } from "../debugger/program.ts";
import type { Child } from "../process/child.ts";
import { readLines } from "../process/lines.ts";
import { optionsFor } from "./commands.ts";
import { RULES } from "./failures.ts";
import type { ProbeRsDevice } from "./keys.ts";
import { expandRuns, frame, INTERRUPT, Wire } from "./packets.ts";

export type Failure = readonly [ErrorType, string];

const hostname = "127.0.0.1";
/** The session's log is the only place that says whether the core was halted before. */
const LOG = "warn,probe_rs::session=info";
/** How long a line of the log may lag behind the reply that it explains. */
const LOG_LAG_MS = 100;
/**
 * probe-rs ignores the end of its input, so a hilt that is killed before it has tethered it would
 * leave it running. Here it first reads a list of further chips from its input, and ends without one.
 */
const GATE = onLinux ? { PROBE_RS_CHIP_DESCRIPTION_PATH: "/dev/stdin" } : undefined;
const NO_CHIPS = "name: hilt\nvariants: []\n";

/** One running `probe-rs gdb`, of which hilt is the only client. It has no rules about chips. */
export class Server {
  alive = true;
  readonly #child: Child;
  readonly #ended: Promise<void>;
  readonly #port = Promise.withResolvers<number>();
  readonly #wasHalted = Promise.withResolvers<boolean>();
  /** Replies come in the order of their requests. */
  readonly #waiting: ((reply?: string) => void)[] = [];
  #wire?: Wire;
  #heard?: Promise<void>;

  constructor(
    device: ProbeRsDevice,
    private readonly host: Host,
    args: string[],
    private readonly coreType: string,
    private readonly log: { lines: string[] },
  ) {
    const address = `--gdb-connection-string=${hostname}:${freePort()}`;
    const options = optionsFor(host, LOG);
    const child = this.#child = startDebugger(
      "probe-rs",
      device,
      ["gdb", ...args, address],
      { ...options, env: { ...options.env, ...GATE } },
    );
    child.write(NO_CHIPS);
    child.endInput();
    const streams = [child.stdout, child.stderr].map((stream) =>
      readLines(stream, (line) => this.#note(stripVTControlCharacters(line)))
    );
    // It exits with 0 when it has lost its probe, so its code is not asked.
    this.#ended = Promise.all([child.status, ...streams]).then(() => {
      this.alive = false;
      for (const resolve of this.#waiting.splice(0)) resolve();
    });
  }

  /** This halts the core. Resolves to whether it was halted before probe-rs came. */
  async connect(signal: AbortSignal): Promise<boolean> {
    const told = Promise.all([this.#port.promise, this.#wasHalted.promise]);
    const [port, wasHalted] = await this.#child.until(Promise.race([told, this.#ended]), signal) ??
      [];
    // It names its port before it listens.
    while (port && this.alive && !this.#wire) {
      signal.throwIfAborted();
      await Deno.connect({ hostname, port }).then(
        (socket) => this.#wire = new Wire(socket),
        () => waitFor(this.#ended, 5),
      );
    }
    if (this.#wire) this.#heard = this.#listen(this.#wire);
    await this.ask("QStartNoAckMode", signal, ["debugger_error", "probe-rs did not start."]);
    return wasHalted!;
  }

  /** Halts the core. It has no reply, but comes before any later request. */
  interrupt(): void {
    this.#wire?.send(INTERRUPT);
  }

  /** The reply, whatever it is. To `qRcmd` it is all that the command printed, in hex. */
  async exchange(request: string, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const replied = new Promise<string | undefined>((resolve) =>
      this.alive ? this.#waiting.push(resolve) : resolve(undefined)
    );
    this.#wire?.send(frame(request));
    const reply = await this.#child.until(replied, signal);
    if (reply !== undefined) return reply;
    const fallback = new HiltError("debugger_error", "probe-rs ended unexpectedly.");
    throw classify(this.log.lines, RULES, fallback);
  }

  /** Throws for a refusal, as `failure` unless the log explains it. */
  async ask(request: string, signal: AbortSignal, failure: Failure): Promise<string> {
    const reply = await this.exchange(request, signal);
    if (reply && !reply.startsWith("E")) return reply;
    if (request.startsWith("vFlash")) await waitFor(this.#ended, LOG_LAG_MS);
    throw classify(this.log.lines, RULES, new HiltError(...failure));
  }

  kill(): void {
    this.#child.kill();
  }

  /** An orderly end would let a halted core go. */
  async close(): Promise<void> {
    this.kill();
    this.#wire?.close();
    await Promise.all([this.#ended, this.#heard]);
  }

  async #listen(wire: Wire): Promise<void> {
    let printed = "";
    for await (const packet of wire.packets()) {
      const reply = expandRuns(packet);
      const isOutput = /^O[^K]/.test(reply);
      if (!isOutput) this.#waiting.shift()?.(printed || reply);
      printed = isOutput ? printed + reply.slice(1) : "";
    }
    // It may still have to say why.
    await waitFor(this.#ended, 10 * LOG_LAG_MS);
    this.kill();
  }

  #note(line: string): void {
    if (line) this.host.log(`${line}\n`);
    // Each kind of core has a port of its own.
    const [, type, port] = line.match(/^Firing up GDB stub for (\w+) cores at \[.*:(\d+)\]/) ?? [];
    if (type === this.coreType) this.#port.resolve(Number(port));
    if (line.endsWith("Core 0 already halted")) this.#wasHalted.resolve(true);
    if (line.endsWith("Halting core 0...")) this.#wasHalted.resolve(false);
    if (!port && !/^\s*INFO /.test(line)) keepLines(this.log.lines, line);
  }
}

/** probe-rs does not tell which port it got for 0. */
function freePort(): number {
  using listener = Deno.listen({ hostname, port: 0 });
  return listener.addr.port;
}
