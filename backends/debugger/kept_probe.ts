import type { Architecture, CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { onAbort } from "../../core/abort.ts";
import type { Device } from "../../core/bench/bench.ts";
import { wallClock } from "../../core/clock.ts";
import { withDeadline } from "../../core/deadline.ts";
import type { ByteStream, StreamListener } from "../../core/devices/byte_stream.ts";
import { catchNoteOf } from "../../core/devices/catch_note.ts";
import type { Host } from "../../core/devices/host.ts";
import type { ChipMemory, LiveMemory } from "../../core/devices/memory.ts";
import type { CoreAccess, GdbServer, NamedCore } from "../../core/devices/probe.ts";
import type { Held } from "../../core/devices/restart.ts";
import type { Witness } from "../../core/devices/witness.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import { removeFile } from "../../core/files.ts";
import type { Caller } from "../semihosting/caller.ts";
import { Semihosting } from "../semihosting/mod.ts";
import { turnOnDebugClock } from "./debug_clock.ts";
import { NOT_STARTED, warningsOf, withTranscript } from "./output.ts";
import { type Sleeper, SleepGuard } from "./sleep_guard.ts";
import { Turns } from "./turns.ts";
import { type Watcher, witnessOf } from "./witness.ts";

/** A debugger that stays connected to its probe between operations. */
export interface Link extends Watcher {
  readonly alive: boolean;
  /** What it has printed since the holder last emptied this. */
  lines: string[];
  /** Waits until it has started, and throws if it could not reach the probe. */
  ready(signal: AbortSignal): Promise<void>;
  /** Whether it still reaches the chip. */
  answers(signal: AbortSignal): Promise<boolean>;
  /** While it is spared, hilt's death only ends its input. False where that cannot be had. */
  spare?(isSpared: boolean): boolean;
  kill(): void;
  close(): Promise<void>;
}

/** A catch of restarts that the debugger clears by itself when its input ends. */
interface SafeCatch<L> {
  set(link: L, signal: AbortSignal): Promise<boolean>;
  clear(link: L, signal: AbortSignal): Promise<void>;
}

export interface UseOptions<L> {
  /** Starts the debugger, should none be running. */
  start?: () => L;
  /** Replaces the running debugger with one started by this. */
  restart?: () => L;
  /** First replaces a debugger that has lost its chip, as after a replug or a power cycle. */
  recheck?: boolean;
}

/** A chip through a running debugger. */
export interface Target extends ChipMemory {
  architecture(): Promise<Architecture | undefined>;
  state(): Promise<CoreState>;
  halt(): Promise<void>;
  registers(): Promise<CoreRegisters>;
  resume(): Promise<void>;
  setBreakpoint(address: number): Promise<boolean>;
  clearBreakpoint(address: number): Promise<void>;
  /** Resets the chip, and leaves its core halted. */
  hold(mode?: "halt" | "init"): Promise<void>;
  /** Boots a chip that is held so, with all of its cores. */
  release(): Promise<CoreState>;
  /** Unset where the debugger reaches only one core. */
  cores?: Cores;
}

export interface Cores {
  /** The main core comes first. */
  names(): Promise<string[]>;
  on<T>(name: string, task: (core: Target) => Promise<T>): Promise<T>;
}

type OnTarget = <T>(signal: AbortSignal, task: (target: Target) => Promise<T>) => Promise<T>;

/** Keeps one debugger process for a probe, starts it when needed, and lends it out in turns. */
export abstract class KeptProbe<L extends Link> {
  readonly clock = wallClock;
  readonly #turns = new Turns();
  #link?: L;
  #failedLast = false;
  /** Whether the last debugger ended or froze, and none has taken over yet. */
  #isOut = false;
  #servesGdb = false;
  #catchesSafely = false;
  #guard = new SleepGuard();
  readonly #semihosting = new Semihosting((task) =>
    this.#poll(this.device.config.timeout_s * 1000, (link, signal) => {
      return task(this.callerOf?.(link, signal));
    })
  );

  readonly core: CoreAccess = this.#semihosting.around(
    accessBy((signal, task) => this.#onTarget(signal, task)),
  );

  readonly liveMemory: LiveMemory = {
    outages: 0,
    use: (signal, task) =>
      this.operate(signal, (link) => task(this.liveTarget(link, signal, true)).then(() => ({}))),
    poll: (ms, task) => this.#poll(ms, (link, signal) => task(this.liveTarget(link, signal, true))),
  };

  /** A look that fails, as at a chip in deep sleep, is no reason to start the debugger again. */
  readonly witness: Witness = witnessOf((attaches, signal, task) =>
    this.#turns.take(async () => {
      const look = (link: L) => task(link, this.targetOf(link, signal));
      if (this.#link?.alive) return await look(this.#link);
      return attaches ? await this.#lend(signal, look, {}) : undefined;
    })
  );

  abstract readonly device: Device<"debugger">;
  abstract readonly host: Host;
  protected abstract start(): L;
  protected abstract targetOf(link: L, signal: AbortSignal): Target;
  /** For the capability `semihosting`. */
  protected callerOf?(link: L, signal: AbortSignal): Caller;
  protected readonly safeCatch?: SafeCatch<L>;

  async catchRestartSafely(signal: AbortSignal): Promise<boolean> {
    const { safeCatch } = this;
    if (!safeCatch) return false;
    return this.#catchesSafely ||= await this.use(signal, async (link) => {
      this.#noteCatch(true);
      const isSet = !!link.spare?.(true) && await safeCatch.set(link, signal);
      this.#noteCatch(isSet);
      link.spare?.(isSet);
      return isSet;
    });
  }

  catchRestart?(isOn: boolean, signal: AbortSignal): Promise<void> {
    if (this.#catchesSafely && !isOn) {
      return this.use(signal, async (link) => {
        await this.safeCatch!.clear(link, signal);
        this.#noteCatch(this.#catchesSafely = false);
        link.spare?.(false);
      });
    }
    return this.#onTarget(signal, async (target) => {
      if (isOn) this.#noteCatch(true);
      await (await target.architecture())?.catchRestart?.(target, isOn);
      if (!isOn && await target.state() === "halted") await target.resume();
      this.#noteCatch(isOn);
    });
  }

  beginBoot(): void {
    // A debugger's reset and a loss of power both end a catch.
    this.#noteCatch(false);
    this.#guard = new SleepGuard();
    this.#semihosting.beginBoot();
  }

  async openStream(
    port: Device<"uart">,
    listener: StreamListener,
    signal: AbortSignal,
  ): Promise<ByteStream> {
    // A debugger that cannot start fails the opening, and not a later claim.
    await withDeadline(this.device.config.timeout_s * 1000, "The debugger", signal, (signal) => {
      return this.operate(signal, () => Promise.resolve({}));
    });
    return this.#semihosting.open(port, listener, this.host);
  }

  readMemory(address: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    return this.#onTarget(signal, (target) => target.read(address, size));
  }

  async cores(signal: AbortSignal): Promise<NamedCore[]> {
    const names = await this.#onTarget(signal, async ({ cores }) => await cores?.names() ?? []);
    return names.map((name) => {
      const on: OnTarget = (signal, task) =>
        this.#onTarget(signal, ({ cores }) => cores!.on(name, task));
      return {
        ...accessBy(on),
        name,
        read: (address, size, signal) => on(signal, (core) => core.read(address, size)),
      };
    });
  }

  /** Stopping only the server would resume the core, so by default the whole debugger is ended. */
  protected gdbServerAt(
    port: number,
    stop: GdbServer["stop"] = (signal) => this.core.halt(signal).finally(() => this.close()),
  ): GdbServer {
    this.#servesGdb = true;
    return { port, stop: (signal) => stop(signal).finally(() => this.#servesGdb = false) };
  }

  protected use<T>(
    signal: AbortSignal,
    task: (link: L) => Promise<T>,
    options: UseOptions<L> = {},
  ): Promise<T> {
    // The turn ahead may be a poll that hangs, and only ending its process frees the way.
    const giveUp = (): void => this.#link?.kill();
    return onAbort(signal, giveUp, this.#turns.take(() => this.#lend(signal, task, options)));
  }

  /** Adds warnings to a confirmation. A failure that does not say otherwise has changed nothing. */
  protected operate<T extends object>(
    signal: AbortSignal,
    task: (link: L) => Promise<T>,
    options?: UseOptions<L>,
  ): Promise<T> {
    const warned = async (link: L): Promise<T> => ({
      ...await task(link),
      ...warningsOf(link.lines),
    });
    return this.use(signal, warned, { recheck: true, ...options }).catch((error) => {
      throw asHiltError(error, "debugger_error").with(NOT_STARTED);
    });
  }

  close(): Promise<void> {
    return this.#turns.take(() => (this.#servesGdb = false, this.#stop()));
  }

  #noteCatch(isSet: boolean): void {
    if (isSet) Deno.writeTextFileSync(catchNoteOf(this.host), "");
    else removeFile(catchNoteOf(this.host));
  }

  #poll<T>(ms: number, task: (link: L, signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#turns.take(() =>
      withDeadline(ms, "A poll of the debugger", undefined, (signal) => {
        return this.#lend(signal, (link) => task(link, signal), {});
      })
    );
  }

  #onTarget<T>(signal: AbortSignal, task: (target: Target) => Promise<T>): Promise<T> {
    return this.use(signal, (link) => task(this.liveTarget(link, signal)));
  }

  /** A target whose firmware may be running, and so sleeping. */
  protected liveTarget(link: L, signal: AbortSignal, isPoll = false): Target {
    const target = this.targetOf(link, signal);
    const read: Target["read"] = async (address, size) =>
      await target.architecture() === cortexM
        ? await this.#guard.read(sleeperOf(link, target, signal), address, size, isPoll)
        : await target.read(address, size);
    return { ...target, read };
  }

  async #lend<T>(
    signal: AbortSignal,
    task: (link: L) => Promise<T>,
    { start, restart, recheck }: UseOptions<L>,
  ): Promise<T> {
    let usable = false;
    try {
      signal.throwIfAborted();
      const old = this.#link;
      recheck ||= this.#failedLast;
      this.#failedLast = false;
      this.#isOut ||= old?.alive === false;
      if (restart || !old?.alive || recheck && !await old.answers(signal)) await this.#stop();
      if (this.#link) this.#link.lines = [];
      else await (this.#link = (restart ?? start)?.() ?? this.start()).ready(signal);
      usable = true;
      if (this.#isOut) this.liveMemory.outages++;
      this.#isOut = false;
      return await task(this.#link);
    } catch (error) {
      this.#failedLast = true;
      const lines = this.#link?.lines ?? [];
      this.#isOut ||= usable && signal.aborted;
      if (!usable || signal.aborted) await this.#stop();
      // A look in the background may have met the loss, and the new start finds only that it is gone.
      const isLost = this.#servesGdb && asHiltError(error).type === "adapter_not_found";
      const summary = "The probe was lost during the debug session.";
      throw withTranscript(isLost ? new HiltError("adapter_usb_error", summary) : error, lines);
    }
  }

  async #stop(): Promise<void> {
    await this.#link?.close();
    this.#link = undefined;
    this.#guard = new SleepGuard();
  }
}

function sleeperOf(link: Link, { read, write, writeHalted }: Target, signal: AbortSignal): Sleeper {
  /** A chip that has nothing at an address is no warning. */
  function quietly<T>(look: () => Promise<T>): Promise<T | undefined> {
    const before = [...link.lines];
    return look().catch((error) => {
      if (signal.aborted || !link.alive) throw error;
      link.lines = before;
      return undefined;
    });
  }
  const peek: Sleeper["peek"] = (address, size) => quietly(() => read(address, size));
  const sawRestart = (): void => void (link.hasRestarted = true);
  return {
    read,
    peek,
    state: () => quietly(() => cortexM.stateOf({ read, sawRestart })),
    // A debugger that writes byte by byte cannot set a register.
    mend: writeHalted ? undefined : () => turnOnDebugClock(peek, write),
  };
}

function accessBy(on: OnTarget): CoreAccess {
  return {
    architecture: (signal) => on(signal, (target) => target.architecture()),
    state: (signal) => on(signal, (target) => target.state()),
    halt: (signal) => on(signal, (target) => target.halt()),
    registers: (signal) => on(signal, (target) => target.registers()),
    resume: (signal) => on(signal, (target) => target.resume()),
    setBreakpoint: (address, signal) => on(signal, (target) => target.setBreakpoint(address)),
    clearBreakpoint: (address, signal) => on(signal, (target) => target.clearBreakpoint(address)),
  };
}

export function heldBy(link: Link, target: Target): Held {
  return {
    state: "halted",
    release: target.release,
    async withMemory(task) {
      const before = [...link.lines];
      await task(target);
      // A search runs into the end of RAM, which is no warning.
      link.lines = before;
    },
  };
}
