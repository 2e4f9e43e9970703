/**
 * QEMU's own semihosting opens any file and runs any command, so it stays off. A breakpoint at each
 * call in flash halts the core instead, as a debugger would on a chip.
 */
import { untilAborted } from "../../core/abort.ts";
import type { Architecture, CoreRegisters } from "../../core/arch/arch.ts";
import { trapsIn } from "../../core/arch/semihosting.ts";
import { fromHex, toHex, wordAt } from "../../core/bytes.ts";
import { HiltError } from "../../core/errors.ts";
import type { Caller } from "../semihosting/caller.ts";
import type { FlashFile } from "./flash_file.ts";
import { isRunning, readMemory } from "./inspect.ts";
import { acceptFrom } from "./launch.ts";
import type { Qemu } from "./process.ts";

/** Of QEMU's 4096 characters in a packet. */
const MAX_WRITE_BYTES = 1024;

/** The addresses at which the core would halt for a call. */
export function callsIn(flash: FlashFile): number[] {
  const trap = flash.machine.cpu.architecture.semihosting;
  const offsets = trap ? trapsIn(trap, flash.read()) : [];
  return offsets.flatMap((offset) => flash.bases.map((base) => base + offset));
}

/** QEMU's GDB stub. Any byte would stop a running core, so nothing is acknowledged. */
export class CallStub {
  #received = "";

  private constructor(
    private readonly qemu: Qemu,
    private readonly socket: Deno.TcpConn,
    private readonly arch: Architecture,
  ) {}

  /** The core must be stopped. A debug session takes the stub away. */
  static async attach(
    qemu: Qemu,
    architecture: Architecture,
    signal: AbortSignal,
  ): Promise<CallStub> {
    using server = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const id = `calls${server.addr.port}`;
    const addr = { type: "inet", data: { host: "127.0.0.1", port: String(server.addr.port) } };
    const backend = { type: "socket", data: { addr, server: false, nodelay: true } };
    await qemu.ask("chardev-add", { id, backend }, signal);
    const port = (await qemu.chardevs(signal)).get(id)?.match(/^tcp:[\d.]+:(\d+)/)?.[1];
    if (!port) throw qemu.failure("QEMU did not connect its GDB stub.");
    const socket = await acceptFrom(server, Number(port));
    socket.setNoDelay(true);
    qemu.ended.then(() => socket.close());
    await qemu.monitor(`gdbserver chardev:${id}`, signal);

    const stub = new CallStub(qemu, socket, architecture);
    // QEMU gives single registers only to a client that has asked for their description.
    await stub.#ask("qXfer:features:read:target.xml:0,100", signal);
    return stub;
  }

  async setBreakpoint(address: number, isOn: boolean, signal: AbortSignal): Promise<void> {
    await this.#ask(`${isOn ? "Z" : "z"}1,${address.toString(16)},2`, signal);
  }

  callerOf(signal: AbortSignal): Caller {
    const { qemu, arch } = this;
    return {
      architecture: () => Promise.resolve(arch),
      read: async (address, size) => {
        const bytes = size > MAX_WRITE_BYTES
          ? await readMemory(qemu, address, size, signal)
          : await this.#read(address, size, signal);
        if (bytes?.length === size) return bytes;
        throw new HiltError("memory_read_failed", "The firmware's memory cannot be read.");
      },
      write: async (address, bytes) => {
        for (let at = 0; at < bytes.length; at += MAX_WRITE_BYTES) {
          const part = bytes.subarray(at, at + MAX_WRITE_BYTES);
          const range = `${(address + at).toString(16)},${part.length.toString(16)}`;
          await this.#ask(`M${range}:${toHex(part)}`, signal);
        }
      },
      haltedRegisters: async (names) => {
        if (await isRunning(qemu, signal) !== false) return undefined;
        const registers: Record<string, number> = {};
        for (const name of names) {
          registers[name] = wordAt(fromHex(await this.#ask(`p${this.#numberOf(name)}`, signal)));
        }
        return registers;
      },
      resumeWith: async (registers) => {
        await this.setRegisters(registers, signal);
        await qemu.ask("cont", {}, signal);
      },
    };
  }

  async setRegisters(registers: CoreRegisters, signal: AbortSignal): Promise<void> {
    for (const [name, value] of Object.entries(registers)) {
      const bytes = new Uint8Array(Uint32Array.of(value).buffer);
      await this.#ask(`P${this.#numberOf(name)}=${toHex(bytes)}`, signal);
    }
  }

  #numberOf(name: string): string {
    return this.arch.semihosting!.numbers[name].toString(16);
  }

  async #read(address: number, size: number, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const reply = await this.#exchange(`m${address.toString(16)},${size.toString(16)}`, signal);
    return reply.startsWith("E") ? undefined : fromHex(reply);
  }

  async #ask(packet: string, signal: AbortSignal): Promise<string> {
    const reply = await this.#exchange(packet, signal);
    if (reply !== "" && !reply.startsWith("E")) return reply;
    throw this.qemu.failure(`QEMU's GDB stub refused \`${packet.slice(0, 40)}\`.`);
  }

  #exchange(packet: string, signal: AbortSignal): Promise<string> {
    return this.qemu.inTime("GDB stub", signal, (signal) => this.#replyTo(packet, signal))
      .catch((error) => {
        // A late reply would be taken for that of the next packet.
        this.qemu.kill();
        signal.throwIfAborted();
        throw error instanceof HiltError ? error : this.qemu.failure("QEMU ended unexpectedly.");
      });
  }

  /** Passes over the notices that QEMU sends, unasked, whenever the core stops. */
  async #replyTo(packet: string, signal: AbortSignal): Promise<string> {
    const sum = [...packet].reduce((sum, char) => sum + char.charCodeAt(0), 0) % 256;
    let rest = new TextEncoder().encode(`$${packet}#${sum.toString(16).padStart(2, "0")}`);
    while (rest.length > 0) rest = rest.subarray(await this.socket.write(rest));
    for (const buffer = new Uint8Array(8192);;) {
      const found = /\$([^#]*)#../.exec(this.#received);
      if (found) {
        this.#received = this.#received.slice(found.index + found[0].length);
        if (!/^[ST]/.test(found[1])) return found[1];
        continue;
      }
      const count = await untilAborted(this.socket.read(buffer), signal);
      if (count === null) throw this.qemu.failure("QEMU ended unexpectedly.");
      this.#received += new TextDecoder().decode(buffer.subarray(0, count));
    }
  }
}
