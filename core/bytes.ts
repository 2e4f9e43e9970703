import { Buffer } from "node:buffer";

export function toHex(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("hex");
}

/** `hex` must be pairs of hex digits. White space is ignored. */
export function fromHex(hex: string): Uint8Array {
  return new Uint8Array(Buffer.from(hex.replace(/\s/g, ""), "hex"));
}

/** An address as people write it: 0x08000000. */
export function formatAddress(address: number): string {
  return `0x${address.toString(16).padStart(8, "0")}`;
}
