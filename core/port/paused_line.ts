import { PrintedLine } from "./printed_line.ts";

/** An unfinished line of the board's own text, other than a known prompt. */
export interface OpenLine {
  text: string;
  /** Whether a claim has taken it to its end, as a plan takes a question before it replies. */
  isClaimed: boolean;
}

type Line = Pick<PrintedLine, "text" | "offsets">;

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

const MAX_LINES = 64;

const UNDER_WAY = /\.\. *$/;

/**
 * A line at which the port stood still when a write was made. If it is a prompt, as `Name: ` is, its
 * rest is the answer. If it has only paused, as `Self test: ` may, its rest answers nothing.
 */
export class PausedLine {
  /** Where the answer starts, once the line is known to have paused. */
  answerAt: number | undefined;
  readonly #line: OpenLine;
  /** How many signs of a prompt it has: it was claimed, and it went on soon after the write. */
  #signs: number | undefined;
  #isDecided: boolean;
  /** Whether it also stood at the write before, and has been printed anew since. */
  readonly #recurs: boolean;
  #endedAt: number | undefined;
  readonly #printed = new PrintedLine();
  /** The lines that have followed it. */
  readonly #lines: Line[] = [];

  /** Undefined where the port stands at no such line. */
  static at(
    open: OpenLine | undefined,
    soonUntil: number,
    last?: PausedLine,
  ): PausedLine | undefined {
    const goesOn = last && last.#endedAt === undefined && /^\.*$/.test(last.#printed.text);
    const line = goesOn ? { ...last.#line, text: last.#line.text + last.#printed.text } : open;
    const recurs = last && (goesOn ? last.#recurs : last.#isAtItAgain);
    return line && new PausedLine(line, soonUntil, recurs === true);
  }

  private constructor(line: OpenLine, private readonly soonUntil: number, recurs: boolean) {
    this.#line = line;
    this.#isDecided = this.#recurs = recurs;
  }

  /** Whether text has ended the line that may or may not be the answer. */
  get isInDoubt(): boolean {
    return !this.#isDecided && this.#endedAt !== undefined;
  }

  /** Takes the byte at `at`, which came at the time `heardAt`. */
  take(byte: number, at: number, heardAt: number): void {
    const { text, isClaimed } = this.#line;
    this.#signs ??= Number(isClaimed && !UNDER_WAY.test(text)) + Number(heardAt <= this.soonUntil);
    const printed = this.#printed;
    if (printed.add(byte, at) !== "ended") return;
    if (this.#endedAt === undefined) {
      this.#endedAt = at;
      this.#isDecided ||= this.#signs === 2 || printed.inkedTo === 0;
    } else if (this.isInDoubt && printed.inkedTo > 0 && this.#lines.length < MAX_LINES) {
      this.#lines.push({ text: printed.text, offsets: printed.offsets });
    }
    printed.clear();
  }

  /** How long further text is worth waiting for. `prompt` is the port's, if that is known. */
  patienceMs(prompt?: string): number {
    if (this.#isAtItAgain || this.#afterPrompt(prompt) !== undefined) return 0;
    return this.#signs === 0 && this.#lines.length === 0 ? Infinity : LATE_MS;
  }

  /** A second answer shows that the first was none, unless one prompt ends them both. */
  decide(prompt: string | undefined, isQuiet: boolean): void {
    this.#isDecided = true;
    if (this.#isAtItAgain) return;
    const isFollowed = this.#lines.length > 0 && !(isQuiet && this.#printed.inkedTo > 0);
    this.answerAt = this.#afterPrompt(prompt) ??
      (isFollowed || this.#signs === 0 ? this.#endedAt! + 1 : undefined);
  }

  get #isAtItAgain(): boolean {
    return this.#endedAt !== undefined && shapeOf(this.#printed.text) === shapeOf(this.#line.text);
  }

  /** Where text follows a prompt, which has then ended all that came before. */
  #afterPrompt(prompt = this.#printed.text): number | undefined {
    if (!prompt.trim()) return undefined;
    const line = [...this.#lines, this.#printed].find(({ text }) =>
      text.startsWith(prompt) && text.trim() !== prompt.trim()
    );
    return line?.offsets[prompt.length];
  }
}

/** Lines that differ only in their numbers count as one. */
export function shapeOf(text: string): string {
  return text.trim().replace(/\d+/g, "0");
}
