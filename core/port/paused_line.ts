import { PrintedLine } from "./printed_line.ts";

/** An unfinished line of the board's own text, other than a known prompt. */
export interface OpenLine {
  text: string;
  /** Whether a claim has taken it to its end, as a plan takes a question before it replies. */
  isClaimed: boolean;
  /** The byte that ends it. Where lines end in LF, a CR only starts to write one over. */
  lastByte: number;
}

/**
 * What the rest of the line is taken for. `guess` is the answer for want of another, and `rival`
 * may be the answer although another has come.
 */
export type Rest = "answer" | "guess" | "rival" | "stale";

type Line = Pick<PrintedLine, "text" | "offsets">;

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

/** The end of an unfinished line that shows work under way: dots, or a bar after a label. */
export const PROGRESS = /\.\. *$|[ [][#=]{2,}>?$/;

const MAX_LINES = 64;
const MAX_PROMPTS = 16;

const DOT = 0x2e;

/**
 * A line at which the port stood still when a write was made. If it is a prompt, as `Name: ` is, its
 * rest is the answer. If it has only paused, as `Self test: ` may, its rest answers nothing.
 */
export class PausedLine {
  rest: Rest | undefined;
  /** Where what may be the answer starts, if that is after the rest. */
  answerAt: number | undefined;
  #endedAt: number | undefined;
  /** Where the bytes that it has taken end. */
  #takenTo = 0;
  #isInked = false;
  /** Whether it went on so soon that the write may have caused that. */
  #isSoon: boolean | undefined;
  readonly #printed = new PrintedLine();
  /** The lines that have followed it. */
  readonly #lines: Line[] = [];

  /** Undefined where the port stands at no such line. `last` is that of the write before. */
  static at(
    open: OpenLine | undefined,
    soonUntil: number,
    last?: PausedLine,
  ): PausedLine | undefined {
    if (!last) return open && new PausedLine(open, soonUntil, []);
    const { line, prompts } = last;
    if (last.#endedAt === undefined && (!last.#isInked || /^\.+$/.test(last.#printed.text))) {
      return new PausedLine({ ...line, text: line.text + last.#printed.text }, soonUntil, prompts);
    }
    const wasAnswered = last.#hasReturned || last.rest === "answer" ||
      (last.rest === "guess" && last.#isSoon);
    const known = wasAnswered ? [line.text, ...prompts].slice(0, MAX_PROMPTS) : prompts;
    // A port that has left its answer unfinished may end no lines at all.
    const isUsual = last.rest && last.#endedAt === undefined && open && !PROGRESS.test(open.text);
    return open && new PausedLine(open, soonUntil, isUsual ? [open.text] : known);
  }

  /** The `prompts` are earlier such lines, which the port went on from with an answer. */
  private constructor(
    private readonly line: OpenLine,
    private readonly soonUntil: number,
    private readonly prompts: string[],
  ) {
    if (/\?(?!\w)/.test(line.text) || prompts.includes(line.text)) this.rest = "answer";
  }

  /** Whether text has come that may or may not be the answer. */
  get isInDoubt(): boolean {
    return !this.rest && this.#isInked && (this.#endedAt !== undefined || !this.#mayAsk);
  }

  /** Where the rest ends, so far. */
  get end(): number {
    return this.#endedAt ?? this.#takenTo - 1;
  }

  /** Takes the byte at `at`, which came at the time `heardAt`. */
  take(byte: number, at: number, heardAt: number): void {
    this.#isSoon ??= heardAt <= this.soonUntil && byte !== DOT;
    this.#takenTo = at + 1;
    const printed = this.#printed;
    const isEnd = printed.add(byte, at) === "ended";
    if (this.#endedAt === undefined) {
      this.#isInked ||= printed.inkedTo > 0;
      if (byte === this.line.lastByte) this.#end(at);
    } else if (isEnd && !this.rest && printed.inkedTo > 0 && this.#lines.length < MAX_LINES) {
      this.#lines.push({ text: printed.text, offsets: printed.offsets });
    }
    if (isEnd) printed.clear();
  }

  /** How long further text is worth waiting for. `prompt` is the port's, if that is known. */
  patienceMs(prompt?: string): number {
    if (this.#hasReturned || this.#afterPrompt(prompt) !== undefined) return 0;
    return this.#lines.length === 0 && this.#isNoAnswer ? Infinity : LATE_MS;
  }

  decide(prompt: string | undefined, isQuiet: boolean): void {
    const afterPrompt = this.#afterPrompt(prompt);
    // Lines that one prompt ends are one answer.
    const isPrompted = afterPrompt === undefined && isQuiet && this.#printed.inkedTo > 0;
    const isFollowed = afterPrompt !== undefined || (this.#lines.length > 0 && !isPrompted);
    if (this.#hasReturned) this.rest = "answer";
    else if (this.#isNoAnswer) this.rest = isPrompted ? "rival" : "stale";
    else this.rest = isFollowed ? "rival" : "guess";
    if (this.rest === "stale" || this.rest === "rival") this.answerAt = afterPrompt ?? this.end + 1;
  }

  #end(at: number): void {
    this.#endedAt = at;
    if (!this.#isInked || (this.#isSoon && this.line.isClaimed)) this.rest = "answer";
  }

  /** Whether anything speaks for a question. */
  get #mayAsk(): boolean {
    return this.#isSoon || (this.line.isClaimed && !PROGRESS.test(this.line.text));
  }

  /** Text that has not ended may be the whole answer of a port that ends no lines. */
  get #isNoAnswer(): boolean {
    return !this.#mayAsk && (this.#endedAt !== undefined || PROGRESS.test(this.line.text));
  }

  /** Whether the port stands at this prompt again, or at an earlier one. A log line may follow it. */
  get #hasReturned(): boolean {
    const [{ text }, standing] = [this.line, this.#printed.text];
    if (this.#endedAt === undefined) return false;
    if (standing === text || this.prompts.includes(standing)) return true;
    if (!this.#mayAsk || PROGRESS.test(text)) return false;
    return shapeOf(standing) === shapeOf(text) ||
      (/[^\w\s] $/.test(text) && this.#lines.some((line) => line.text.startsWith(text)));
  }

  /** Where text follows a prompt, which has then ended all that came before. */
  #afterPrompt(prompt = this.#printed.text): number | undefined {
    if (this.#endedAt === undefined || !prompt.trim()) return undefined;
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
