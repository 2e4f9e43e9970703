/** What a console prints when it waits for a command. Text has one character a byte. */
import type { PortConfig } from "../bench/schema/port.ts";
import { type Encoding, LATIN_1 } from "../match/encoding.ts";

const MAX_PROVEN = 64;
/** Of prompts on one line. It spares a long line a comparison at each byte. */
const MAX_ROW = 32;

/** The end of an unfinished line that shows work under way: dots, or a bar after a label. */
export const PROGRESS = /\.\. *$|[ [][#=]{2,}>?$/;
/** How loggers start a line: `[00:00:01.000]`, `[inf]`, `<err>`, `I (31)` or `E: `. */
export const LOG_START = /^(?:\[[\d:., ]{4}|\[[a-z]{3,}\]|<[a-z]{3,}>|[EWID] \(\d|[EWID]: )/i;
/** The sign of a number that is yet to come, as in `Test #`. */
const BEFORE_NUMBER = /\S [#$]$/;
/** The name in a prompt such as `user:/tmp$`, whose middle changes with a folder or a mode. */
const NAME = /^\W?\w{3,}/;
/** What makes a sign the end of an arrow or a bar. */
const SHAFT = /[-=#]$/;

/** The prompts of one port, for as long as one image runs. */
export class Prompts {
  /** As declared, or as it stood at the latest write that found one. */
  current: string | undefined;
  readonly #declared: string | undefined;
  /** The lines that have come back after an answer. */
  readonly #proven = new Set<string>();
  /** The shape of the latest line that has followed a prompt unasked. */
  #logged: string | undefined;

  constructor({ prompt }: PortConfig, encoding: Encoding) {
    this.current = this.#declared = prompt ? LATIN_1.decode(encoding.encode(prompt)) : undefined;
  }

  /** Notes the line at which a write has found the port. */
  stoodAt(line: string): void {
    if (!this.#declared && mayBePrompt(line) && !this.isRow(line)) this.current = line;
  }

  /** The board has restarted, or the line that was taken for the prompt has not come back. */
  forgetCurrent(): void {
    this.current = this.#declared;
  }

  prove(line: string): void {
    if (this.#proven.size < MAX_PROVEN) this.#proven.add(line);
  }

  /** Notes a line that has ended while no command was queued. */
  noteLine(line: string): void {
    const text = this.#withoutPrompts(line);
    if (text && text !== line) this.#logged = shapeOf(text);
  }

  /** Whether a line has more than prompts, and is not known for a log line. */
  mayBeAnswer(line: string): boolean {
    const text = this.#withoutPrompts(line).trim();
    return text !== "" && !LOG_START.test(text) && shapeOf(text) !== this.#logged;
  }

  /** With `mayGuess`, any line that looks like a prompt will do where none is known. */
  isCurrent(line: string, mayGuess: boolean): boolean {
    if (!this.current) return mayGuess && mayBePrompt(line);
    const [text, known] = [line.trim(), this.current.trim()];
    const name = this.#declared ? undefined : NAME.exec(known)?.[0];
    return text === known ||
      (!!name && text.startsWith(name) && text.at(-1) === known.at(-1) && isPromptLike(line));
  }

  /** Whether a line is the prompt, once or for each of some commands that have printed nothing. */
  isRow(line: string): boolean {
    const times = line.length / (this.current?.length ?? Infinity);
    return times >= 1 && times <= MAX_ROW && line === this.current!.repeat(times);
  }

  /** Whether a line may be the prompt with a log line after it, or with an answer before it. */
  mayShare(line: string): boolean {
    const sign = this.current?.trim();
    return !!sign && (line.startsWith(sign) || line.endsWith(sign));
  }

  /** Whether an unfinished line is a prompt, and has not just paused. */
  isCertain(line: string, hasShell: boolean): boolean {
    if (this.#proven.has(line)) return true;
    const [text, sign] = [line.trim(), this.#declared?.trim()];
    if (sign) return text.endsWith(sign) && !SHAFT.test(text.slice(0, -sign.length));
    // A bare sign is no label for anything.
    return isPromptLike(line) && (hasShell || !/\w/.test(line));
  }

  #withoutPrompts(line: string): string {
    const { current } = this;
    while (current && line.startsWith(current)) line = line.slice(current.length);
    return line;
  }
}

/** Lines that differ only in their numbers have one shape. */
export function shapeOf(text: string): string {
  return text.replace(/[\s\d.-]+/g, "");
}

/** Whether a line looks like a shell's prompt, and like nothing else. */
export function isPromptLike(line: string): boolean {
  return mayBePrompt(line) && !PROGRESS.test(line) && !BEFORE_NUMBER.test(line);
}

function mayBePrompt(line: string): boolean {
  return /^(?:\S+ (?![-=]>))?[^\s<]*[>$#] ?$/.test(line);
}
