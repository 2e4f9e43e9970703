import type { Encoding } from "./encoding.ts";
import type { Place } from "./inbox.ts";
import { ESC, isLineEnd } from "./regex/characters.ts";
import type { Subject } from "./regex/subject.ts";

const BEL = 0x07;

/** A longer escape sequence is taken for noise. */
const MAX_ESCAPE = 2048;

/** The last characters that a view keeps. A longer match is found, but not quoted whole. */
const KEPT = 65_536;

/** Where the view stands in an escape sequence, as ECMA-48 shapes them. */
type Escape = "none" | "start" | "intermediate" | "control" | "command" | "string";

/** A stream's text from one place on, with the way back from each character to its bytes. */
export class TextView implements Subject {
  readonly byLine = true;
  /** Position 0 holds the character before the place. */
  readonly start = 1;
  base = 0;
  codes: number[];
  /** Where in the stream each character ends. */
  protected ends: number[];
  readonly #decode: (byte: number) => string;
  readonly #raw: boolean;
  #escape: Escape = "none";
  /** What has followed the ESC. */
  #sequence = "";

  /** Unless `raw`, it leaves out ANSI escape sequences. */
  constructor({ at, before }: Place, encoding: Encoding, raw: boolean) {
    [this.codes, this.ends] = [[before], [at]];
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
        // A byte that ends a bad character is also a character of its own.
        const end = index < text.length - 1 ? at - 1 : at;
        if (this.#raw || !this.#isEscaped(code, end)) this.print(code, end);
      }
    }
  }

  /** Tells a view that starts in the middle of a line what stands before it on that line. */
  follow(_head: number[]): void {}

  /** The place just before a position. */
  placeOf(position: number): Place {
    const index = Math.min(Math.max(position - 1 - this.base, 0), this.codes.length - 1);
    return { at: this.ends[index], before: this.codes[index] };
  }

  trim(): void {
    if (this.codes.length < 2 * KEPT) return;
    this.base += this.codes.length - KEPT;
    [this.codes, this.ends] = [this.codes.slice(-KEPT), this.ends.slice(-KEPT)];
  }

  /** Takes a character that ends at `at`. */
  protected print(code: number, at: number): void {
    this.codes.push(code);
    this.ends.push(at);
  }

  /** Takes what followed an ESC, up to `at`. Unless `isWhole`, something else broke it off. */
  protected escape(_sequence: string, _at: number, _isWhole: boolean): void {}

  #isEscaped(code: number, at: number): boolean {
    const state = this.#escape;
    if (state === "none" && code !== ESC) return false;
    // No sequence outlasts its line, or else noise could hide all that follows.
    const fits = state === "string" ? !isLineEnd(code) : code >= 0x20 && code <= 0x7e;
    if (code === ESC || !fits || this.#sequence.length >= MAX_ESCAPE) {
      if (state !== "none") this.escape(this.#sequence, at - 1, state === "string" && code === ESC);
      [this.#escape, this.#sequence] = [code === ESC ? "start" : "none", ""];
      return code === ESC;
    }
    this.#sequence += String.fromCodePoint(code);
    this.#escape = stateAfter(state, code);
    if (this.#escape === "none") this.escape(this.#sequence, at, true);
    return true;
  }
}

function stateAfter(state: Escape, code: number): Escape {
  if (state === "string") return code === BEL ? "none" : state;
  if (state === "command") return code >= 0x30 && code <= 0x39 ? "string" : "none";
  if (state === "control") return code < 0x40 ? state : "none";
  if (code < 0x30) return "intermediate";
  if (state === "start" && code === 0x5b) return "control";
  return state === "start" && code === 0x5d ? "command" : "none";
}
