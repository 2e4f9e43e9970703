import type { Echoes } from "./echoes.ts";

/** How long the answer to a command may lag behind late text from before it. */
export const LATE_MS = 1000;

/** The answer to a command, which had not ended when the next write was made. */
export class LateAnswer {
  /** Where it ended, once further text has shown that. */
  endedAt: number | undefined;
  /** Whether it may still be coming. */
  isAwaited = true;
  /** Where the first prompt after the write ended. */
  #promptedAt: number | undefined;

  private constructor(private readonly echoes: Echoes, private readonly isOverdue: boolean) {}

  /**
   * Undefined where nothing would show its end: a prompt does, or else its first line if it
   * `isOverdue`, which is to say that its time ran out in silence.
   */
  static on(echoes: Echoes, isOverdue: boolean): LateAnswer | undefined {
    const canTell = echoes.prompt || (isOverdue && !echoes.isEchoing);
    return canTell ? new LateAnswer(echoes, isOverdue) : undefined;
  }

  /** Looks at the port after each byte. The answer is over when more follows its end. */
  advance(): void {
    if (!this.isAwaited) return;
    const { echoes } = this;
    const { text, offsets, inkedTo } = echoes.printed;
    if (!echoes.prompt) {
      if (inkedTo > 0 && echoes.hasEndedOwnLine) this.endedAt = offsets[0];
    } else if (this.#promptedAt === undefined) {
      if (text === echoes.prompt) this.#promptedAt = offsets.at(-1)! + 1;
      if (this.isOverdue) this.endedAt = this.#promptedAt;
    } else if (inkedTo > this.#promptedAt) this.endedAt = this.#promptedAt;
    this.isAwaited = this.endedAt === undefined;
  }

  /** No more has come, so all since the write is its own answer. */
  giveUp(): void {
    if (this.#promptedAt === undefined) this.echoes.forgetPrompt();
    this.isAwaited = false;
  }
}
