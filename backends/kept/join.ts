/** A kept simulator, as the probe of a process that has its lock. */
import { NEVER } from "../../core/abort.ts";
import type { Device } from "../../core/bench/bench.ts";
import { type Clock, wallClock } from "../../core/clock.ts";
import type { ByteStream, StreamListener } from "../../core/devices/byte_stream.ts";
import type { BusListener } from "../../core/devices/can_bus.ts";
import type { Host } from "../../core/devices/host.ts";
import type { KeeperNote, KeptProbe } from "../../core/devices/kept.ts";
import type { Probe } from "../../core/devices/probe.ts";
import { HiltError } from "../../core/errors.ts";
import type { Greet } from "./keeper.ts";
import type { Lent, VirtualTime } from "./lender.ts";
import { setupOf } from "./setup.ts";
import { Wire, type WireOptions } from "./wire.ts";

export async function join(
  note: KeeperNote,
  own: Probe,
  device: Device<"debugger">,
  host: Host,
): Promise<KeptProbe> {
  if (note.setup !== setupOf(host.bench, device)) {
    const summary = `The simulator "${device.name}" was started with other settings.`;
    throw new HiltError("config_invalid", summary, {
      next_step: "Start it anew, with `hilt sim stop` and `hilt sim start`.",
    });
  }
  let time: VirtualTime;
  const wire = await connect(note, device, (state) => time = state as VirtualTime);
  const greeting = (wire.root as Greet)(note.token, {
    log: (data) => host.log(data),
    emit: (event) => host.emit(event),
  });
  const lent = (await wire.answerInTime(greeting))!;
  const clock = own.clock === wallClock ? wallClock : virtualClock(lent, () => time);
  const listeners = new Set<Pick<StreamListener, "failed">>();
  wire.ended.then(() => listeners.forEach((listener) => listener.failed(wire.lost)));

  /** Tells the listener if the keeper ends while it is open. */
  function watched<T extends Pick<ByteStream, "close" | "drain">>(
    opened: T,
    listener: Pick<StreamListener, "failed">,
  ): T & { clock: Clock } {
    listeners.add(listener);
    const drain = (): Promise<void> => wire.answerInTime(opened.drain()).catch(() => {});
    const close = (): Promise<void> => {
      listeners.delete(listener);
      return wire.answerInTime(opened.close()).catch(() => {});
    };
    return { ...opened, clock, drain, close };
  }

  return {
    ...lent,
    clock,
    core: own.core &&
      { ...lent.core!, architecture: (signal) => own.core!.architecture(signal) },
    trace: lent.trace && { ...lent.trace, take: async () => new Set(await lent.trace!.take()) },
    async openStream(port, listener, signal) {
      const ear: StreamListener = {
        data: (bytes) => listener.data(bytes),
        gap: (reason) => listener.gap(reason),
        failed: (error) => listener.failed(error),
        exited: (exit) => listener.exited?.(exit),
      };
      const stream = await wire.answerInTime(lent.openStream(port, ear, signal));
      // Calls travel in order, so nothing need wait for these two.
      const restarting = (): Disposable => {
        stream.setRestarting(true);
        return { [Symbol.dispose]: () => stream.setRestarting(false) };
      };
      const confirm = stream.confirm &&
        ((signal?: AbortSignal) => wire.answerInTime(stream.confirm!(signal)));
      return watched({ ...stream, restarting, confirm }, listener);
    },
    async openCan(bus, listener, signal) {
      const ear: BusListener = {
        frame: (frame) => listener.frame(frame),
        gap: (reason) => listener.gap(reason),
        trouble: (what) => listener.trouble(what),
        failed: (error) => listener.failed(error),
      };
      return watched(await lent.openCan(bus, ear, signal), listener);
    },
    sensor: (sensor) => ({
      async feed(samples, options) {
        const { receipts, memories } = await lent.feed(sensor, samples, options);
        return receipts.map(({ output, ...receipt }) => ({
          ...receipt,
          output: output === undefined ? undefined : options.gauge!.decode(memories[output]),
        }));
      },
    }),
    // Where a pin shows in memory is a fact of the chip, whichever board is asked.
    pin: own.pin && ((name, signal) => own.pin!(name, signal).finally(() => own.close())),
    leave(): Promise<void> {
      listeners.clear();
      wire.close();
      return wire.ended;
    },
  };
}

/** Resolves once the simulator has ended. */
export async function stop(note: KeeperNote, device: Device<"debugger">): Promise<void> {
  const wire = await connect(note, device);
  await wire.answerInTime((wire.root as Greet)(note.token).catch(() => {}).then(() => wire.ended));
}

async function connect(
  { port, pid }: KeeperNote,
  { name, config }: Device<"debugger">,
  hearState?: WireOptions["hearState"],
): Promise<Wire> {
  const summary = `The simulator "${name}" (process ${pid}) has ended, or does not answer.`;
  const lost = new HiltError("debugger_error", summary, {
    next_step: "See `hilt sim status`. End that process if it is there, and start it again.",
  });
  const socket = await Deno.connect({ hostname: "127.0.0.1", port })
    .catch(() => Promise.reject(lost));
  const patienceMs = config.timeout_s * 1000;
  return new Wire(socket, { root: () => {}, lost, patienceMs, hearState });
}

function virtualClock(lent: Lent, time: () => VirtualTime): Clock {
  return {
    now: () => time().now,
    cycles: time().cycles === undefined ? undefined : () => time().cycles!,
    async wait(ms, wake = NEVER): Promise<void> {
      // Less than a cycle may be left over by rounding.
      for (const end = time().now + ms; !wake.aborted && end - time().now > 1e-9;) {
        await lent.advance(end - time().now, wake);
      }
    },
  };
}
