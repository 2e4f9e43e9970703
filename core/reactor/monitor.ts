/** Shows a port, and shares it: whoever wants it gets it, and their traffic is shown meanwhile. */
import { comMonitor, type MonitorInput } from "../actions/uart/monitor.ts";
import { uartOpen } from "../actions/uart/open.ts";
import { comSend } from "../actions/uart/send.ts";
import type { Device } from "../bench/bench.ts";
import { findDevice } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import { keeperOf } from "../devices/kept.ts";
import { HiltError } from "../errors.ts";
import type { Act, Caller } from "../gate/caller.ts";
import type { Turn } from "../gate/gate.ts";
import { adviceAfterWaiting, describeHolder, isWanted } from "../gate/locks.ts";
import { type Viewer, Watch } from "../port/watch.ts";
import { failure, type Result, success } from "../result.ts";
import { Lookout } from "./lookout.ts";
import { type PortOptions, withPort } from "./on_port.ts";
import { Others } from "./others.ts";

const POLL_MS = 20;
/** Lines that may wait for the port. Beyond them, the input is left unread. */
const MAX_TYPED = 1000;

/** A viewer who can type. */
export interface Console extends Viewer {
  typed(end: AbortSignal): AsyncIterable<string>;
  /** Something that ends nothing: a line was not sent, or the core has stopped. */
  warn(result: Result): void;
}

/** With `follow` it never takes the port. */
export async function monitorPort(
  caller: Caller,
  { device, follow = false, ...input }: MonitorInput & { device?: string; follow?: boolean },
  viewer: Console,
  options: PortOptions,
): Promise<Result> {
  const port = findDevice(caller.gate.bench, "uart", device);
  using watch = new Watch(port, input, viewer, options.signal);
  const monitor = new Monitor(caller, port, watch, viewer, options);
  return await monitor.run(input, follow);
}

class Monitor {
  readonly #typed: string[] = [];
  readonly #others: Others;
  readonly #lookout: Lookout;
  /** Whether it has had the port, or has followed one who had. */
  #hasBegun = false;
  /** Tells one life of a simulator from the next. */
  #simulator: string | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly port: Device<"uart">,
    private readonly watch: Watch,
    private readonly viewer: Console,
    private readonly options: PortOptions,
  ) {
    this.#lookout = new Lookout(port, watch, viewer);
    this.#others = new Others(caller, port, watch, viewer, this.#lookout);
  }

  async run(input: MonitorInput, follow: boolean): Promise<Result> {
    const { caller, port, watch } = this;
    const { tool } = caller.request(comMonitor(watch), port.name, input).action;
    if (!follow) this.#readTyped().catch(() => {});
    const start = wallClock.now();
    do {
      await using hold = follow ? undefined : await this.#take(wallClock.now() - start);
      this.#others.show();
      if (hold && !watch.matched) {
        const isResuming = this.#hasBegun;
        const { result, hasYielded } = await this.#listen(input)
          .catch((error) => ({ result: failure(tool, error), hasYielded: false }));
        // Ctrl-C is how a monitor ends, also while it takes the port back.
        if (isResuming && result.error_type === "interrupted") break;
        if (!result.ok || !hasYielded) return result;
      } else await wallClock.wait(POLL_MS, watch.end);
    } while (!watch.end.aborted);
    return { ...success(tool, watch.verdict()), ...watch.matched && { claimed: true } };
  }

  /** Undefined while another has the port, or waits for it. */
  async #take(waitedMs: number): Promise<AsyncDisposable | undefined> {
    const { caller: { gate, name: label }, options: { signal, waitS } } = this;
    const { devices } = this.caller.request(uartOpen, this.port.name);
    // Or each of the others would boot a simulator of its own.
    for (const device of devices) gate.station(device).shares = true;
    try {
      return await gate.hold(devices, { label, signal, yields: true });
    } catch (error) {
      if (signal.aborted) return undefined;
      const holder = error instanceof HiltError && error.facts.holder;
      if (!holder) throw error;
      if (this.#hasBegun) return undefined;
      if (holder.run_dir) {
        this.viewer.note(`Following the log of ${describeHolder(holder)}.`);
        this.#hasBegun = true;
      } else if (waitedMs >= (waitS ?? 1) * 1000) throw error.with(adviceAfterWaiting(waitS));
    }
  }

  /** Has the port until the watch ends, or another wants it. */
  async #listen(input: MonitorInput): Promise<{ result: Result; hasYielded: boolean }> {
    const { caller, port, watch } = this;
    const wanted = new AbortController();
    let attend: (end: AbortSignal) => Promise<void>;
    const action = comMonitor(watch, {
      resumes: this.#hasBegun,
      wanted: wanted.signal,
      beforeShowing: () => this.#others.show(),
      meanwhile: (end) => attend(end),
    });
    this.#hasBegun = true;
    const request = caller.request(action, port.name, input);
    const options = { ...this.options, yields: true };
    const result = await withPort(
      caller,
      port.name,
      [request],
      options,
      async (act, opened, { turn }) => {
        if (!opened.ok) return opened;
        this.#markNewSimulator(turn);
        attend = async (end) => {
          await Promise.all([
            this.#sendTyped(act, end),
            this.#lookout.keep(turn, end),
            (async () => {
              for (; !end.aborted; await wallClock.wait(POLL_MS, end)) {
                this.#others.show();
                if (!watch.matched && isWanted(caller.gate.bench, turn.devices)) wanted.abort();
              }
            })(),
          ]);
        };
        return await this.#lookout.explain(turn, await act(request), options.allow);
      },
    );
    return { result, hasYielded: !watch.end.aborted && !result.claimed };
  }

  #markNewSimulator({ gate, devices }: Turn): void {
    const since = devices.map((device) => keeperOf(gate.bench, device)?.since).find(Boolean);
    if (this.#simulator && since !== this.#simulator) {
      this.viewer.restart?.("Restart: the simulator was started anew.");
    }
    this.#simulator = since;
  }

  async #readTyped(): Promise<void> {
    const { end } = this.watch;
    for await (const text of this.viewer.typed(end)) {
      this.#typed.push(text);
      while (this.#typed.length >= MAX_TYPED && !end.aborted) await wallClock.wait(POLL_MS, end);
    }
  }

  async #sendTyped(act: Act, end: AbortSignal): Promise<void> {
    const { caller, port } = this;
    while (!end.aborted) {
      const text = this.#typed.shift();
      if (text === undefined) {
        await wallClock.wait(POLL_MS, end);
        continue;
      }
      const result = await Promise.try(() => act(caller.request(comSend, port.name, { text })))
        .catch((error) => failure(comSend.tool, error));
      if (result.ok) this.#lookout.expect();
      else this.viewer.warn(result);
    }
  }
}
