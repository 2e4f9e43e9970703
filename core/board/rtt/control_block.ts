/**
 * SEGGER's RTT control block: a 16-byte id, the numbers of up and of down buffers, and six words
 * for each buffer: its name, address, size, write offset, read offset and flags.
 */
import { Buffer } from "node:buffer";
import { bytesOfWord, wordAt } from "../../bytes.ts";
import type { ChipMemory } from "../../devices/memory.ts";
import { moveReadOffset, moveWriteOffset } from "./offsets.ts";

const ID = Buffer.from("SEGGER RTT\0");
const HEADER_BYTES = 24;
const RING_BYTES = 24;
const [WRITE_OFFSET, READ_OFFSET] = [12, 16];
const MAX_RINGS = 64;
const MAX_RING_BYTES = 16 * 1024 * 1024;
const MAX_READ_BYTES = 16_384;
const [MODE_MASK, MODE_BLOCK] = [3, 2];

export interface ControlBlock {
  address: number;
  ups: number;
  downs: number;
}

interface Ring {
  descriptor: number;
  buffer: number;
  size: number;
  written: number;
  read: number;
  blocks: boolean;
}

/** The control blocks whose headers lie wholly in `bytes`, which were read from `address`. */
export function blocksIn(bytes: Uint8Array, address: number): ControlBlock[] {
  const haystack = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const blocks: ControlBlock[] = [];
  for (let at = -1; (at = haystack.indexOf(ID, at + 1)) >= 0;) {
    if ((address + at) % 4 !== 0 || at + HEADER_BYTES > bytes.length) continue;
    const [ups, downs] = [wordAt(bytes, at + 16), wordAt(bytes, at + 20)];
    if (ups >= 1 && ups + downs <= MAX_RINGS) blocks.push({ address: address + at, ups, downs });
  }
  return blocks;
}

export async function blockAt(
  memory: ChipMemory,
  address: number,
): Promise<ControlBlock | undefined> {
  return blocksIn(await memory.read(address, HEADER_BYTES), address)[0];
}

/** Its offsets go too, since start-up code may copy a new id in before them. */
export function wipe(memory: ChipMemory, { address, ups, downs }: ControlBlock): Promise<void> {
  return memory.write(address, new Uint8Array(HEADER_BYTES + (ups + downs) * RING_BYTES));
}

/**
 * Marks a block whose firmware still runs, by naming its first buffer with the block's own id.
 * Firmware never reads that name, and sets it at each boot. A wipe would not do: SEGGER's code sets
 * a wiped block up again at its next write.
 */
export function markEnded(memory: ChipMemory, { address }: ControlBlock): Promise<void> {
  return memory.write(address + HEADER_BYTES, bytesOfWord(address));
}

export async function isEnded(memory: ChipMemory, { address }: ControlBlock): Promise<boolean> {
  return wordAt(await memory.read(address + HEADER_BYTES, 4), 0) === address;
}

/** Only the host moves an up buffer's read offset, and only a boot sets it back to 0. */
export async function isUnread(
  memory: ChipMemory,
  block: ControlBlock,
  channel: number,
): Promise<boolean> {
  return (await ringOf(memory, block, channel))?.read === 0;
}

/** Takes what the firmware has written to an up buffer. `loss` says why some may be missing. */
export async function take(
  memory: ChipMemory,
  block: ControlBlock,
  channel: number,
): Promise<{ bytes: Uint8Array; loss?: string }> {
  const ring = await ringOf(memory, block, channel);
  if (!ring || ring.written === ring.read) return { bytes: new Uint8Array() };
  const { buffer, size, read } = ring;
  const waiting = (written: number): number => (written - read + size) % size;
  const count = Math.min(waiting(ring.written), MAX_READ_BYTES);
  const head = await memory.read(buffer + read, Math.min(count, size - read));
  const bytes = new Uint8Array(count);
  bytes.set(head);
  if (head.length < count) bytes.set(await memory.read(buffer, count - head.length), head.length);

  // Firmware that restarts by itself sets the offsets to 0. Ours would then replay old bytes.
  const restarted = { bytes: new Uint8Array(), loss: "The firmware set up RTT again." };
  const before = await ringOf(memory, block, channel);
  if (before?.read !== read || waiting(before.written) < count) return restarted;
  const to = (read + count) % size;
  const move = { address: ring.descriptor + READ_OFFSET, buffer, size, from: read, to };
  const { lag, isIntact } = await moveReadOffset(memory, move);
  if (!isIntact) {
    return { bytes: new Uint8Array(), loss: "The RTT buffer may have been overrun." };
  }
  if (ring.blocks) return { bytes };

  // It may have filled up at any time until the offset moved. The next poll meets a failure again.
  const after = await ringOf(memory, block, channel).catch(() => undefined);
  const peak = after ? count + (after.written - to + size) % size : size;
  const full = peak >= size - 1 - size / 8 - lag;
  return { bytes, ...full && { loss: "The firmware's RTT buffer filled up." } };
}

/** Puts as much as fits into a down buffer, and tells how much that was. */
export async function put(
  memory: ChipMemory,
  block: ControlBlock,
  channel: number,
  bytes: Uint8Array,
): Promise<number> {
  const ring = await ringOf(memory, block, block.ups + channel);
  if (!ring) return 0;
  const { buffer, size, written, read } = ring;
  const count = Math.min(bytes.length, (read - written - 1 + size) % size, size - written);
  if (count === 0) return 0;
  await memory.write(buffer + written, bytes.subarray(0, count));
  const [address, to] = [ring.descriptor + WRITE_OFFSET, (written + count) % size];
  await moveWriteOffset(memory, { address, buffer, size, from: written, to });
  return count;
}

/** Undefined for a buffer that the firmware has not set up. */
async function ringOf(
  memory: ChipMemory,
  block: ControlBlock,
  index: number,
): Promise<Ring | undefined> {
  const descriptor = block.address + HEADER_BYTES + index * RING_BYTES;
  const bytes = await memory.read(descriptor, RING_BYTES);
  const [buffer, size, written, read, flags] = [4, 8, 12, 16, 20].map((at) => wordAt(bytes, at));
  if (buffer === 0 || size > MAX_RING_BYTES || written >= size || read >= size) return undefined;
  return { descriptor, buffer, size, written, read, blocks: (flags & MODE_MASK) === MODE_BLOCK };
}
