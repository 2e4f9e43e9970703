export type ImageFormat = "elf" | "hex" | "bin";

/** Bytes that an image puts at one load address. */
export interface Segment {
  address: number;
  bytes: Uint8Array;
}

/** A firmware image that has passed the gate's checks. What is flashed is `bytes`, not the file. */
export interface Image {
  /** From the workspace root. */
  path: string;
  format: ImageFormat;
  sha256: string;
  bytes: Uint8Array;
  modifiedMs: number;
  /** In order of address; none is empty and none overlap. */
  segments: Segment[];
}
