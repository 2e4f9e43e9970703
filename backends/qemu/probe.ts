import { NEVER } from "../../core/abort.ts";
import type { CoreState } from "../../core/arch/arch.ts";
import type { Device } from "../../core/bench/bench.ts";
import { isSemihost } from "../../core/bench/devices.ts";
import { wallClock } from "../../core/clock.ts";
import { withDeadline } from "../../core/deadline.ts";
import type { ByteStream, StreamListener } from "../../core/devices/byte_stream.ts";
import type { Host } from "../../core/devices/host.ts";
import type { ChipMemory } from "../../core/devices/memory.ts";
import type { CoreAccess, Detection, GdbServer, Probe } from "../../core/devices/probe.ts";
import type { Confirmation, Held, Restart, Sequence } from "../../core/devices/restart.ts";
import type { Witness } from "../../core/devices/witness.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import type { FlashChip } from "../../core/firmware/flashing.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { uncovered } from "../../core/firmware/ranges.ts";
import type { FlashRegion } from "../../core/firmware/sectors.ts";
import { requireProgram, runDebugger } from "../debugger/program.ts";
import { requireEqual } from "../debugger/flashing.ts";
import { Turns } from "../debugger/turns.ts";
import { Semihosting } from "../semihosting/mod.ts";
import { Board } from "./board.ts";
import { coreState, isRunning, readMemory, readRegisters } from "./inspect.ts";
import type { QemuDevice } from "./keys.ts";
import type { Qemu } from "./process.ts";
import { traceOf } from "./trace.ts";
import { witnessOf } from "./witness.ts";

