/** What a console prints when it waits for a command. Text has one character a byte. */
import type { PortConfig } from "../bench/schema/port.ts";
import { type Encoding, LATIN_1 } from "../match/encoding.ts";

const [MAX_PROVEN, MAX_EARLIER] = [64, 8];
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
const SIGN = /[>$#] ?$/;
/** What makes a sign the end of an arrow or a bar. */
const SHAFT = /[-=#]$/;

/** The prompts of one port, for as long as one image runs. */
export class Prompts {
  /** As it stood at the latest write that found one, or as declared, which may be only its end. */
  current: string | undefined;
  readonly #declared: string | undefined;
  /** A shell returns to these when a program or a mode ends. The latest is first. */
  #earlier: string[] = [];
  /** The lines that have come back after an answer. */
  readonly #proven = new Set<string>();
  /** The shape of the latest line that has followed a prompt unasked. */
  #logged: string | undefined;

  constructor({ prompt }: PortConfig, encoding: Encoding) {
    this.current = this.#declared = prompt ? LATIN_1.decode(encoding.encode(prompt)) : undefined;
  }

  /** Notes the line at which a write has found the port. */
  stoodAt(line: string): void {
    const fits = mayBePrompt(line) && (!this.#declared || this.#endsAsDeclared(line));
    const prompt = this.isRow(line) ? this.#promptsIn(line).at(-1) : fits && line;
    if (!prompt || prompt === this.current) return;
    // A write may find half a prompt, which must not then count beside the whole.
    this.#earlier = [this.current ?? "", ...this.#earlier]
      .filter((it) => !prompt.startsWith(it) && !it.startsWith(prompt)).slice(0, MAX_EARLIER);
    this.current = prompt;
  }

  /** The board has restarted, or the line that was taken for the prompt has not come back. */
  forgetCurrent(): void {
    [this.current, this.#earlier] = [this.#declared, []];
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
    return [this.current, this.#declared].some((it) => it?.trim() === line.trim()) ||
      this.#isChanged(line);
  }

  /** Whether a line is a prompt, or one for each of some commands that have printed nothing. */
  isRow(line: string): boolean {
    return line !== "" && this.#withoutPrompts(line) === "";
  }

  /** Whether a line may be the prompt with a log line after it, or with an answer before it. */
  mayShare(line: string): boolean {
    const sign = this.current?.trim();
    return !!sign && (line.startsWith(sign) || line.endsWith(sign));
  }

  /** Whether an unfinished line is a prompt, and has not just paused. */
  isCertain(line: string, hasShell: boolean): boolean {
    if (this.#proven.has(line) || this.isRow(line) && this.#promptsIn(line).length > 1) return true;
    if (this.#declared?.trim()) return this.#endsAsDeclared(line);
    // A bare sign is no label for anything.
    return isPromptLike(line) && (hasShell || !/\w/.test(line));
  }

  #endsAsDeclared(line: string): boolean {
    const [text, sign] = [line.trim(), this.#declared!.trim()];
    return text.endsWith(sign) && !SHAFT.test(text.slice(0, -sign.length));
  }

  /** Whether a line is the prompt in another folder or mode. */
  #isChanged(line: string): boolean {
    const [text, known] = [line.trim(), this.current!.trim()];
    const name = this.current === this.#declared ? undefined : NAME.exec(known)?.[0];
    return !!name && text.startsWith(name) && text.at(-1) === known.at(-1) && isPromptLike(line);
  }

  /** Those with which a line starts. */
  #promptsIn(line: string): string[] {
    const { current } = this;
    const found: string[] = [];
    for (let at = 0; current && found.length < MAX_ROW; at += found.at(-1)!.length) {
      const prompt = [current, ...this.#earlier].find((it) => line.startsWith(it, at)) ??
        this.#changedAt(line, at);
      if (!prompt) break;
      found.push(prompt);
    }
    return found;
  }

  #changedAt(line: string, at: number): string | undefined {
    const sign = line[at] === this.current![0] && SIGN.exec(this.current!)?.[0];
    const end = sign ? line.indexOf(sign, at) : -1;
    const prompt = sign && end >= 0 && line.slice(at, end + sign.length);
    return prompt && this.#isChanged(prompt) ? prompt : undefined;
  }

  #withoutPrompts(line: string): string {
    return line.slice(this.#promptsIn(line).join("").length);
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
