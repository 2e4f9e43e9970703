import type { Inbox } from "../match/inbox.ts";
import type { Backlog, Earlier } from "./backlog.ts";
import type { Echoes } from "./echoes.ts";
import type { Prompts } from "./prompts.ts";

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

/** The answer to a command, which had not ended when the next write was made. */
export class LateAnswer {
  /** Where it ended, once further text has shown that. */
  endedAt: number | undefined;
  /** Whether it may still be coming. */
  isAwaited = true;
  /** Whether a prompt is missing, so that either command may have had none. */
  isUnsure = false;
  /** Where the latest of the earlier commands' prompts ended. */
  #promptedAt: number | undefined;
  /** Whether a line came before that. */
  #hasText = false;
  /** Whether text has come after it, other than what is known for a log line. */
  #goesOn = false;
  #promptsBeforeEcho = 0;
  #isExcused = false;

  constructor(
    private readonly port: { echoes: Echoes; inbox: Inbox; prompts: Prompts },
    private readonly backlog: Backlog,
    private readonly earlier: Earlier,
  ) {}

  /** Whether anything would show its end: a prompt does, or else an overdue one's first line. */
  get canTell(): boolean {
    const { echoes, prompts } = this.port;
    return !!prompts.current || (this.earlier.isOverdue && !echoes.isEchoing);
  }

  /** How many of the prompts after the write may be the earlier commands'. */
  get prompts(): number {
    if (this.#isEchoedAtPrompt) return this.#promptsBeforeEcho;
    if (this.isAwaited && (this.#isLikely || this.backlog.came === 0)) return this.earlier.missing;
    return this.endedAt === undefined ? 0 : this.#owed;
  }

  /** How long a pause shows that no more of it will come. None does of a command that is at work. */
  get patienceMs(): number {
    return this.#awaitsPrompt && !this.#standsInText ? Infinity : LATE_MS;
  }

  /** Whether it may yet have been the write's own answer, with a log line after its prompt. */
  get isDisputed(): boolean {
    return this.endedAt !== undefined && this.#hasText && !this.#isProven;
  }

  /** Looks at the port after each byte. `ended` is the line that the byte has ended, if any. */
  advance(endsPrompt: boolean, ended?: string): void {
    const { echoes, prompts } = this.port;
    const { offsets, inkedTo } = echoes.printed;
    this.isUnsure &&= inkedTo <= this.#promptedAt!;
    if (!echoes.wasEchoed) this.#promptsBeforeEcho = this.backlog.came;
    if (!this.isAwaited) return;
    if (!prompts.current) {
      if (inkedTo > 0 && echoes.hasEndedOwnLine) this.endedAt = offsets[0];
      this.isAwaited = this.endedAt === undefined;
      return;
    }
    if (endsPrompt && !this.#isProven) {
      this.#promptedAt = offsets.at(-1)! + 1;
      [this.#hasText, this.#goesOn] = [echoes.hasEndedOwnLine, false];
    }
    if (this.#promptedAt === undefined) return;
    if (ended !== undefined) this.#goesOn ||= prompts.mayBeAnswer(ended);
    if (this.#isProven || this.earlier.isOverdue || (this.#isLikely && this.#goesOn)) {
      this.endedAt = this.#promptedAt;
      this.isAwaited = !this.#isProven && this.backlog.came < this.#owed;
    }
  }

  /** No more has come. A busy board may have missed the write, or may hang in it. */
  giveUp(): void {
    const { earlier, port: { echoes } } = this;
    this.isAwaited = false;
    if (this.#promptedAt === undefined) return this.#giveUpOnPrompt();
    const goesOn = this.#goesOn || this.#standsInText;
    // A terminal's driver echoes a command that no shell has read yet.
    const mayBeUnread = !(echoes.isEchoing || echoes.wasEchoed) ||
      (earlier.isAtWork && earlier.line?.echoedAt !== undefined);
    this.isUnsure = !goesOn && this.#isCommand && earlier.isUnprompted && mayBeUnread &&
      !this.#isExcused;
    if (goesOn || this.isUnsure) this.endedAt = this.#promptedAt;
  }

  /** The plan has taken an answer without it. Prompts that do come still count. */
  excuse(): void {
    this.#isExcused = true;
    this.backlog.isHandedOver = this.backlog.came === 0;
  }

  #giveUpOnPrompt(): void {
    const { backlog, port: { inbox, prompts } } = this;
    if (this.#awaitsPrompt) [this.isUnsure, this.endedAt] = [true, inbox.end];
    else if (backlog.isHandedOver) prompts.forgetCurrent();
    else backlog.isHandedOver = this.#isLikely;
  }

  get #owed(): number {
    return Math.max(this.earlier.missing, 1);
  }

  /** A key or a bare Enter is often meant for the command that is at work. */
  get #isCommand(): boolean {
    const { isCommand, text } = this.port.echoes.turn!;
    return isCommand && text.trim() !== "";
  }

  get #isLikely(): boolean {
    return !!this.port.prompts.current && this.backlog.followsWork && !this.#isExcused;
  }

  get #awaitsPrompt(): boolean {
    const mayNeverCome = this.backlog.hasGoneWithout && this.#promptedAt === undefined;
    return this.#isLikely && this.#isCommand && !mayNeverCome;
  }

  /** By the write's own prompt, or by its echo, which shows that better than any count. */
  get #isProven(): boolean {
    return this.backlog.came > this.#owed || this.#isEchoedAtPrompt;
  }

  get #isEchoedAtPrompt(): boolean {
    return this.port.echoes.wasEchoed && this.#promptsBeforeEcho > 0;
  }

  get #standsInText(): boolean {
    return this.port.echoes.printed.inkedTo > (this.#promptedAt ?? Infinity);
  }
}
