import { HiltError } from "../../errors.ts";
import { clip, printable } from "../../text.ts";

const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 };

/** The text of a pattern, and how far it has been read. */
export class Source {
  #at = 0;

  constructor(readonly text: string) {}

  get atEnd(): boolean {
    return this.#at === this.text.length;
  }

  sees(text: string): boolean {
    return this.text.startsWith(text, this.#at);
  }

  take(text: string): boolean {
    if (!this.sees(text)) return false;
    this.#at += text.length;
    return true;
  }

  /** `shape` must be sticky. */
  read(shape: RegExp): RegExpExecArray | null {
    shape.lastIndex = this.#at;
    const found = shape.exec(this.text);
    if (found) this.#at = shape.lastIndex;
    return found;
  }

  next(): string {
    return this.read(/./suy)?.[0] ?? this.fail("it ends too early");
  }

  /** Reads what follows a backslash as one character. */
  escapedCode(): number {
    const octal = this.read(/[0-7]{1,3}/y)?.[0];
    if (octal) {
      const code = parseInt(octal, 8);
      return code <= 0o377 ? code : this.fail(`\\${octal} is above \\377`);
    }
    const letter = this.next();
    if (letter in HEX_DIGITS) {
      const digits = this.read(new RegExp(`[0-9a-fA-F]{${HEX_DIGITS[letter]}}`, "y"))?.[0];
      const code = parseInt(digits ?? "", 16);
      return code <= 0x10ffff ? code : this.fail(`\\${letter} lacks its hex digits`);
    }
    if (letter in CONTROLS) return CONTROLS[letter];
    if (letter === "N") this.fail("\\N{…} is not supported; write the character itself");
    if (/[A-Za-z0-9]/.test(letter)) this.fail(`\\${letter} is no escape in Python's dialect`);
    return letter.codePointAt(0)!;
  }

  fail(cause: string): never {
    const shown = printable(clip(this.text, 80));
    const summary = `The pattern \`${shown}\` is invalid at character ${this.#at}: ${cause}.`;
    throw new HiltError("invalid_argument", summary);
  }
}
