import { LATIN_1 } from "../match/encoding.ts";
import type { Inbox } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import type { Echoes } from "./echoes.ts";
import { isPromptLike, LOG_START, type Prompts } from "./prompts.ts";
import { screenText } from "./quoting.ts";
import type { TypedLine } from "./typed_line.ts";

/** A line with text, or a write of nothing but line ends. */
const COMMANDS = /^[\r\n]+$|[^\r\n][\r\n]/g;

/** How a question ends, as in `Password:` or `Sure? [y/N]`. */
const QUESTION = /(?:[:?]|[[(]\w+(?:\/\w+)+[\])]|[:?] *[[(][^\r\n]*[\])])\s*$/;
/** Log lines may follow a question, the first of them on its line. */
const LAST_LOGS = new RegExp(`(?<=\\s)(?:${LOG_START.source.slice(1)}.*[\\r\\n]+)+$`, "i");
const QUESTION_BYTES = 512;

/** What is known of the earlier commands when a write is made. */
export interface Earlier {
  /** The latest one, unless it is blank. */
  line?: TypedLine;
  /** How many prompts have yet to come for them. */
  missing: number;
  /** Whether they may not be over, even if that is none. */
  isPending: boolean;
  /** The latest one's time ran out in silence. */
  isOverdue: boolean;
  /** One is still at work, and has asked nothing. */
  isAtWork: boolean;
  /** The port stands at a prompt, which may be that of the first of them. */
  isQueued: boolean;
  /** No prompt has come since the latest one. */
  isUnprompted: boolean;
}

/**
 * The prompts that have come since a write, against those that its lines call for. It is only a
 * hint: a line of data gets none, and a key or a CRLF may get one too many.
 */
export class Backlog {
  came = 0;
  /** Whether a wait for the answer has run out. */
  hasTimedOut = false;
  /** Whether something other than the shell seems to read the port, and no prompt has come since. */
  isHandedOver = false;
  /** Whether the board was busy at the latest write. */
  followsWork = false;
  /** Whether the port has answered without a prompt, as a modem does that asks for data with `>`. */
  hasGoneWithout = false;
  #due = 0;
  /** Whether a prompt has come after the write's echo or answer, which a spare one does not. */
  #isClosed = false;

  constructor(private readonly port: { echoes: Echoes; inbox: Inbox; prompts: Prompts }) {}

  notePrompt(): void {
    const { echoes } = this.port;
    this.came++;
    this.#isClosed ||= echoes.wasEchoed || (!!echoes.turn && echoes.hasEndedOwnLine);
    this.isHandedOver = false;
  }

  /** Just before a write. `owed` of the prompts may have been those of the writes before the latest. */
  review(owed: number): Earlier {
    const { echoes, prompts } = this.port;
    const { printed, turn } = echoes;
    const missing = Math.max(this.#due + owed - this.came, 0);
    this.hasGoneWithout ||= !prompts.current && !!turn?.isCommand && echoes.hasEndedOwnLine &&
      !echoes.isMidLine;
    // Some shells pass over a blank line in silence.
    const mayBeIdle = !this.followsWork && turn?.text.trim() === "" && !echoes.spokeSince(turn.at);
    return {
      line: turn?.line,
      missing,
      isPending: missing > 0 || (!!turn?.isCommand && !this.#isClosed),
      isOverdue: this.hasTimedOut && !!turn && !echoes.spokeSince(turn.at),
      isAtWork: missing > 0 && !this.isHandedOver && !mayBeIdle && !this.#awaitsInput,
      isQueued: missing > 0 && prompts.isRow(printed.text) && this.#mayBeTypedAhead,
      isUnprompted: this.came === 0,
    };
  }

  /** Counts anew from a write. A command that Ctrl-C ends still has its prompt to come. */
  restart({ missing, isAtWork, isOverdue, isQueued }: Earlier): void {
    const { isCommand, isKey, text } = this.port.echoes.turn!;
    this.#due = isCommand ? text.match(COMMANDS)?.length ?? 0 : isKey ? missing : 0;
    this.followsWork = isAtWork || isOverdue || isQueued;
    [this.came, this.hasTimedOut, this.#isClosed] = [0, false, false];
  }

  /** Whether the port may be waiting to be written to. Without a prompt, it always may. */
  get #awaitsInput(): boolean {
    const { echoes, inbox, prompts } = this.port;
    if (!prompts.current || isPromptLike(echoes.printed.text)) return true;
    const from = Math.max(inbox.end - QUESTION_BYTES, echoes.turn!.at);
    const text = echoes.spokeSince(from) ? screenText(inbox.slice(from), LATIN_1) : "";
    return QUESTION.test(text) || QUESTION.test(text.replace(LAST_LOGS, ""));
  }

  /** A shell that echoes a line as it reads it does so after a prompt of some kind. */
  get #mayBeTypedAhead(): boolean {
    const { echoes: { spans }, inbox } = this.port;
    const from = spans.at(-1)?.from;
    return from === undefined || inbox.slice(from - 1, from)[0] === LF;
  }
}
