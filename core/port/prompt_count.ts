/** A line with text, or a write of nothing but line ends. */
const COMMANDS = /^[\r\n]+$|[^\r\n][\r\n]/g;

/**
 * The prompts that have come since a write, against those that its lines call for. It is only a
 * hint: a line of data gets none, and a key or a CRLF may get one too many.
 */
export class PromptCount {
  came = 0;
  /** Whether one has come after the write's echo, which no spare one from before it can. */
  followsEcho = false;

  constructor(private readonly due: number = 0) {}

  add(wasEchoed: boolean): void {
    this.came++;
    this.followsEcho ||= wasEchoed;
  }

  /** `earlier` of them may have been those of the commands before the write. */
  missing(earlier: number): number {
    return Math.max(this.due + earlier - this.came, 0);
  }
}

export function commandsIn(text: string): number {
  return text.match(COMMANDS)?.length ?? 0;
}