export class QemuProbe implements Probe {
  readonly clock = wallClock;
  readonly #turns = new Turns();
  #made?: Board;
  readonly #semihosting = new Semihosting((task) =>
    this.#turns.take(() =>
      withDeadline(this.device.config.timeout_s * 1000, "Semihosting", undefined, (signal) => {
        return task(this.#board.calls?.callerOf(signal));
      })
    )
  );

  readonly core: CoreAccess = this.#semihosting.around({
    architecture: () =>
      this.#turns.take(() => Promise.resolve(this.#board.flash.machine.cpu.architecture)),
    state: (signal) => this.#inspect(signal, (qemu) => coreState(qemu, signal)),
    halt: (signal) => this.#inspect(signal, (qemu) => this.#halt(qemu, signal)),
    registers: (signal) =>
      this.#inspect(signal, (qemu) => readRegisters(qemu, this.#board.flash.machine.cpu, signal)),
    resume: (signal) => this.#inspect(signal, async (qemu) => void await this.#run(qemu, signal)),
    setBreakpoint: (address, signal) => this.#setBreakpoint(address, true, signal),
    clearBreakpoint: async (address, signal) =>
      void await this.#setBreakpoint(address, false, signal),
  });

  readonly witness: Witness = witnessOf(this.#turns, () => this.#board);
  readonly trace: Probe["trace"] = traceOf(this.#turns, () => this.#board);

  constructor(readonly device: QemuDevice, readonly host: Host) {}

  async version(signal: AbortSignal): Promise<string> {
    const options = { host: this.host, signal };
    const { lines } = await runDebugger("QEMU", this.device, ["--version"], options);
    return lines[0]?.match(/version (\S+)/)?.[1] ?? "unknown";
  }

  catchRestart(isOn: boolean, signal: AbortSignal): Promise<void> {
    return this.#turns.take(async () => {
      const { qemu } = this.#board;
      if (!qemu) return;
      await this.#board.jumps?.catch(isOn, signal);
      const act = (action: object): Promise<unknown> => qemu.ask("set-action", action, signal);
      if (isOn) return void await act({ reboot: "shutdown", shutdown: "pause" });
      // Both at once would end QEMU at a restart that it has yet to act on.
      await act({ reboot: "reset" });
      const now = await qemu.ask<{ status: string }>("query-status", {}, signal);
      await act({ shutdown: "poweroff" });
      if (now?.status !== "shutdown") return;
      await qemu.ask("system_reset", {}, signal);
      await this.#run(qemu, signal);
    });
  }

  /** QEMU ends with hilt, and a kept one is tidied by its keeper. */
  catchRestartSafely(signal: AbortSignal): Promise<boolean> {
    return this.catchRestart(true, signal).then(() => true);
  }

  detect(signal: AbortSignal): Promise<Detection> {
    return this.#inspect(signal, async (qemu) => ({ core_state: await coreState(qemu, signal) }));
  }

  flashRegions(): Promise<FlashRegion[]> {
    return this.#turns.take(() => Promise.resolve(this.#board.flash.regions));
  }

  /** A machine has no init script, so `init` is `halt`. */
  restart(
    { programs, runs, marks = [], signal }: Restart,
    sequence: Sequence,
  ): Promise<Confirmation> {
    return this.#turns.take(() => {
      const board = this.#board;
      let written: Segment[] = [];
      return sequence({
        sectors: (image) => {
          requireProgram("QEMU", this.device);
          written = image;
          return Promise.resolve(flashChipOf(board));
        },
        hold: async (): Promise<Held> => {
          const qemu = await board.holdInReset(marks, signal);
          for (const segment of written) {
            const held = await readMemory(qemu, segment.address, segment.bytes.length, signal);
            requireEqual(segment, held ?? new Uint8Array());
          }
          if (!runs && !programs) await this.#halt(qemu, signal);
          return {
            state: "halted",
            takesMarks: true,
            withMemory: (task) => task(memoryOf(board, qemu, signal)),
            release: () => this.#run(qemu, signal),
          };
        },
      });
    });
  }

  beginBoot(): void {
    this.#semihosting.beginBoot();
  }

  openStream(
    port: Device<"uart">,
    listener: StreamListener,
    signal: AbortSignal,
  ): Promise<ByteStream> {
    return this.#turns.take(async () => {
      const board = this.#board;
      if (isSemihost(port)) {
        await board.poweredOn(signal);
        return this.#semihosting.open(port, listener, this.host);
      }
      const uart = board.uartOf(port);
      if (!board.qemu) uart.startBoot();
      uart.listen(listener);
      await board.poweredOn(signal).catch((error) => {
        uart.listeners.delete(listener);
        throw error;
      });
      return {
        clock: wallClock,
        facts: { uart: uart.number },
        startsAtBoot: true,
        get isBooted(): boolean {
          return uart.isWritten;
        },
        write: async (bytes, signal) => uart.write(await board.poweredOn(signal), bytes, signal),
        // One turn of the event loop reads what the socket holds.
        drain: () => wallClock.wait(0),
        confirm: async (signal = NEVER) => void await board.qemu?.ask("query-status", {}, signal),
        close: () => Promise.resolve(void uart.listeners.delete(listener)),
      };
    });
  }

  readMemory(address: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    return this.#inspect(signal, (qemu) => memoryOf(this.#board, qemu, signal).read(address, size));
  }

  serveGdb(signal: AbortSignal): Promise<GdbServer> {
    return this.#inspect(signal, async (qemu) => {
      await this.#halt(qemu, signal);
      this.#board.forgetStub();
      await qemu.monitor("gdbserver tcp:127.0.0.1:0", signal);
      const port = (await qemu.chardevs(signal)).get("gdb")?.match(/127\.0\.0\.1:(\d+)/)?.[1];
      if (qemu.lockedUp) throw lockedUp("target_exception", "it cannot be debugged");
      if (!port) throw qemu.failure("QEMU opened no GDB port.");
      this.#board.debugged = true;
      const stop = (signal: AbortSignal): Promise<void> =>
        this.#turns.take(async () => {
          this.#board.debugged = false;
          if (!qemu.alive) return;
          await this.#halt(qemu, signal);
          await qemu.monitor("gdbserver none", signal);
          await this.#board.setBreakpoints(qemu, signal);
        });
      return { port: Number(port), stop };
    });
  }

  close(): Promise<void> {
    return this.#turns.take(async () => await this.#made?.powerOff());
  }

  /** Made on first use, so that a wrong `machine` fails an action rather than the bench. */
  get #board(): Board {
    return this.#made ??= new Board(this.device, this.host, () => this.#takeJump());
  }

  #inspect<T>(signal: AbortSignal, task: (qemu: Qemu) => Promise<T>): Promise<T> {
    return this.#turns.take(async () =>
      task(await this.#board.poweredOn(signal, { settle: true }))
    );
  }

  #setBreakpoint(address: number, isOn: boolean, signal: AbortSignal): Promise<boolean> {
    return this.#inspect(signal, async (qemu) => {
      if (qemu.lockedUp) return false;
      await (await this.#board.stubOf(qemu, signal)).setBreakpoint(address, isOn, signal);
      return true;
    });
  }

  /** A failure has ended QEMU, which the next step or look finds. */
  #takeJump(): void {
    this.#turns.take(async () => await this.#board.jumps?.take(NEVER)).catch(() => {});
  }

  async #halt(qemu: Qemu, signal: AbortSignal): Promise<void> {
    if (this.#board.jumps) this.#board.jumps.isHeld = true;
    await qemu.ask("stop", {}, signal);
    if (await isRunning(qemu, signal)) {
      throw new HiltError("halt_not_confirmed", "The core did not halt.");
    }
  }

  /** Only a breakpoint can have halted the core again. */
  async #run(qemu: Qemu, signal: AbortSignal): Promise<CoreState> {
    if (this.#board.jumps) this.#board.jumps.isHeld = false;
    await qemu.ask("cont", {}, signal);
    const running = await isRunning(qemu, signal);
    return running === undefined ? "locked_up" : running ? "running" : "halted";
  }
}

function flashChipOf(board: Board): FlashChip {
  return {
    regions: board.flash.regions,
    read: (range) => Promise.resolve(board.flash.read(range)),
    stop: () => board.powerOff(),
    rewrite: (rewrites) =>
      Promise.try(() => board.flash.rewrite(rewrites)).catch((error) => {
        const next_step = "Make the state folder writable and free some space in it.";
        throw asHiltError(error, "flash_failed").with({ next_step });
      }),
  };
}

/** Only the GDB stub can write, and a debug session has taken that. */
function memoryOf(board: Board, qemu: Qemu, signal: AbortSignal): ChipMemory {
  return {
    async read(address, size): Promise<Uint8Array> {
      const bytes = await readMemory(qemu, address, size, signal);
      if (bytes) return bytes;
      const range = { start: address, end: address + size };
      if (uncovered(range, board.flash.regions).length === 0) return board.flash.read(range);
      throw lockedUp("memory_read_failed", "its RAM is lost");
    },
    async write(address, bytes): Promise<void> {
      if (board.debugged) throw new HiltError("session_already_active", "A debug session is open.");
      await (await board.stubOf(qemu, signal)).callerOf(signal).write(address, bytes);
    },
    ramStart: () => Promise.resolve(board.flash.machine.cpu.architecture.usualRam),
  };
}

function lockedUp(type: "memory_read_failed" | "target_exception", outcome: string): HiltError {
  return new HiltError(type, `The core locked up, which ends QEMU: ${outcome}.`, {
    next_step: "Flash working firmware, or reset the board.",
  });
}
