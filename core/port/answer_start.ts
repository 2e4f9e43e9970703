import { quote } from "../match/claim.ts";
import { LATIN_1 } from "../match/encoding.ts";
import type { Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import { Backlog } from "./backlog.ts";
import type { Echoes } from "./echoes.ts";
import { LateAnswer } from "./late_answer.ts";
import type { Port } from "./link.ts";
import type { OpenLines } from "./open_lines.ts";
import type { PausedLine } from "./paused_line.ts";
import { isPromptLike, type Prompts } from "./prompts.ts";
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

export const IF_UNECHOED =
  "The board did not echo the command, and may have been too busy to read it. " +
  "Wait for its prompt before the write. If it reads this text without an echo, " +
  "set `echo: false` on the plan's step that takes the answer.";

/** Follows one boot of a port, and tells where the answer to the latest write starts. */
export class AnswerStart {
  #paused: PausedLine | undefined;
  #late: LateAnswer | undefined;
  /** Whether the write found a line unfinished, so that only a rest of that shows a late answer. */
  #wasMidLine = false;
  /** Whether the write followed a claim on bytes, and found no label waiting. */
  #followsBytes = false;
  readonly #backlog: Backlog;
  #seen: number;

  constructor(
    private readonly port:
      & Port
      & { echoes: Echoes; openLines: OpenLines; prompts: Prompts; unread: Unread },
  ) {
    this.#backlog = new Backlog(port);
    this.#seen = port.inbox.end;
  }

  /** Notes a write, just before it is made. */
  sent(bytes: Uint8Array, isText: boolean): void {
    this.update();
    const { echoes, openLines, unread } = this.port;
    const paused = openLines.paused(this.#paused);
    const earlier = this.#backlog.review(this.#lateAnswer?.prompts ?? 0);
    this.#wasMidLine = echoes.printed.inkedTo > 0 && !earlier.isQueued;
    echoes.sent(bytes, isText);
    this.#backlog.restart(earlier);
    const { isBinary, isCommand } = echoes.turn!;
    this.#followsBytes = unread.bytesClaimedTo !== undefined && !paused?.isLabel;
    // A shell does not print its prompt again for a key, such as Tab.
    this.#paused = paused?.isPromptLike && !isCommand ? undefined : paused;
    const late = new LateAnswer(this.port, this.#backlog, earlier);
    this.#late = earlier.isPending && !isBinary && late.canTell ? late : undefined;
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
      const { text } = echoes.printed;
      const endsPrompt = text !== before && (prompts.isRow(text) || this.#learnsPrompt(text));
      if (endsPrompt) this.#backlog.notePrompt();
      const ended = before && !text ? before : undefined;
      const late = this.#lateAnswer;
      late?.advance(endsPrompt, ended);
      if (endsPrompt && echoes.wasEchoed) echoes.turn!.line!.isQueued = !!late?.isAwaited;
      if (ended && !late?.isAwaited && late?.endedAt === undefined) prompts.noteLine(ended);
    }
  }

  /** Where the answer starts at the earliest, if that is later than the write, and why. */
  get place(): (Place & { reason: string }) | undefined {
    const [echo, lateTo, rest] = [this.port.echoes.echoEnd, this.#lateAnswer?.endedAt, this.rest];
    if (echo && echo.at >= (lateTo ?? 0)) {
      return { ...echo, reason: "it came before the command's echo" };
    }
    if (lateTo !== undefined) {
      const reason = this.lacksPrompt
        ? "fewer prompts came than commands, so it may answer an earlier one"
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
    const { echoes, prompts } = this.port;
    const isLate = (this.#lateAnswer?.endedAt ?? 0) > (echoes.echoEnd?.at ?? 0);
    if (isLate && prompts.current) return ifNoPrompt(echoes.wasEchoed);
    return this.droppedRest && IF_QUESTION;
  }

  /** Whether text was dropped as a late answer, and may yet have been this one. */
  get isDisputed(): boolean {
    return !!this.#lateAnswer?.isDisputed;
  }

  /** Whether all text was dropped, since a prompt is missing. */
  get lacksPrompt(): boolean {
    return !!this.#lateAnswer?.isUnsure;
  }

  /** Whether a port that echoes was busy at the write, and has not echoed it since. */
  get isUnheard(): boolean {
    return this.#backlog.followsWork && this.port.echoes.doubt === "echo";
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

  /** When a late answer is waited for no longer, unless more comes. */
  get lateUntil(): number {
    return this.port.link.heardAt + this.#late!.patienceMs;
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
    if (doubt !== "paused") return echoes.waive(this.isUnheard);
    return this.rest!.decide(this.rest!.isGlued || link.now() >= this.provenAt);
  }

  /** The latest command got no answer in its time, so that may still come. */
  noteTimeout(): void {
    this.#backlog.hasTimedOut = true;
  }

  /** A step with `echo: false` has had its answer, and so no earlier command owes a prompt. */
  noteUnechoed(): void {
    this.#late = undefined;
    this.#backlog.isHandedOver = !this.port.echoes.wasEchoed && this.#backlog.came === 0;
  }

  /** A step with `fresh: false` has had its answer, which ends at `at`, with no wait for a prompt. */
  noteUnawaited(at: number): void {
    if (at > (this.port.echoes.echoEnd?.at ?? this.port.echoes.turn?.at ?? at)) {
      this.#late?.excuse();
    }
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

  /** A shell that reads a queued command shows it after its prompt, however that has changed. */
  #learnsPrompt(line: string): boolean {
    const { echoes: { turn }, prompts } = this.port;
    const command = this.#lateAnswer?.isAwaited && turn!.isCommand && turn!.text.trim();
    const prompt = command && line.endsWith(command) ? line.slice(0, -command.length) : "";
    if (!prompt.endsWith(" ") || !isPromptLike(prompt) || prompts.isRow(prompt)) return false;
    prompts.stoodAt(prompt);
    return prompts.isRow(prompt);
  }

  #textOf({ line }: PausedLine): string {
    return this.port.encoding.decode(LATIN_1.encode(line.text));
  }
}

function ifNoPrompt(wasEchoed: boolean): string {
  const remedy = wasEchoed
    ? "take this answer with a `uart_expect`, `uart_read` or `com_read` that has `fresh: false`"
    : "set `echo: false` on the plan's step that takes this answer, or `fresh: false` on `com_read`";
  return "If the command before gets no prompt, as one that starts a stream or asks a question, " +
    `${remedy}. If it gets one, wait for that before the write.`;
}

export function wentOnWith(line: string): string {
  return `went on with ${quote(line.trim())}, a line from before the write`;
}
