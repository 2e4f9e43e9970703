/**
 * QEMU logs each block of code as it translates it, just before its first run. With one
 * instruction to a block, the log holds nothing from behind a fault.
 */
import { join } from "node:path";
import { NEVER } from "../../core/abort.ts";
import type { Host } from "../../core/devices/host.ts";
import type { Trace } from "../../core/devices/probe.ts";
import { removeFile } from "../../core/files.ts";
import { statOf } from "../../core/paths.ts";
import type { Turns } from "../debugger/turns.ts";
import type { Qemu } from "./process.ts";

const CHUNK_BYTES = 2 ** 20;

interface Traced {
  readonly host: Host;
  readonly qemu: Qemu | undefined;
  traceLog?: TraceLog;
  powerOff(): Promise<void>;
}

export function traceOf(turns: Turns, boardOf: () => Traced): Trace {
  let log: TraceLog | undefined;
  return {
    begin: () =>
      turns.take(async () => {
        const board = boardOf();
        // A QEMU that is running would not translate again what it has run before.
        await board.powerOff();
        board.traceLog = log = new TraceLog(board.host);
      }),
    take: () => Promise.try(() => log?.take() ?? new Set<number>()),
    end: () =>
      turns.take(async () => {
        const [board, ended] = [boardOf(), log];
        board.traceLog = log = undefined;
        try {
          if (board.qemu) await ended?.stop(board.qemu, NEVER);
        } finally {
          ended?.remove();
        }
      }),
  };
}

export class TraceLog {
  /** A simulator outlives its lock, so another hilt may use the same folder. */
  readonly #name = `trace-${Deno.pid}.log`;
  #offset = 0;

  constructor(private readonly host: Host) {}

  /** For a QEMU that has run nothing yet. What the last one logged may be of another image. */
  async start(qemu: Qemu, signal: AbortSignal): Promise<void> {
    this.remove();
    await oneByOne(qemu, "on", signal);
    for (const command of [`logfile ${this.#name}`, "log in_asm"]) {
      const complaint = await qemu.monitor(command, signal);
      if (complaint) throw qemu.failure(`QEMU refused \`${command}\`: ${complaint.trim()}`);
    }
  }

  async stop(qemu: Qemu, signal: AbortSignal): Promise<void> {
    await qemu.monitor("log none", signal);
    await oneByOne(qemu, "off", signal);
  }

  /** The addresses that were logged since the last call. */
  take(): Set<number> {
    const addresses = new Set<number>();
    if (!statOf(this.#path)) return addresses;
    using file = Deno.openSync(this.#path);
    for (const chunk = new Uint8Array(CHUNK_BYTES);;) {
      file.seekSync(this.#offset, Deno.SeekMode.Start);
      const read = chunk.subarray(0, file.readSync(chunk) ?? 0);
      const whole = read.subarray(0, read.lastIndexOf(0x0a) + 1);
      if (whole.length === 0) return addresses;
      this.#offset += whole.length;
      for (const [, hex] of new TextDecoder().decode(whole).matchAll(/^0x([0-9a-f]+):/gm)) {
        addresses.add(parseInt(hex, 16));
      }
    }
  }

  remove(): void {
    removeFile(this.#path);
    this.#offset = 0;
  }

  get #path(): string {
    return join(this.host.folder(), this.#name);
  }
}

/** QEMU 8.1 renamed the command. */
async function oneByOne(qemu: Qemu, state: "on" | "off", signal: AbortSignal): Promise<void> {
  for (const command of ["one-insn-per-tb", "singlestep"]) {
    if (!await qemu.monitor(`${command} ${state}`, signal)) return;
  }
  throw qemu.failure("This QEMU cannot translate one instruction at a time.");
}
