import { LATIN_1 } from "../match/encoding.ts";
import { CR, ESC, isLineEnd, LF } from "../match/regex/characters.ts";
import type { Echoes } from "./echoes.ts";
import type { Port } from "./link.ts";
import { PausedLine } from "./paused_line.ts";
import { isPromptLike, type Prompts, shapeOf } from "./prompts.ts";
import { isNoise, plainText, screenText } from "./quoting.ts";
import type { Unread } from "./unread.ts";

/** Before a command, a line may pause for this many times the port's `settle_ms`. */
const LINE_PAUSE = 20;
/** A port that has left this many kinds of line unfinished is not waited for. */
const MAX_WAITS = 8;
/** Of a line that goes on through many writes. */
const MAX_LENGTH = 1024;

/** Less than this may be the end of a binary answer. */
const WORD = /[a-z]{3}/i;

/** Finds the line that a port has left unfinished, unless that is its prompt. */
export class OpenLines {
  /** Those that have not ended in their time, by their shape. */
  readonly #waitedFor = new Set<string>();

  constructor(private readonly port: Port & { echoes: Echoes; prompts: Prompts; unread: Unread }) {}

  /** Gives a line time to end, and tells whether there was one. No line is waited for twice. */
  async awaitEnd(signal: AbortSignal): Promise<boolean> {
    const { link, unread } = this.port;
    const shape = (): string => shapeOf(this.#text);
    const isOpen = (): boolean =>
      this.#mayHavePaused(this.#text) && !isPromptLike(this.#text) &&
      this.#waitedFor.size < MAX_WAITS &&
      !this.#waitedFor.has(shape());
    if (unread.isBinary || !link.isQuiet || !isOpen()) return false;
    await link.settle({ signal, quietMs: () => (isOpen() ? LINE_PAUSE : 1) * link.settleMs });
    if (isOpen()) this.#waitedFor.add(shape());
    return true;
  }

  /** The line at which the port stands, for a write. `last` is that of the write before. */
  paused(last: PausedLine | undefined): PausedLine | undefined {
    const { echoes, inbox, link, prompts } = this.port;
    const isUnended = last && !last.hasEnded && !echoes.wasEchoed;
    const isCarried = isUnended && !last.isAnswer;
    const text = (isCarried ? last.line.text.slice(-MAX_LENGTH) : "") + this.#text;
    if (!this.#mayHavePaused(text)) return undefined;
    const kept = inbox.slice(0);
    const hasLf = kept.lastIndexOf(LF) >= 0;
    return new PausedLine({
      text,
      mayEndInCr: !hasLf && kept.lastIndexOf(CR) >= 0,
      mayBeWhole: !hasLf || (!!echoes.turn && !echoes.hasEndedOwnLine),
      heardAt: link.heardAt,
      writtenAt: link.now(),
      quietAt: isCarried ? -Infinity : link.quietAt,
      gluedMs: (isUnended && last.isAnswer ? 1 : LINE_PAUSE) * link.settleMs,
      onPrompt: () => prompts.prove(text),
    }, echoes.printed);
  }

  /** The unfinished line. It is empty where that is an echo, noise or a binary answer. */
  get #text(): string {
    const { echoes, encoding, inbox, unread } = this.port;
    if (!echoes.isMidLine) return unread.isBinary ? "" : this.#redrawnText;
    const { text, offsets } = echoes.printed;
    const from = offsets.findLastIndex((at) => at < (unread.bytesClaimedTo ?? 0)) + 1;
    if (unread.isBinary && !WORD.test(text.slice(from))) return "";
    return isNoise(plainText(inbox.slice(offsets[from]), encoding)) ? "" : text.slice(from);
  }

  /** What a terminal still shows of a line whose cursor has moved back, as a spinner's does. */
  get #redrawnText(): string {
    const { echoes, inbox } = this.port;
    const tail = inbox.slice(Math.max(echoes.turn?.at ?? echoes.start, inbox.end - MAX_LENGTH));
    const line = tail.subarray(tail.findLastIndex(isLineEnd) + 1);
    const isRedrawn = line.includes(ESC) && echoes.spokeSince(inbox.end - line.length);
    return isRedrawn ? screenText(line, LATIN_1) : "";
  }

  #mayHavePaused(text: string): boolean {
    const { echoes, prompts } = this.port;
    return text.trim() !== "" && !prompts.isCertain(text, echoes.isEchoing);
  }
}
