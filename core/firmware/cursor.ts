import { invalidImage } from "./invalid.ts";

const decoder = new TextDecoder();

/** Reads the fields of a binary structure in order. Reading past the end is a typed error. */
export class Cursor {
  readonly #view: DataView;

  constructor(
    readonly bytes: Uint8Array,
    readonly littleEndian: boolean,
    public offset: number = 0,
  ) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.offset >= this.bytes.length;
  }

  /** Moves on by `length` bytes, and returns the offset at which they begin. */
  skip(length: number): number {
    const start = this.offset;
    if (!(start >= 0 && length >= 0 && start + length <= this.bytes.length)) {
      throw invalidImage("The ELF file is truncated or damaged. Build it again.");
    }
    this.offset += length;
    return start;
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.offset);
  }

  u8(): number {
    return this.#view.getUint8(this.skip(1));
  }

  u16(): number {
    return this.#view.getUint16(this.skip(2), this.littleEndian);
  }

  u32(): number {
    return this.#view.getUint32(this.skip(4), this.littleEndian);
  }

  u64(): number {
    return Number(this.#view.getBigUint64(this.skip(8), this.littleEndian));
  }

  /** A string that ends with a zero byte. */
  string(): string {
    const text = this.take(this.bytes.indexOf(0, this.offset) - this.offset);
    this.skip(1);
    return decoder.decode(text);
  }
}
