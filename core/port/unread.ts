import type { Encoding } from "../match/encoding.ts";
import type { Inbox, Place } from "../match/inbox.ts";
import { CR, isLineEnd, LF } from "../match/regex/characters.ts";
import type { Scanner } from "../match/scanner.ts";
import { TextView } from "../match/text_view.ts";

/** Text that no claim may match any more. */
export interface Dropped {
  bytes: Uint8Array;
  /** Completes "It was dropped because". */
  reason: string;
}

const KEPT_DROPS = 3;
const KEPT_BYTES = 8192;

/** Moves a port's cursor: past what is read, what is dropped, and what no longer fits. */
export class Unread {
  /** The latest drops, to explain a failure. */
  dropped: Dropped[] = [];
  overflowBytes = 0;
  /** Up to where overflow took bytes that the next claim should have seen, or 0. */
  overflowedTo = 0;
  /** Up to where each `uart_absent` pattern has listened. It consumes nothing. */
  readonly heardUpTo = new Map<string, number>();
  /** Where the latest claim's match ended, if that claim was on bytes. */
  bytesClaimedTo: number | undefined;
  /** Whether a claim has left a rest, which the next stimulus drops. */
  hasRest = false;
  /** The last claim's search, while its match may still grow. */
  growing: Scanner | undefined;
  /** The search of a claim that waits. What it has passed over is not lost. */
  reader: Scanner | undefined;
  /** Whether a claim is about to search what comes next. */
  awaited = false;
  /** After a claim on bytes or a command of bytes, 0x0a and 0x0d end nothing. */
  isBinary = false;
  /** What is left of a line that was consumed or dropped. */
  #owed: "line" | "lf" | undefined;

  constructor(
    private readonly inbox: Inbox,
    private readonly encoding: Encoding,
    public capacity: number,
  ) {}

  /** Whether the next byte may still belong to what was consumed or dropped. */
  get isUndecided(): boolean {
    return this.growing !== undefined || this.#owed !== undefined;
  }

  /** Whether what has come ends where an answer may end. */
  get isWhole(): boolean {
    return !this.isBinary && !this.isMidLine;
  }

  /** Whether the last line is only half here, even if that half has been dropped. */
  get isMidLine(): boolean {
    return this.inbox.midLine || this.#owed === "line";
  }

  /** Catches up with what has arrived. */
  update(): void {
    const { inbox, growing, reader } = this;
    if (growing) {
      this.growing = undefined;
      growing.advance(inbox);
      inbox.moveTo(growing.found!.end);
      if (!growing.settled) this.growing = growing;
    }
    this.#skipOwed();
    if (this.awaited && !this.isUndecided) return;
    const excess = Math.min(inbox.end - this.capacity, reader?.found?.from ?? Infinity) -
      inbox.cursor.at;
    if (excess <= 0) return;
    inbox.moveTo(inbox.placeAt(inbox.cursor.at + excess));
    if (reader) return;
    this.overflowBytes += excess;
    this.overflowedTo = inbox.cursor.at;
  }

  /** Consumes a claim's match. */
  consume(scanner: Scanner, end: Place): void {
    this.inbox.moveTo(end);
    this.isBinary = scanner.claim.view === "bytes";
    [this.bytesClaimedTo, this.overflowedTo] = [this.isBinary ? end.at : undefined, 0];
    this.growing = scanner.found && !scanner.settled ? scanner : undefined;
    if (scanner.claim.wholeLine && end.before === CR) this.#owed = "lf";
    this.#skipOwed();
  }

  /** Consumes bytes as they are. */
  take(count: number): Uint8Array {
    const { inbox } = this;
    const bytes = inbox.slice(inbox.cursor.at, inbox.cursor.at + count);
    // Decoded, because an escape sequence may follow the end of a line.
    const view = new TextView(inbox.cursor, this.encoding, false);
    view.feed(bytes.subarray(-256), 0);
    inbox.moveTo({ at: inbox.cursor.at + bytes.length, before: view.codes.at(-1)! });
    [this.growing, this.overflowedTo] = [undefined, 0];
    return bytes;
  }

  /** Drops all that is unread. With `restOfLine`, also what is yet to come of a line. */
  drop(reason: string, restOfLine = false): void {
    const { inbox } = this;
    this.remember(inbox.cursor.at, inbox.end, reason);
    const endsInCr = inbox.slice(inbox.end - 1)[0] === CR && (inbox.unread > 0 || this.#owed);
    this.#owed = restOfLine ? "line" : endsInCr ? "lf" : undefined;
    if (this.isBinary) this.#owed = undefined;
    inbox.moveTo({ at: inbox.end, before: LF });
    inbox.gaps = [];
    [this.growing, this.overflowedTo, this.hasRest] = [undefined, 0, false];
  }

  remember(from: number, to: number, reason: string): void {
    const bytes = this.inbox.slice(Math.max(from, to - KEPT_BYTES), to);
    if (bytes.every(isLineEnd)) return;
    this.dropped = [{ bytes, reason }, ...this.dropped].slice(0, KEPT_DROPS);
  }

  #skipOwed(): void {
    const { inbox } = this;
    while (this.#owed && inbox.unread > 0) {
      const { at } = inbox.cursor;
      const [byte] = inbox.slice(at, at + 1);
      const owed = this.#owed;
      if (owed === "line" || byte === LF) inbox.moveTo({ at: at + 1, before: LF });
      if (owed === "lf" || byte === LF) this.#owed = undefined;
      else if (byte === CR) this.#owed = "lf";
    }
  }
}
