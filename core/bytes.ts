import { Buffer } from "node:buffer";

export function toHex(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("hex");
}

/** Sets the bytes of hex text apart: "aa 55". */
export function spacedHex(hex: string): string {
  return hex.replace(/..(?!$)/g, "$& ");
}

/** `hex` must be pairs of hex digits. White space is ignored. */
export function fromHex(hex: string): Uint8Array {
  return new Uint8Array(Buffer.from(hex.replace(/\s/g, ""), "hex"));
}

/** An address as people write it: 0x08000000. */
export function formatAddress(address: number): string {
  return `0x${address.toString(16).padStart(8, "0")}`;
}

/** A little-endian word. */
export function wordAt(bytes: Uint8Array, offset: number = 0): number {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getUint32(offset, true);
}

export function bytesOfWord(value: number): Uint8Array {
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setUint32(0, value, true);
  return bytes;
}
