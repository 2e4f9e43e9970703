/**
 * Moves a ring's offset while the firmware runs. Where a debugger writes the word's bytes one by
 * one, from the lowest, the firmware can see a mix: from 0x0f0 to 0x110, it is 0x010 for an instant.
 */
import { bytesOfWord } from "../../bytes.ts";
import type { ChipMemory } from "../../devices/memory.ts";

/** No UTF-8 text has this byte. */
const MARK = 0xc1;

export interface Move {
  /** Where the offset is kept. */
  address: number;
  buffer: number;
  size: number;
  from: number;
  to: number;
}

/** Hands input to the firmware, which would take old bytes for new ones after a stray offset. */
export function moveWriteOffset(memory: ChipMemory, move: Move): Promise<void> {
  const bytes = bytesOfWord(move.to);
  return strayOffsets(memory, move).length > 0
    ? memory.writeHalted!(move.address, bytes)
    : memory.write(move.address, bytes);
}

/**
 * Frees what was read. A log is no reason to halt a core, so this only finds out whether a stray
 * offset has misled the firmware. `lag` is by how much the buffer may have looked smaller.
 */
export async function moveReadOffset(
  memory: ChipMemory,
  move: Move,
): Promise<{ lag: number; isIntact: boolean }> {
  const { address, buffer, size, from, to } = move;
  const strays = strayOffsets(memory, move);
  if (strays.length === 0) {
    await memory.write(address, bytesOfWord(to));
    return { lag: 0, isIntact: true };
  }
  // Firmware leaves the byte before the read offset alone, unless it overruns the ring.
  const guard = buffer + (to + size - 1) % size;
  const lag = Math.max(0, ...strays.map((offset) => from - offset));
  try {
    await memory.write(guard, Uint8Array.of(MARK));
    // Some firmware empties a ring whose offset lies past its end, so the bytes that fall go first.
    if (strays.some((offset) => offset >= size)) {
      const old = bytesOfWord(from);
      await memory.write(address, bytesOfWord(to).map((byte, at) => Math.min(byte, old[at])));
    }
    await memory.write(address, bytesOfWord(to));
    return { lag, isIntact: (await memory.read(guard, 1))[0] === MARK };
  } catch {
    // The next debugger may find the mark, or half an offset.
    return { lag, isIntact: false };
  }
}

/** The values on the way that lie outside the stretch which is being moved over. */
function strayOffsets({ writeHalted }: ChipMemory, { size, from, to }: Move): number[] {
  if (!writeHalted) return [];
  const ahead = (offset: number): number => (offset - from + size) % size;
  return [0xff, 0xffff].map((written) => to & written | from & ~written)
    .filter((offset) => offset >= size || ahead(offset) > ahead(to));
}
