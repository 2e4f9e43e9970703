/** What a console prints when it waits for a command. Text has one character a byte. */
import type { PortConfig } from "../bench/schema/port.ts";
import { type Encoding, LATIN_1 } from "../match/encoding.ts";

const MAX_PROVEN = 64;

/** The end of an unfinished line that shows work under way: dots, or a bar after a label. */
export const PROGRESS = /\.\. *$|[ [][#=]{2,}>?$/;
/** The sign of a number that is yet to come, as in `Test #`. */
const BEFORE_NUMBER = /\S [#$]$/;
/** What makes a sign the end of an arrow or a bar. */
const SHAFT = /[-=#]$/;

/** The prompts of one port, for as long as one image runs. */
export class Prompts {
  /** As declared, or as it stood at the latest write that found one. */
  current: string | undefined;
  readonly #declared: string | undefined;
  /** The lines that have come back after an answer. */
  readonly #proven = new Set<string>();

  constructor({ prompt }: PortConfig, encoding: Encoding) {
    this.current = this.#declared = prompt ? LATIN_1.decode(encoding.encode(prompt)) : undefined;
  }

  /** Notes the line at which a write has found the port. */
  stoodAt(line: string): void {
    if (!this.#declared && mayBePrompt(line)) this.current = line;
  }

  /** The board has restarted, or the line that was taken for the prompt has not come back. */
  forgetCurrent(): void {
    this.current = this.#declared;
  }

  prove(line: string): void {
    if (this.#proven.size < MAX_PROVEN) this.#proven.add(line);
  }

  /** With `mayGuess`, any line that looks like a prompt will do where none is known. */
  isCurrent(line: string, mayGuess: boolean): boolean {
    return this.current ? line.trim() === this.current.trim() : mayGuess && mayBePrompt(line);
  }

  /**
   * The lines of an answer, up to a prompt that shares its line: a log line has followed it at once,
   * or it has followed text without a line end. `isOpen` if the last line has not ended.
   */
  before(lines: string[], isOpen: boolean): string[] | undefined {
    const prompt = this.current;
    if (!prompt) return undefined;
    const index = lines.findIndex((line) => line.startsWith(prompt));
    if (index >= 0) return lines.slice(0, index);
    const [last = "", sign] = [lines.at(-1), prompt.trim()];
    const text = last.slice(0, -sign.length);
    const isGlued = isOpen && last.endsWith(sign) && /\S$/.test(text) && !SHAFT.test(text);
    return isGlued ? lines.with(-1, text) : undefined;
  }

  /** Whether an unfinished line is a prompt, and has not just paused. */
  isCertain(line: string, hasShell: boolean): boolean {
    if (this.#proven.has(line)) return true;
    const [text, sign] = [line.trim(), this.#declared?.trim()];
    if (sign) return text.endsWith(sign) && !SHAFT.test(text.slice(0, -sign.length));
    // A bare sign is no label for anything.
    return isPromptLike(line) && (hasShell || !/\w/.test(line));
  }
}

/** Whether a line looks like a shell's prompt, and like nothing else. */
export function isPromptLike(line: string): boolean {
  return mayBePrompt(line) && !PROGRESS.test(line) && !BEFORE_NUMBER.test(line);
}

function mayBePrompt(line: string): boolean {
  return /^(?:\S+ (?![-=]>))?[^\s<]*[>$#] ?$/.test(line);
}
