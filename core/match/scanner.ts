/**
 * Looks for a claim in a stream. The stream is judged at each line's end, and a match counts
 * earlier only when no further byte can undo it. So how the bytes were split changes nothing.
 */
import type { Claim } from "./claim.ts";
import { type Encoding, LATIN_1 } from "./encoding.ts";
import { Inbox, type Place } from "./inbox.ts";
import type { Match } from "./pattern.ts";
import { isLineEnd } from "./regex/characters.ts";
import { Search } from "./regex/search.ts";
import type { Ending } from "./regex/subject.ts";
import { TextView } from "./text_view.ts";

/** Decoding runs at most this far ahead of the search. */
const SLICE_BYTES = 256;

const PROMPT_END = /[ >$#%:]$/;

/** A match, with its offsets in the stream. */
export interface Found {
  match: Match;
  /** The last byte of its first character, which tells when it began to arrive. */
  start: number;
  /** The stretch that it covers. */
  from: number;
  end: Place;
  /** The start of the line on which it became certain. */
  line: number;
}

export class Scanner {
  /** The first match that is certain. */
  found: Found | undefined;
  /** Whether `found` can grow no more. */
  settled = false;
  /** The last few matches that the claim's `accept` refused, but for whole lines. */
  refused: Match[] = [];
  /** The start of the line that is being searched. */
  line: number;
  readonly #encoding: Encoding;
  /** How far the stream has been decoded, and its text searched. */
  #decoded: number;
  #searched = 0;
  #view!: TextView;
  #search!: Search;

  constructor(readonly claim: Claim, encoding: Encoding, readonly from: Place) {
    this.#encoding = claim.view === "bytes" ? LATIN_1 : encoding;
    this.#decoded = this.line = from.at;
    this.#startAt(from);
  }

  /** Where the earliest match that more input could complete would start. */
  get pendingFrom(): number {
    const position = this.#search.pendingFrom ?? Infinity;
    return position < this.#view.length ? this.#startOf(position) : Infinity;
  }

  /** Whether the text so far ends as a prompt does. */
  get atPrompt(): boolean {
    return PROMPT_END.test(String.fromCodePoint(this.#view.codes.at(-1)!));
  }

  /** Searches what is new, up to a settled match. Throws `pattern_too_slow`. */
  advance(inbox: Inbox): void {
    while (!this.settled) {
      this.#searchDecoded();
      if (this.settled) return;
      const gap = inbox.gaps.find(({ at }) => at >= this.#decoded);
      if (gap?.at === this.#decoded) {
        if (this.found) return void (this.settled = true);
        this.#startAt(gap);
      }
      if (this.#decoded === inbox.end) return;
      const nextGap = gap && inbox.gaps.find(({ at }) => at > this.#decoded);
      const end = Math.min(this.#decoded + SLICE_BYTES, nextGap?.at ?? inbox.end);
      this.#view.trim();
      this.#view.feed(inbox.slice(this.#decoded, end), this.#decoded);
      this.#decoded = end;
    }
  }

  /** Goes on after a settled match. */
  resume(): void {
    const { start, end } = this.found!.match;
    [this.found, this.settled] = [undefined, false];
    this.#search.restart(Math.max(end, start + 1));
    this.#judge(this.#searched);
  }

  /** What would be found if the stream ended here, or rested at a prompt. It changes nothing. */
  peek(ending: Exclude<Ending, "open">): Found | undefined {
    if (this.found || (ending === "prompt" && (this.claim.accept || !this.atPrompt))) {
      return this.found;
    }
    return this.#next(this.#search.copy(), this.#view.length, ending, true);
  }

  #startAt(place: Place): void {
    this.#view = new TextView(place, this.#encoding, this.claim.view !== undefined);
    this.#search = new Search(this.claim.pattern.program, this.#view, this.#view.start);
    this.#searched = this.#view.start;
    this.#judge(this.#searched);
  }

  #searchDecoded(): void {
    const { base, codes, length } = this.#view;
    while (!this.settled && this.#searched < length) {
      if (this.#endsLine(this.#searched)) this.line = this.#view.placeOf(this.#searched).at;
      let limit = this.#searched + 1;
      while (limit < length && !isLineEnd(codes[limit - 1 - base])) limit++;
      this.#judge(this.#searched = limit);
    }
  }

  #endsLine(position: number): boolean {
    return position > this.#view.start && isLineEnd(this.#view.placeOf(position).before);
  }

  #judge(limit: number): void {
    const atLineEnd = this.#endsLine(limit);
    this.found = this.#next(this.#search, limit, "open", atLineEnd);
    this.settled = !!this.found && (atLineEnd || this.#search.pendingFrom === undefined);
  }

  #next(search: Search, limit: number, ending: Ending, isLast: boolean): Found | undefined {
    const { pattern, accept, wholeLine } = this.claim;
    const view = this.#view;
    while (search.advance(limit, ending), search.match) {
      if (accept && !isLast && search.pendingFrom !== undefined) return undefined;
      const match = pattern.matchAt(search.match, view);
      const isWhole = !wholeLine || match.start >= view.base;
      if (isWhole && (accept?.(match) ?? true)) {
        const [from, end] = [view.placeOf(match.start).at, view.placeOf(match.end)];
        return { match, start: this.#startOf(match.start), from, end, line: this.line };
      }
      if (!wholeLine) this.refused = [...this.refused.slice(-3), match];
      search.restart(Math.max(match.end, match.start + 1));
    }
  }

  #startOf(position: number): number {
    return Math.max(this.#view.placeOf(position + 1).at - 1, this.#view.placeOf(position).at);
  }
}

/** Judges bytes that nothing follows. */
export function scanWhole(claim: Claim, encoding: Encoding, bytes: Uint8Array): Scanner {
  const inbox = new Inbox();
  inbox.append(bytes);
  const scanner = new Scanner(claim, encoding, inbox.cursor);
  scanner.advance(inbox);
  scanner.found ??= scanner.peek("closed");
  return scanner;
}
