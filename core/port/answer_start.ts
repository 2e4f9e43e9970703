import { quote } from "../match/claim.ts";
import { LATIN_1 } from "../match/encoding.ts";
import type { Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import type { Echoes } from "./echoes.ts";
import { LateAnswer } from "./late_answer.ts";
import type { Port } from "./link.ts";
import type { OpenLines } from "./open_lines.ts";
import type { PausedLine } from "./paused_line.ts";
import type { Prompts } from "./prompts.ts";
import type { Unread } from "./unread.ts";

/**
 * Why text that has come may not be the latest write's answer yet.
 * - `late`: the command before this one has not finished its answer.
 * - `paused`: it ends a line that began before this write, and that may be no prompt.
 * - `echo`: the port echoes, and has not yet echoed this write.
 * - `first`: it is not yet known whether the port echoes.
 */
export type Doubt = "late" | "paused" | "echo" | "first";

export const IF_QUESTION =
  "If that line is a question, set `echo: false` on the plan's step that " +
  "takes its answer, or have it declared as the port's `prompt`. " +
  "If not, wait for the whole line before the write.";

const IF_NO_PROMPT = "If the command before gets no prompt, as one that starts a stream or " +
  "asks a question, set `echo: false` on the plan's step that takes this answer. " +
  "If it gets one, wait for that before the write.";

/** Follows one boot of a port, and tells where the answer to the latest write starts. */
export class AnswerStart {
  #paused: PausedLine | undefined;
  #late: LateAnswer | undefined;
  /** Whether the write found a line unfinished, so that only a rest of that shows a late answer. */
  #wasMidLine = false;
  /** Whether the write followed a claim on bytes, and found no label waiting. */
  #followsBytes = false;
  /** How many prompts have come since the write, and how many its own lines call for. */
  #prompts = { came: 0, due: 0 };
  /** Whether a wait for the answer has run out. */
  #isOverdue = false;
  /** Whether the command before timed out, and had said nothing. */
  #followsTimeout = false;
  #seen: number;

  constructor(
    private readonly port:
      & Port
      & { echoes: Echoes; openLines: OpenLines; prompts: Prompts; unread: Unread },
  ) {
    this.#seen = port.inbox.end;
  }

  /** Notes a write, just before it is made. */
  sent(bytes: Uint8Array, isText: boolean): void {
    this.update();
    const { echoes, openLines, unread } = this.port;
    const [paused, previous] = [openLines.paused(this.#paused), echoes.turn];
    this.#wasMidLine = echoes.printed.inkedTo > 0;
    this.#followsTimeout = this.#isOverdue && !!previous && !echoes.spokeSince(previous.at);
    this.#isOverdue = false;
    const { came, due } = this.#prompts;
    const hasEnded = came >= due + (this.#lateAnswer?.tookPrompt ? 1 : 0);
    echoes.sent(bytes, isText);
    const { isBinary, isCommand, text } = echoes.turn!;
    this.#followsBytes = unread.bytesClaimedTo !== undefined && !paused?.isLabel;
    // A shell does not print its prompt again for a key, such as Tab.
    this.#paused = paused?.isPromptLike && !isCommand ? undefined : paused;
    const owesPrompt = isCommand && came === 0;
    const late = new LateAnswer(this.port, { isOverdue: this.#followsTimeout, owesPrompt });
    this.#late = previous?.isCommand && !hasEnded && !isBinary && late.canTell ? late : undefined;
    this.#prompts = { came: 0, due: text.match(/\r\n?|\n/g)?.length ?? 0 };
  }

  /** Catches up with what has arrived. */
  update(): void {
    const { echoes, inbox, link, prompts } = this.port;
    if (this.#seen === inbox.end) return;
    for (const byte of inbox.slice(this.#seen)) {
      const at = this.#seen++;
      const before = echoes.printed.text;
      echoes.take(byte, at);
      this.#paused?.take(byte, at, link.heardAt);
      this.#lateAnswer?.advance();
      if (echoes.printed.text === prompts.current && before !== prompts.current) {
        this.#prompts.came++;
      }
    }
  }

  /** Where the answer starts at the earliest, if that is later than the write, and why. */
  get place(): (Place & { reason: string }) | undefined {
    const [echo, lateTo, rest] = [this.port.echoes.echoEnd, this.#lateAnswer?.endedAt, this.rest];
    if (echo && echo.at >= (lateTo ?? 0)) {
      return { ...echo, reason: "it came before the command's echo" };
    }
    if (lateTo !== undefined) {
      const reason = this.#lateAnswer!.isUnsure
        ? "only one prompt followed two commands, so it may answer the first"
        : "it was the late answer to the command before";
      return { at: lateTo, before: LF, reason };
    }
    if (rest?.isAnswer !== false) return undefined;
    return { at: rest.restTo, before: LF, reason: `it ${wentOnWith(this.#textOf(rest))}` };
  }

  /** The line that paused, if it has gone on with text that is not known to be an echo or the answer. */
  get rest(): PausedLine | undefined {
    const paused = this.#paused;
    return paused?.isInked && !paused.isAnswer && !this.port.echoes.wasEchoed ? paused : undefined;
  }

  /** The rest of a line that paused, where the answer is taken to start after that. */
  get droppedRest(): { to: number; line: string } | undefined {
    const { rest } = this;
    if (!rest || (this.place?.at ?? 0) < rest.restTo) return undefined;
    return { to: rest.restTo, line: this.#textOf(rest) };
  }

  /** What to do, where the text before `place` may yet have been the answer. */
  get advice(): string | undefined {
    return this.#lateAnswer?.isUnsure ? IF_NO_PROMPT : this.droppedRest && IF_QUESTION;
  }

  /** Whether what has come since the write is a part of a binary exchange, and so of no line. */
  get isBinary(): boolean {
    return this.#followsBytes || !!this.#paused?.isFollowedByBytes;
  }

  /** Text from here on shows that the board has outlived the write. */
  get lifeFrom(): number {
    const { rest } = this;
    return Math.max(this.place?.at ?? 0, rest && !rest.isLively ? rest.restTo : 0);
  }

  /** About text that starts at `at`. */
  doubtAbout(at: number): Doubt | undefined {
    if (this.#lateAnswer?.isAwaited) return "late";
    const { rest } = this;
    return rest && rest.isAnswer === undefined && at < rest.restTo
      ? "paused"
      : this.port.echoes.doubt;
  }

  /** When the `rest` will have proved to be the answer, unless more comes. */
  get provenAt(): number {
    const { link } = this.port;
    return Math.max(link.quietAt, link.heardAt + this.rest!.proofMs);
  }

  /** Ends a doubt that is waited on no longer. Returns false if the text still does not count. */
  waive(doubt: Doubt): boolean {
    const { echoes, link } = this.port;
    if (doubt === "late") return (this.#late!.giveUp(), true);
    if (doubt !== "paused") return echoes.waive(this.#followsTimeout);
    return this.rest!.decide(this.rest!.isGlued || link.now() >= this.provenAt);
  }

  /** The latest command got no answer in its time, so that may still come. */
  noteTimeout(): void {
    this.#isOverdue = true;
  }

  /** The prompt, if the port has ended the latest command with one and stands there. */
  get restingPrompt(): string | undefined {
    const { echoes: { ownLine, printed, wasEchoed }, prompts } = this.port;
    if (!ownLine || !prompts.isCurrent(ownLine, wasEchoed || !!this.droppedRest)) return undefined;
    const [at] = printed.offsets;
    return at < (this.#lateAnswer?.endedAt ?? 0) || this.doubtAbout(at) ? undefined : ownLine;
  }

  get #lateAnswer(): LateAnswer | undefined {
    return this.#wasMidLine && this.rest?.isPromptLike !== false ? undefined : this.#late;
  }

  #textOf({ line }: PausedLine): string {
    return this.port.encoding.decode(LATIN_1.encode(line.text));
  }
}

export function wentOnWith(line: string): string {
  return `went on with ${quote(line.trim())}, a line from before the write`;
}
