import { BACKSPACE, ESC, isLineEnd } from "../match/regex/characters.ts";

const DELETE = 0x7f;

/** The last letters of the sequences that move the cursor back or erase. */
const REDRAWS = "ADJK";

/** Longer than any command, and a bound for a port that never ends a line. */
const MAX_LENGTH = 16_384;

/**
 * How a line was finished: by a line end, by a sequence that moves or erases, or by a line end after
 * a sequence that erased nothing, as an editor writes a line anew.
 */
export type Ending = "ended" | "redrawn" | "refreshed";

/** The line that a console is printing, as a terminal would show it, at one character a byte. */
export class PrintedLine {
  text = "";
  /** Where in the stream each character stands, or the one that it has overwritten. */
  offsets: number[] = [];
  /** Where the last one that is not blank ends, or 0. */
  inkedTo = 0;
  #escape: "none" | "start" | "control" = "none";
  /** The last character of the sequence's parameters. */
  #parameter = "0";
  #isRefreshed = false;
  /** How many characters the cursor has gone back over. */
  #back = 0;
  /** Where the cursor was saved, as by a shell that shows a completion ahead of it. */
  #savedColumn: number | undefined;

  /** Takes the byte at `at`, and tells whether it finished the line, which is then to be cleared. */
  add(byte: number, at: number): Ending | undefined {
    const escape = this.#escape;
    this.#escape = byte === ESC ? "start" : "none";
    if (isLineEnd(byte)) return this.#isRefreshed ? "refreshed" : "ended";
    // Firmware that returns each byte echoes a DEL as it is.
    if (byte === BACKSPACE || byte === DELETE) {
      this.#back = Math.min(this.#back + 1, this.text.length);
      return undefined;
    }
    if (byte < 0x20 && byte !== 0x09) return undefined;
    if (escape === "start") {
      this.#parameter = "0";
      this.#escape = byte === 0x5b ? "control" : byte < 0x30 ? "start" : "none";
      this.#markCursor(String.fromCharCode(byte), "78");
    } else if (escape === "control") {
      const char = String.fromCharCode(byte);
      if (byte < 0x40) [this.#escape, this.#parameter] = ["control", char];
      else if ("JK".includes(char) && this.#erasesNothing) this.#isRefreshed = true;
      else if (REDRAWS.includes(char)) {
        this.text = this.text.slice(0, this.offsets.length -= this.#back);
        return "redrawn";
      } else this.#markCursor(char, "su");
    } else {
      if (byte > 0x20) this.inkedTo = at + 1;
      this.#print(String.fromCharCode(byte), at);
    }
  }

  clear(): void {
    [this.text, this.offsets, this.inkedTo, this.#back] = ["", [], 0, 0];
    [this.#isRefreshed, this.#savedColumn] = [false, undefined];
  }

  /** Whether text was shown ahead of the cursor, as a shell shows a completion. */
  get hasSuggested(): boolean {
    return this.#savedColumn !== undefined;
  }

  /** Whether erasing from the cursor on leaves the line standing, since the cursor is at its end. */
  get #erasesNothing(): boolean {
    return this.#parameter === "0" && this.#back === 0 && this.inkedTo > 0;
  }

  /** Takes a sequence's last letter, which may save the cursor's place or return to it. */
  #markCursor(letter: string, [saves, returns]: string): void {
    const { length } = this.text;
    if (letter === saves) this.#savedColumn = length - this.#back;
    else if (letter === returns) this.#back = length - (this.#savedColumn ?? length);
  }

  #print(char: string, at: number): void {
    if (this.#back > 0) {
      const column = this.text.length - this.#back--;
      this.text = this.text.slice(0, column) + char + this.text.slice(column + 1);
    } else if (this.text.length < MAX_LENGTH) {
      this.text += char;
      this.offsets.push(at);
    }
  }
}
