import { LATIN_1 } from "../match/encoding.ts";
import { CR, ESC, isLineEnd, LF, textOf } from "../match/regex/characters.ts";
import { ScreenView } from "../match/screen_view.ts";
import type { Echoes } from "./echoes.ts";
import type { Port } from "./link.ts";
import { isPromptLike, PausedLine, shapeOf } from "./paused_line.ts";
import { isNoise, plainText } from "./quoting.ts";
import type { Unread } from "./unread.ts";

/** Before a command, a line may pause for this many times the port's `settle_ms`. */
const LINE_PAUSE = 20;
/** A port that has left this many kinds of line unfinished is not waited for. */
const MAX_WAITS = 8;
const MAX_PROMPTS = 64;
/** Of a line that goes on through many writes. */
const MAX_LENGTH = 1024;

/** What makes a sign the end of an arrow or a bar. */
const SHAFT = /[-=#]$/;
/** Less than this may be the end of a binary answer. */
const WORD = /[a-z]{3}/i;

/** Tells the lines that a port leaves unfinished from its prompts, for as long as one image runs. */
export class OpenLines {
  /** The lines that have proved to be prompts. */
  readonly #prompts = new Set<string>();
  /** Those that have not ended in their time, by their shape. */
  readonly #waitedFor = new Set<string>();

  constructor(private readonly port: Port & { echoes: Echoes; unread: Unread }) {}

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
    const { echoes, inbox, link } = this.port;
    const isUnended = last && !last.hasEnded && !echoes.wasEchoed;
    const isCarried = isUnended && !last.isAnswer;
    const text = (isCarried ? last.line.text.slice(-MAX_LENGTH) : "") + this.#text;
    if (!this.#mayHavePaused(text)) return undefined;
    const hasLf = inbox.slice(0).lastIndexOf(LF) >= 0;
    return new PausedLine({
      text,
      lastByte: hasLf ? LF : CR,
      mayBeWhole: !hasLf || (!!echoes.turn && !echoes.hasEndedOwnLine),
      heardAt: link.heardAt,
      writtenAt: link.now(),
      quietAt: isCarried ? -Infinity : link.quietAt,
      gluedMs: (isUnended && last.isAnswer ? 1 : LINE_PAUSE) * link.settleMs,
      onPrompt: () => this.#prompts.size < MAX_PROMPTS && this.#prompts.add(text),
    }, echoes.printed);
  }

  /** The unfinished line. It is empty where that is an echo, noise or a binary answer. */
  get #text(): string {
    const { echoes, encoding, inbox, unread } = this.port;
    if (!echoes.isMidLine) return unread.isBinary ? "" : this.#redrawnText;
    const { text, offsets } = echoes.printed;
    const from = unread.isBinary ? offsets.findLastIndex((at) => at < unread.claimedTo) + 1 : 0;
    if (unread.isBinary && !WORD.test(text.slice(from))) return "";
    return isNoise(plainText(inbox.slice(offsets[from]), encoding)) ? "" : text.slice(from);
  }

  /** What a terminal still shows of a line whose cursor has moved back, as a spinner's does. */
  get #redrawnText(): string {
    const { echoes, inbox } = this.port;
    const tail = inbox.slice(Math.max(echoes.turn?.at ?? echoes.start, inbox.end - MAX_LENGTH));
    const line = tail.subarray(tail.findLastIndex(isLineEnd) + 1);
    if (!line.includes(ESC) || !echoes.spokeSince(inbox.end - line.length)) return "";
    const shown = new ScreenView({ at: 0, before: LF }, LATIN_1);
    shown.feed(line, 0);
    return textOf(shown.codes.slice(1));
  }

  #mayHavePaused(text: string): boolean {
    if (!text.trim() || this.#prompts.has(text)) return false;
    const { declared: { prompt }, isEchoing } = this.port.echoes;
    const [line, sign] = [text.trim(), prompt?.trim()];
    if (sign) return !line.endsWith(sign) || SHAFT.test(line.slice(0, -sign.length));
    // A bare sign is no label for anything, and a port that echoes has a shell.
    return !isPromptLike(text) || (/\w/.test(text) && !isEchoing);
  }
}
