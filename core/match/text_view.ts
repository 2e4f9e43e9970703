import type { Encoding } from "./encoding.ts";
import type { Place } from "./inbox.ts";
import { isLineEnd } from "./regex/characters.ts";
import type { Subject } from "./regex/subject.ts";

const ESC = 0x1b;
const BEL = 0x07;

/** The last characters that a view keeps. A longer match is found, but not quoted whole. */
const KEPT = 65_536;

/** Where the view stands in an escape sequence, as ECMA-48 shapes them. */
type Escape = "none" | "start" | "intermediate" | "control" | "string";

/** A stream's text from one place on, with the way back from each character to its bytes. */
export class TextView implements Subject {
  readonly byLine = true;
  /** Position 0 holds the character before the place. */
  readonly start = 1;
  base = 0;
  codes: number[];
  /** Where in the stream each character ends. */
  #ends: number[];
  readonly #decode: (byte: number) => string;
  readonly #raw: boolean;
  #escape: Escape = "none";

  /** Unless `raw`, it leaves out ANSI escape sequences. */
  constructor({ at, before }: Place, encoding: Encoding, raw: boolean) {
    [this.codes, this.#ends] = [[before], [at]];
    [this.#decode, this.#raw] = [encoding.decoder(), raw];
  }

  get length(): number {
    return this.base + this.codes.length;
  }

  /** Adds the bytes that stand at `at` in the stream. */
  feed(bytes: Uint8Array, at: number): void {
    for (const byte of bytes) {
      at++;
      const text = this.#decode(byte);
      for (let index = 0; index < text.length; index++) {
        const code = text.codePointAt(index)!;
        if (code > 0xffff) index++;
        if (!this.#raw && this.#isEscaped(code)) continue;
        this.codes.push(code);
        // A byte that ends a bad character is also a character of its own.
        this.#ends.push(index < text.length - 1 ? at - 1 : at);
      }
    }
  }

  /** The place just before a position. */
  placeOf(position: number): Place {
    const index = Math.min(Math.max(position - 1 - this.base, 0), this.codes.length - 1);
    return { at: this.#ends[index], before: this.codes[index] };
  }

  trim(): void {
    if (this.codes.length < 2 * KEPT) return;
    this.base += this.codes.length - KEPT;
    [this.codes, this.#ends] = [this.codes.slice(-KEPT), this.#ends.slice(-KEPT)];
  }

  #isEscaped(code: number): boolean {
    const state = this.#escape;
    if (state === "none" && code !== ESC) return false;
    this.#escape = "none";
    if (code === ESC) this.#escape = "start";
    // No sequence outlasts its line, or else noise could hide all that follows.
    else if (isLineEnd(code)) return false;
    else if (state === "string") this.#escape = code === BEL ? "none" : "string";
    else if (code < 0x20 || code > 0x7e) return false;
    else if (state === "control") this.#escape = code < 0x40 ? "control" : "none";
    else if (code < 0x30) this.#escape = "intermediate";
    else if (state === "start" && code === 0x5b) this.#escape = "control";
    else if (state === "start" && code === 0x5d) this.#escape = "string";
    return true;
  }
}
