/** Tells the echo of a command line in what a console prints. Text has one character a byte. */
import { LOG_START } from "./prompts.ts";

/**
 * Such as `uart:~$`, `msh />` or `[root@board ~]#`, and a REPL's `...` or `===` before a script's
 * lines. An arrow after a word belongs to an answer.
 */
const LEADING_PROMPT = /^(?:\.\.\. |=== |\s*(?:\S+ (?![-=]>)){0,3}?\S*?[>$#%]) */;

/** White space, and keys such as Ctrl-U or an arrow. */
// deno-lint-ignore no-control-regex
const UNECHOED = /\x1b\[[\d;]*[@-~]|[^!-~\x80-\xff]/g;

/** Backspace and DEL. */
const ERASERS = "\b\x7f";

/** Before Ctrl-C and Ctrl-U, at which most shells start the line anew. */
// deno-lint-ignore no-control-regex
const RESTART = /(?=[\x03\x15])/;

/** How much of a command its damaged echo still has. */
const KEPT_SHARE = 0.75;

/** An answer may well start as its command does, but hardly for this many characters. */
const TELLING_LENGTH = 16;

/** A stretch of a printed line that repeats a stretch of the command. */
export interface Piece {
  from: number;
  to: number;
  /** How much of the command has been repeated at its end. */
  reached: number;
  /** Whether other text follows it on the line. */
  isGlued: boolean;
  /** Whether it is an echo even if the rest never comes. */
  isSure: boolean;
}

/**
 * A line that was written to a port. Its echo is compared without white space, since a shell
 * breaks and pads it at the terminal's width.
 */
export class TypedLine {
  #text = "";
  /** Where each write began. A shell may have echoed only the later ones. */
  readonly #starts: number[] = [];
  /** Whether its line end was written too. */
  isEnded = false;
  /** How much of it has come back. */
  reached = 0;
  /** Where in the stream its echo ended, once that has come whole. */
  echoedAt: number | undefined;
  /** Whether a prompt has come after that, so that a shell may yet read it and show it again. */
  isQueued = false;

  get length(): number {
    return this.#text.length;
  }

  type(text: string): void {
    for (const part of text.split(RESTART)) this.#type(part);
  }

  #type(text: string): void {
    const keys: string[] = [];
    for (const key of text) {
      if (!ERASERS.includes(key)) keys.push(key);
      else if (keys.pop() === undefined) this.#text = this.#text.slice(0, -1);
    }
    this.reached = Math.min(this.reached, this.length);
    this.#starts.push(this.length);
    this.#text += keys.join("").replaceAll(UNECHOED, "");
  }

  /**
   * The piece of a line that takes the echo furthest. With `anywhere`, the whole echo may also
   * stand at the end of any other text.
   */
  pieceOf(line: string, prompt: string | undefined, anywhere: boolean): Piece | undefined {
    const isEchoed = this.echoedAt !== undefined;
    let best: Piece | undefined;
    const consider = (from: number, base: number): void => {
      const piece = this.#compare(line, from, base);
      if (!piece || (isEchoed && (piece.isGlued || piece.reached < this.length))) return;
      const isBetter = !best ||
        (piece.isGlued === best.isGlued ? piece.reached > best.reached : best.isGlued);
      if (isBetter) best = piece;
    };
    // A shell may repeat a character where it wraps, and draws the line anew after a log line.
    if (this.reached > 0 && !isEchoed) {
      consider(0, this.reached);
      consider(0, this.reached - 1);
    }
    // Without a prompt, a second echo is an answer, and an indented one is a line of a listing.
    const mayStart = (!isEchoed || this.isQueued) && (anywhere || !/^(?: {2}|\t)/.test(line));
    const guessed = LEADING_PROMPT.exec(line)?.[0];
    for (const base of this.#starts) {
      if (mayStart) consider(0, base);
      if (prompt && line.startsWith(prompt)) consider(prompt.length, base);
      if (guessed) consider(guessed.length, base);
    }
    if (anywhere && !isEchoed) consider(this.#tailStart(line), 0);
    return best;
  }

  /**
   * How much of the command a whole line repeats, less characters that the console lost or refused.
   * An answer may be a part of its command too, so more has to speak for an echo: it lacks only what
   * is not ASCII, or goes on with one. On a port that echoes, it may also have most of the command,
   * and start as that does or follow the prompt.
   */
  reachOfThinned(line: string, prompt: string | undefined, isEchoing: boolean): number | undefined {
    const text = this.#text;
    const isPrompted = !!prompt && line.startsWith(prompt);
    const reachOf = (ink: string): number | undefined => {
      if (ink === text.replaceAll(/[\x80-\xff]/g, "")) return text.length;
      const goesOn = this.reached >= TELLING_LENGTH ? reachIn(text, ink, this.reached) : undefined;
      const starts = ink.length >= TELLING_LENGTH && text.startsWith(ink.slice(0, 3));
      const isTelling = isEchoing && ink.length >= KEPT_SHARE * text.length &&
        (starts || isPrompted);
      return goesOn ?? (isTelling ? reachIn(text, ink) : undefined);
    };
    return inksOf(isPrompted ? line.slice(prompt.length) : line)
      .filter((ink) => ink.length < text.length).map(reachOf).find(Boolean);
  }

  /** Whether a line may be this one's echo, which the console has completed or garbled. */
  resembles(line: string): boolean {
    const start = (text: string): string => text.slice(0, 2).toUpperCase();
    return inksOf(line).some((ink) =>
      start(ink) === start(this.#text) || (ink.length >= TELLING_LENGTH && reachIn(this.#text, ink))
    );
  }

  #compare(line: string, from: number, base: number): Piece | undefined {
    let [to, reached] = [from, base];
    for (let index = from; index < line.length; index++) {
      if (isBlank(line[index])) continue;
      if (line[index] !== this.#text[reached]) break;
      [to, reached] = [index + 1, reached + 1];
    }
    if (reached === base) return undefined;
    const rest = line.slice(to);
    const isGlued = /[^ \t]/.test(rest);
    const isSure = isGlued
      ? LOG_START.test(reached < this.length ? rest.trimStart() : rest)
      : from > 0 || reached >= Math.min(this.length, TELLING_LENGTH);
    return { from, to: isGlued ? to : line.length, reached, isGlued, isSure };
  }

  /** Where the command starts if the line ends in it, and otherwise the line's end. */
  #tailStart(line: string): number {
    let [index, left] = [line.length, this.length];
    while (left > 0 && index > 0) {
      if (!isBlank(line[--index]) && line[index] !== this.#text[--left]) return line.length;
    }
    return left === 0 && !/\w/.test(line[index - 1] ?? "") ? index : line.length;
  }
}

/** What is not blank of a line, both with and without what may be a prompt. */
function inksOf(line: string): string[] {
  return [line, line.replace(LEADING_PROMPT, "")]
    .map((text) => text.replaceAll(UNECHOED, "")).filter(Boolean);
}

/** How far into `whole` it takes to find each character of `part` in order. */
function reachIn(whole: string, part: string, from = 0): number | undefined {
  return [...part].every((char) => from = whole.indexOf(char, from) + 1) ? from : undefined;
}

function isBlank(char: string): boolean {
  return char === " " || char === "\t";
}
