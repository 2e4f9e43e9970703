import type { Echoes } from "./echoes.ts";
import type { Prompts } from "./prompts.ts";

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

/** What is known of a command when the next write is made. */
interface Earlier {
  /** Its time ran out in silence. */
  isOverdue: boolean;
  /** The next write is a command too, and no prompt has come between the two. */
  owesPrompt: boolean;
}

/** The answer to a command, which had not ended when the next write was made. */
export class LateAnswer {
  /** Where it ended, once further text has shown that. */
  endedAt: number | undefined;
  /** Whether it may still be coming. */
  isAwaited = true;
  /** Whether only one prompt has followed the two commands, so that either may have had none. */
  isUnsure = false;
  /** Where the first prompt after the write ended. */
  #promptedAt: number | undefined;

  constructor(
    private readonly port: { echoes: Echoes; prompts: Prompts },
    private readonly earlier: Earlier,
  ) {}

  /** Whether anything would show its end: a prompt does, or else an overdue one's first line. */
  get canTell(): boolean {
    const { echoes, prompts } = this.port;
    return !!prompts.current || (this.earlier.isOverdue && !echoes.isEchoing);
  }

  /** Whether the first prompt after the write may have been its own. */
  get tookPrompt(): boolean {
    return this.isAwaited || this.endedAt !== undefined;
  }

  /** Looks at the port after each byte. The answer is over when more follows its end. */
  advance(): void {
    const { echoes, prompts } = this.port;
    const { text, offsets, inkedTo } = echoes.printed;
    this.isUnsure &&= inkedTo <= this.#promptedAt!;
    if (!this.isAwaited) return;
    if (!prompts.current) {
      if (inkedTo > 0 && echoes.hasEndedOwnLine) this.endedAt = offsets[0];
    } else if (this.#promptedAt === undefined) {
      if (text === prompts.current) this.#promptedAt = offsets.at(-1)! + 1;
      if (this.earlier.isOverdue) this.endedAt = this.#promptedAt;
    } else if (inkedTo > this.#promptedAt) this.endedAt = this.#promptedAt;
    this.isAwaited = this.endedAt === undefined;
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
