import { toHex } from "../bytes.ts";
import type { Segment } from "./image.ts";

const [DATA, END, UPPER_ADDRESS] = [0, 1, 4];
const RECORD_BYTES = 16;

/** Segments as an Intel HEX file. */
export function formatHex(segments: Segment[]): string {
  let text = "";
  let upper: number | undefined;
  for (const { address, bytes } of segments) {
    for (let offset = 0; offset < bytes.length;) {
      const at = address + offset;
      if (at >>> 16 !== upper) {
        upper = at >>> 16;
        text += record(UPPER_ADDRESS, 0, [upper >> 8, upper]);
      }
      const data = bytes.subarray(offset, offset + RECORD_BYTES - at % RECORD_BYTES);
      text += record(DATA, at & 0xffff, data);
      offset += data.length;
    }
  }
  return text + record(END, 0, []);
}

function record(type: number, address: number, data: Uint8Array | number[]): string {
  const bytes = Uint8Array.of(data.length, address >> 8, address, type, ...data, 0);
  bytes[bytes.length - 1] = -bytes.reduce((sum, byte) => sum + byte);
  return `:${toHex(bytes).toUpperCase()}\n`;
}
