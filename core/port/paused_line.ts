import type { PrintedLine } from "./printed_line.ts";
import { looksLikePrompt } from "./typed_line.ts";

/** An unfinished line of the board's own text. */
export interface OpenLine {
  /** As `PrintedLine` has it. */
  text: string;
  /** The byte that ends it. Where lines end in LF, a CR only starts to write one over. */
  lastByte: number;
  /** Since when it has stood still, as far as that counts. */
  since: number;
  /** How long text that is glued to it must stay unfinished, to show a port that ends no lines. */
  gluedMs: number;
  /** Called once it has proved to be a prompt. */
  onPrompt(): void;
}

/** The end of an unfinished line that shows work under way: dots, or a bar after a label. */
const PROGRESS = /\.\. *$|[ [][#=]{2,}>?$/;

/** The sign of a number that is yet to come, as in `Test #`. */
const BEFORE_NUMBER = /\w [#$]$/;

/** A line that is printed in two parts has one of these between them. */
const LEADS_ON = /(?:[\s:=([]|\.\.)$/;
const FOLLOWS_ON = /[^!-~\x80-\xff]|[.:]/;

/** A board that prints the line in a loop may pause this much longer in the next round. */
const LEEWAY = 1.5;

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
  #first: { char: string; heardAt: number } | undefined;
  readonly #isPromptLike: boolean;

  /** `printed` is the line that the port is printing, at any time. */
  constructor(readonly line: OpenLine, private readonly printed: PrintedLine) {
    this.#isPromptLike = isPromptLike(line.text);
  }

  /** Takes the byte at `at`, once `printed` has it. */
  take(byte: number, at: number, heardAt: number): void {
    if (!this.hasEnded) {
      this.#first ??= { char: String.fromCharCode(byte), heardAt };
      this.isInked ||= this.printed.inkedTo > 0;
      [this.restTo, this.hasEnded] = [at + 1, byte === this.line.lastByte];
    }
    // A shell's prompt need not stand to be known, since a log line may follow it at once.
    if (this.#isPromptLike && this.isAnswer === undefined && this.#hasReturned) this.decide(true);
  }

  /** Whether the rest has not ended either, and does not read as a part of the same line. */
  get isGlued(): boolean {
    return this.isInked && !this.hasEnded && !LEADS_ON.test(this.line.text) &&
      !FOLLOWS_ON.test(this.#first!.char);
  }

  /** How long the port must now stay silent, to show that the rest is the answer. */
  get proofMs(): number {
    const { since, gluedMs } = this.line;
    if (this.isGlued) return gluedMs;
    return this.#hasReturned ? LEEWAY * (this.#first!.heardAt - since) : Infinity;
  }

  /** Ends the doubt. Glued text needs no full proof, so that a short timeout does not fail it. */
  decide(isProven: boolean, isQuiet = false): boolean {
    if (isProven && this.#hasReturned) this.line.onPrompt();
    return this.isAnswer = isProven || (isQuiet && this.isGlued);
  }

  /** Whether the port is at the same line again, as it is at a prompt. */
  get #hasReturned(): boolean {
    const { text } = this.line;
    return this.isInked && this.printed.text.endsWith(text) && !PROGRESS.test(text);
  }
}

/** Whether a line looks like a shell's prompt, and like nothing else. */
export function isPromptLike(text: string): boolean {
  return looksLikePrompt(text) && !PROGRESS.test(text) && !BEFORE_NUMBER.test(text);
}
