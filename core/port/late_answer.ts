import type { Echoes } from "./echoes.ts";
import type { Prompts } from "./prompts.ts";

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

/** What is known of a command when the next write is made. */
interface Earlier {
  /** Its time ran out in silence. */
  isOverdue: boolean;
  /** How many prompts have yet to come, for it and for the commands before it. */
  prompts: number;
  /** The next write is a command too, and nothing hints that the earlier ones are over. */
  owesPrompt: boolean;
}

/** The answer to a command, which had not ended when the next write was made. */
export class LateAnswer {
  /** Where it ended, once further text has shown that. */
  endedAt: number | undefined;
  /** Whether it may still be coming. */
  isAwaited = true;
  /** Whether a prompt is missing, so that either command may have had none. */
  isUnsure = false;
  /** Where the latest of the earlier commands' prompts ended, and how many have come. */
  #promptedAt: number | undefined;
  #prompts = 0;

  constructor(
    private readonly port: { echoes: Echoes; prompts: Prompts },
    private readonly earlier: Earlier,
  ) {}

  /** Whether anything would show its end: a prompt does, or else an overdue one's first line. */
  get canTell(): boolean {
    const { echoes, prompts } = this.port;
    return !!prompts.current || (this.earlier.isOverdue && !echoes.isEchoing);
  }

  /** How many of the prompts after the write may be the earlier commands'. */
  get prompts(): number {
    return this.isAwaited || this.endedAt !== undefined ? this.#owed : 0;
  }

  /** An echo shows better than any count where the earlier commands end. */
  get #owed(): number {
    return this.port.echoes.isEchoing ? 1 : this.earlier.prompts;
  }

  /** Looks at the port after each byte. The answer is over when more follows its end. */
  advance(endsPrompt: boolean): void {
    const { echoes, prompts } = this.port;
    const { offsets, inkedTo } = echoes.printed;
    this.isUnsure &&= inkedTo <= this.#promptedAt!;
    if (!this.isAwaited) return;
    if (!prompts.current) {
      if (inkedTo > 0 && echoes.hasEndedOwnLine) this.endedAt = offsets[0];
      this.isAwaited = this.endedAt === undefined;
      return;
    }
    if (endsPrompt && this.#prompts < this.#owed) {
      [this.#promptedAt, this.#prompts] = [offsets.at(-1)! + 1, this.#prompts + 1];
    }
    if (this.#promptedAt === undefined) return;
    if (this.earlier.isOverdue || inkedTo > this.#promptedAt) this.endedAt = this.#promptedAt;
    this.isAwaited = this.#prompts < this.#owed || this.endedAt !== this.#promptedAt;
  }

  /** No more has come. A busy board may have missed the write, which only an echo rules out. */
  giveUp(): void {
    const { echoes, prompts } = this.port;
    this.isAwaited = false;
    if (this.#promptedAt === undefined) return prompts.forgetCurrent();
    this.isUnsure = this.earlier.owesPrompt && !echoes.isEchoing && !echoes.wasEchoed;
    if (this.isUnsure) this.endedAt = this.#promptedAt;
  }
}
