import { CR, LF } from "../match/regex/characters.ts";
import type { PrintedLine } from "./printed_line.ts";
import { isPromptLike, PROGRESS, shapeOf } from "./prompts.ts";

/** An unfinished line of the board's own text, at a write. */
export interface OpenLine {
  /** As `PrintedLine` has it. */
  text: string;
  /** Whether the port has printed CRs and no LF. Otherwise a CR only starts to write a line over. */
  mayEndInCr: boolean;
  /** When it came to a stand, and when the write was made. */
  heardAt: number;
  writtenAt: number;
  /** If it goes on before this time, it has not paused. */
  quietAt: number;
  /** Whether it may be whole as it is: it answered a write, or the port has ended no line yet. */
  mayBeWhole: boolean;
  /** How long text that is glued to it must stay unfinished, to show a port that ends no lines. */
  gluedMs: number;
  /** Called once it has proved to be a prompt. */
  onPrompt(): void;
}

/** A line that is printed in two parts has one of these between them. */
const LEADS_ON = /[\s.:=([#>*]$/;
const FOLLOWS_ON = /[^!-~\x80-\xff]|[.:=#>*]/;
/** A byte that a line of text may go on with. */
// deno-lint-ignore no-control-regex
const TEXT = /[\b\t\n\r\x1b -~]/;

/** A board that prints the line in a loop may pause this much longer in the next round. */
const LEEWAY = 1.5;

/**
 * How much of the pause before a write counts, since a plan may idle at a prompt for any time. It is
 * less after a quick answer: a loop seldom goes on just after a write.
 */
const IDLE = { leastMs: 1000, mostMs: 5000, timesLag: 10 };

/**
 * A line at which the port stood still when a write was made. If it is a question, as `Name: ` is,
 * its rest is the answer. If it has only paused, as `Self test: ` may, its rest answers nothing.
 * Neither its words nor its timing tell which, so the rest counts only once the port has shown it.
 */
export class PausedLine {
  /** Whether the rest is the answer. Undefined while the port may yet show that. */
  isAnswer: boolean | undefined;
  hasEnded = false;
  /** Whether the rest is more than blanks. */
  isInked = false;
  /** Where the rest ends, so far. */
  restTo = 0;
  readonly isPromptLike: boolean;
  #first: { char: string; heardAt: number } | undefined;
  /** Whether all of the rest writes the line over with other numbers, as a status line does. */
  #isUpdate = false;
  /** Whether the rest counts only for as long as it `isGlued`. */
  #wasGlued = false;

  /** `printed` is the line that the port is printing, at any time. */
  constructor(readonly line: OpenLine, private readonly printed: PrintedLine) {
    this.isPromptLike = isPromptLike(line.text);
  }

  /** Takes the byte at `at`, once `printed` has it. */
  take(byte: number, at: number, heardAt: number): void {
    const { line, printed } = this;
    if (!this.#first) {
      this.#first = { char: String.fromCharCode(byte), heardAt };
      this.#isUpdate = byte === CR;
      if (heardAt < line.quietAt) this.isAnswer = true;
    }
    if (!this.hasEnded) {
      this.#isUpdate &&= shapeOf(line.text).startsWith(shapeOf(printed.text));
      this.isInked ||= printed.inkedTo > 0;
      const endsInCr = line.mayEndInCr && this.#first.char !== "\r";
      [this.restTo, this.hasEnded] = [at + 1, byte === (endsInCr ? CR : LF)];
    }
    if (this.#wasGlued && !this.isGlued) [this.isAnswer, this.#wasGlued] = [undefined, false];
    if (!this.isPromptLike || !this.isInked || this.isAnswer !== undefined) return;
    // A shell's own prompt need not stand to be known, since a log line may follow it at once.
    if (this.hasEnded ? printed.text === line.text : printed.text.endsWith(line.text)) {
      this.decide(true);
    }
  }

  /** Whether the rest has not ended either, and updates the line or reads as no part of it. */
  get isGlued(): boolean {
    if (!this.isInked || this.hasEnded) return false;
    const isApart = !this.isLabel && !FOLLOWS_ON.test(this.#first!.char);
    return this.#isUpdate || (this.line.mayBeWhole && isApart);
  }

  /** Whether what follows it cannot be the rest of a line. */
  get isFollowedByBytes(): boolean {
    return !!this.#first && !TEXT.test(this.#first.char);
  }

  /** Whether it ends as the first part of a line does. */
  get isLabel(): boolean {
    return LEADS_ON.test(this.line.text);
  }

  /** Whether the rest shows a board that is still at work, and not one that has just finished. */
  get isLively(): boolean {
    return this.isGlued || (!this.hasEnded && /^[\s.#]+$/.test(this.printed.text));
  }

  /** How long the port must stand at the line again, to show that it does not go on by itself. */
  get standMs(): number {
    const { heardAt, writtenAt } = this.line;
    const lag = this.#first!.heardAt - writtenAt;
    const idle = Math.min(writtenAt - heardAt, IDLE.leastMs + IDLE.timesLag * lag, IDLE.mostMs);
    return LEEWAY * (lag + idle);
  }

  /** How long the port must now stay silent, to show that the line was a prompt. */
  get proofMs(): number {
    const [{ text }, standing] = [this.line, this.printed.text];
    const isBack = this.isPromptLike ? isPromptLike(standing) : standing === text;
    return isBack && !PROGRESS.test(text) ? this.standMs : Infinity;
  }

  decide(isAnswer: boolean): boolean {
    this.#wasGlued = isAnswer && this.isGlued;
    if (isAnswer && !this.isGlued) this.line.onPrompt();
    return this.isAnswer = isAnswer;
  }
}
