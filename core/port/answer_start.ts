import { quote } from "../match/claim.ts";
import { LATIN_1 } from "../match/encoding.ts";
import type { Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import type { Echoes } from "./echoes.ts";
import { LateAnswer } from "./late_answer.ts";
import type { Port } from "./link.ts";
import type { OpenLines } from "./open_lines.ts";
import type { PausedLine } from "./paused_line.ts";
import { commandsIn, PromptCount } from "./prompt_count.ts";
import { isPromptLike, type Prompts } from "./prompts.ts";
import { screenText } from "./quoting.ts";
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

export const IF_UNECHOED =
  "The board did not echo the command, and may have been too busy to read it. " +
  "Wait for its prompt before the write. If it reads this text without an echo, " +
  "set `echo: false` on the plan's step that takes the answer.";

/** How a question ends, as in `Password:` or `Sure? [y/N]`. */
const QUESTION = /[:?\])]\s*$/;
const QUESTION_BYTES = 64;

/** Follows one boot of a port, and tells where the answer to the latest write starts. */
export class AnswerStart {
  #paused: PausedLine | undefined;
  #late: LateAnswer | undefined;
  /** Whether the write found a line unfinished, so that only a rest of that shows a late answer. */
  #wasMidLine = false;
  /** Whether the write followed a claim on bytes, and found no label waiting. */
  #followsBytes = false;
  #prompts = new PromptCount();
  /** Whether a wait for the answer has run out. */
  #isOverdue = false;
  /** Whether the command before timed out, and had said nothing. */
  #followsTimeout = false;
  /** Whether the command before was still at work, and had asked nothing. */
  #followsWork = false;
  /** Whether a step has said that what now reads the port has no echo, and no prompt has come since. */
  #isHandedOver = false;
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
    const { echoes, openLines, prompts, unread } = this.port;
    const [paused, previous] = [openLines.paused(this.#paused), echoes.turn];
    const { came, followsEcho } = this.#prompts;
    const missing = this.#prompts.missing(this.#lateAnswer?.prompts ?? 0);
    const isPending = missing > 0 || (!!previous?.isCommand && !followsEcho);
    // Without an echo, a prompt after silence may be that of the first of several commands.
    const isQueued = missing > 0 && !echoes.isEchoing && !echoes.hasEndedOwnLine &&
      prompts.isRow(echoes.printed.text);
    this.#wasMidLine = echoes.printed.inkedTo > 0 && !isQueued;
    this.#followsTimeout = this.#isOverdue && !!previous && !echoes.spokeSince(previous.at);
    this.#followsWork = missing > 0 && !this.#isHandedOver && !this.#awaitsInput;
    this.#isOverdue = false;
    echoes.sent(bytes, isText);
    const { isBinary, isCommand, isKey, text } = echoes.turn!;
    this.#followsBytes = unread.bytesClaimedTo !== undefined && !paused?.isLabel;
    // A shell does not print its prompt again for a key, such as Tab.
    this.#paused = paused?.isPromptLike && !isCommand ? undefined : paused;
    const late = new LateAnswer(this.port, {
      isOverdue: this.#followsTimeout,
      prompts: Math.max(missing, 1),
      owesPrompt: isCommand && came === 0,
    });
    this.#late = isPending && !isBinary && late.canTell ? late : undefined;
    // A command that Ctrl-C ends still has its prompt to come.
    this.#prompts = new PromptCount(isCommand ? commandsIn(text) : isKey ? missing : 0);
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
      const endsPrompt = echoes.printed.text !== before && prompts.isRow(echoes.printed.text);
      if (endsPrompt) {
        this.#prompts.add(echoes.wasEchoed);
        this.#isHandedOver = false;
      }
      this.#lateAnswer?.advance(endsPrompt);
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
    const isLate = this.#lateAnswer?.endedAt !== undefined && !this.port.echoes.wasEchoed;
    return isLate && this.port.prompts.current ? IF_NO_PROMPT : this.droppedRest && IF_QUESTION;
  }

  /** Whether a port that echoes was busy at the write, and has not echoed it since. */
  get isUnheard(): boolean {
    return (this.#followsTimeout || this.#followsWork) && this.port.echoes.doubt === "echo";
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
    if (doubt !== "paused") return echoes.waive(this.isUnheard);
    return this.rest!.decide(this.rest!.isGlued || link.now() >= this.provenAt);
  }

  /** The latest command got no answer in its time, so that may still come. */
  noteTimeout(): void {
    this.#isOverdue = true;
  }

  /** A step with `echo: false` has had its answer, and so no earlier command owes a prompt. */
  noteUnechoed(): void {
    this.#late = undefined;
    this.#isHandedOver = !this.port.echoes.wasEchoed && this.#prompts.came === 0;
  }

  /** The prompt, if the port has ended the latest command with one and stands there. */
  get restingPrompt(): string | undefined {
    const { echoes: { ownLine, printed, wasEchoed }, prompts } = this.port;
    if (!ownLine || !prompts.isCurrent(ownLine, wasEchoed || !!this.droppedRest)) return undefined;
    const [at] = printed.offsets;
    return at < (this.#lateAnswer?.endedAt ?? 0) || this.doubtAbout(at) ? undefined : ownLine;
  }

  /** Whether the port may be waiting to be written to. Without a prompt, it always may. */
  get #awaitsInput(): boolean {
    const { echoes, inbox, prompts } = this.port;
    return !prompts.current || isPromptLike(echoes.printed.text) ||
      QUESTION.test(screenText(inbox.slice(inbox.end - QUESTION_BYTES), LATIN_1));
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
