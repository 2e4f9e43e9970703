/** Memory and core state of a running QEMU. Each gives undefined once the core has locked up. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import { formatAddress } from "../../core/bytes.ts";
import { asHiltError, HiltError } from "../../core/errors.ts";
import type { QemuDevice } from "./keys.ts";
import { type Cpu, machineNamed } from "./machines.ts";
import type { Qemu } from "./process.ts";

/** Has QEMU write a file, which is how it hands over bytes. */
async function saved(
  qemu: Qemu,
  command: string,
  args: object,
  signal: AbortSignal,
): Promise<Uint8Array | undefined> {
  const filename = join(qemu.host.folder(), `${crypto.randomUUID()}.tmp`);
  try {
    // QEMU does not tell a full or read-only disk from memory that cannot be read.
    Deno.writeFileSync(filename, new Uint8Array(1));
    return await qemu.ask(command, { ...args, filename }, signal)
      ? Deno.readFileSync(filename)
      : undefined;
  } finally {
    await Deno.remove(filename).catch(() => {});
  }
}

/** Reads as a probe does: system registers included, and whatever the MPU forbids the core. */
export async function readMemory(
  qemu: Qemu,
  address: number,
  size: number,
  signal: AbortSignal,
): Promise<Uint8Array | undefined> {
  const unreadable = `Memory at ${formatAddress(address)} cannot be read.`;
  const range = { val: address, size };
  const bytes = await saved(qemu, "memsave", range, signal).catch(async (cause) => {
    if (!qemu.alive || asHiltError(cause).type === "audit_unavailable") throw cause;
    const { secureRam } = machineNamed((qemu.device as QemuDevice).config.machine);
    const secure = secureRam?.find(({ start, end }) => address >= start && address + size <= end);
    if (secure) {
      const val = address - secure.start + secure.physical;
      return await saved(qemu, "pmemsave", { val, size }, signal);
    }
    // This passes the MPU by, but would also make up bytes where there is no memory.
    if (await isBacked(qemu, address, signal) && await isBacked(qemu, address + size - 1, signal)) {
      return await saved(qemu, "pmemsave", range, signal);
    }
    throw new HiltError("memory_read_failed", unreadable, {}, { cause });
  });
  if (bytes && bytes.length !== size) throw new HiltError("memory_read_failed", unreadable);
  return bytes;
}

/** For a register or a few words, which the monitor prints sooner than QEMU writes a file. */
export async function peekMemory(
  qemu: Qemu,
  address: number,
  size: number,
  signal: AbortSignal,
): Promise<Uint8Array | undefined> {
  const dump = await qemu.monitor(`x /${size}bx ${formatAddress(address)}`, signal);
  const bytes = dump?.match(/ 0x[0-9a-f]{2}\b/g);
  return bytes?.length === size
    ? Uint8Array.from(bytes, Number)
    : await readMemory(qemu, address, size, signal);
}

async function isBacked(qemu: Qemu, address: number, signal: AbortSignal): Promise<boolean> {
  const answer = await qemu.monitor(`gpa2hva ${formatAddress(address)}`, signal);
  return answer?.startsWith("Host virtual address") ?? false;
}

export async function isRunning(qemu: Qemu, signal: AbortSignal): Promise<boolean | undefined> {
  return (await qemu.ask<{ running: boolean }>("query-status", {}, signal))?.running;
}

export async function coreState(qemu: Qemu, signal: AbortSignal): Promise<CoreState> {
  if (await isRunning(qemu, signal) === false) return "halted";
  const field = await savedState(qemu, signal);
  if (!field) return "locked_up";
  return field("cpu_common", 2) ? "sleeping" : "running";
}

/** Of a running core too. */
export async function peekRegisters(
  qemu: Qemu,
  cpu: Cpu,
  signal: AbortSignal,
): Promise<CoreRegisters> {
  return cpu.architecture.nameRegisters(await printedRegisters(qemu, signal));
}

async function printedRegisters(qemu: Qemu, signal: AbortSignal): Promise<CoreRegisters> {
  const dump = await qemu.monitor("info registers", signal) ?? qemu.lines.join("\n");
  const kept: CoreRegisters = {};
  for (const [, name, value] of dump.matchAll(/\b(\w+)(?:=| +)([0-9a-f]{8})\b/g)) {
    kept[name.toLowerCase().replace(/0(?=\d)/, "")] = parseInt(value, 16);
  }
  return kept;
}

/** After a lockup these are the registers that QEMU printed as it aborted. */
export async function readRegisters(
  qemu: Qemu,
  cpu: Cpu,
  signal: AbortSignal,
): Promise<CoreRegisters> {
  const kept = await printedRegisters(qemu, signal);
  const field = await savedState(qemu, signal);
  for (const [name, [section, word]] of Object.entries(cpu.unprinted)) {
    const value = field?.(section, word);
    if (value !== undefined) kept[name] = value;
  }
  const registers = cpu.architecture.nameRegisters(kept);
  if (registers.pc === undefined) throw qemu.failure("QEMU did not give the core's registers.");
  return registers;
}

/**
 * Gives the words that follow a section's name in QEMU's migration format, which stays the same
 * between versions. Before QEMU 8 nothing else shows sleep, or some of the registers.
 */
async function savedState(
  qemu: Qemu,
  signal: AbortSignal,
): Promise<((section: string, word: number) => number | undefined) | undefined> {
  const bytes = await saved(qemu, "xen-save-devices-state", { live: false }, signal);
  if (!bytes) return undefined;
  const state = Buffer.from(bytes);
  return (section, word) => {
    const at = state.indexOf(String.fromCharCode(section.length) + section);
    return at < 0 ? undefined : state.readUInt32BE(at + 1 + section.length + 4 * word);
  };
}
