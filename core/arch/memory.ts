import { HiltError } from "../errors.ts";
import { type FrameRules } from "../firmware/dwarf/frames.ts";

/** Resolves to undefined where the board has no memory. */
export type ReadMemory = (address: number, size: number) => Promise<Uint8Array | undefined>;

/** Chips map memory in far larger units, so a block can be read as a whole or not at all. */
const BLOCK_SIZE = 256;

/** The memory of a halted core. Each block is read once, since a debugger's round trip is slow. */
export class Memory {
  readonly #blocks = new Map<number, DataView | undefined>();

  /** A wild pointer must not lead into the peripherals, where a read can have effects. */
  constructor(
    private readonly read: ReadMemory,
    private readonly isSafe: (address: number) => boolean,
    private readonly blockSize: number = BLOCK_SIZE,
  ) {}

  /** For a core that has run on. */
  forget(): void {
    this.#blocks.clear();
  }

  async word(address: number): Promise<number | undefined> {
    return (await this.#block(address, 4))?.getUint32(address % this.blockSize, true);
  }

  /** A RISC-V core may run with a stack pointer that is not aligned. */
  async stackWord(address: number): Promise<number | undefined> {
    const bytes = await this.bytes(address, 4);
    return bytes && new DataView(bytes.buffer).getUint32(0, true);
  }

  async halfword(address: number): Promise<number | undefined> {
    return (await this.#block(address, 2))?.getUint16(address % this.blockSize, true);
  }

  /** Undefined unless all of them can be read. */
  async bytes(address: number, size: number): Promise<Uint8Array | undefined> {
    const bytes = new Uint8Array(size);
    for (let done = 0; done < size;) {
      const offset = (address + done) % this.blockSize;
      const length = Math.min(size - done, this.blockSize - offset);
      const block = await this.#block(address + done, 1);
      if (!block) return undefined;
      bytes.set(new Uint8Array(block.buffer, block.byteOffset + offset, length), done);
      done += length;
    }
    return bytes;
  }

  async #block(address: number, alignment: number): Promise<DataView | undefined> {
    if (address % alignment !== 0 || !this.isSafe(address)) return undefined;
    const start = address - address % this.blockSize;
    if (!this.#blocks.has(start)) {
      const bytes = await this.read(start, this.blockSize);
      this.#blocks.set(start, bytes && new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    }
    return this.#blocks.get(start);
  }
}

/** By DWARF's numbers. Undefined where a value is not known. */
export type Registers = (number | undefined)[];

/** One step up a stack, by a function's rules. `sp` is the number of the stack pointer. */
export async function callerOf(
  own: Registers,
  sp: number,
  rules: FrameRules,
  memory: Memory,
): Promise<Registers> {
  const base = own[rules.base];
  if (base === undefined) return [];
  const caller = own.with(sp, base + rules.offset);
  for (const [index, rule] of rules.registers) {
    if (index >= own.length || index === sp) continue;
    if (rule === "lost") caller[index] = undefined;
    else if ("inRegister" in rule) caller[index] = own[rule.inRegister];
    else caller[index] = await memory.stackWord(base + rules.offset + rule.savedAt);
  }
  return caller;
}

export async function unlessUnreadable(
  read: Promise<Uint8Array | undefined>,
): Promise<Uint8Array | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof HiltError && error.type === "memory_read_failed") return undefined;
    throw error;
  }
}

/**
 * What cannot be read counts as zeros. A simulator may deny the system's registers while a task is
 * unprivileged, and zeros say the truth of that: it is in no handler, and cannot mask an interrupt.
 */
export function zeroFilled(
  read: ReadMemory,
): { read(address: number, size: number): Promise<Uint8Array> } {
  return {
    read: async (address, size) =>
      await unlessUnreadable(read(address, size)) ?? new Uint8Array(size),
  };
}
