import { REPLACEMENT } from "./encoding.ts";
import { isLineEnd, LF } from "./regex/characters.ts";

/** A point in a stream, counted in bytes from its opening. */
export interface Place {
  at: number;
  /** The character before it, which tells whether a line starts here. */
  before: number;
}

/** Bytes may be missing here. No match reaches across. */
export interface Gap extends Place {
  reason: string;
}

/** How much of what has been read is kept, to be quoted. */
const HISTORY_BYTES = 4096;

/** What a port has received, and how far it has been read. */
export class Inbox {
  cursor: Place = { at: 0, before: LF };
  /** The number of bytes received. */
  end = 0;
  /** Those at or after the cursor. */
  gaps: Gap[] = [];
  #bytes = new Uint8Array(1024);
  /** Where `#bytes[0]` stands. */
  #base = 0;

  get unread(): number {
    return this.end - this.cursor.at;
  }

  /** Whether the last line is only half here. */
  get midLine(): boolean {
    return this.placeAt(this.end).before !== LF;
  }

  append(bytes: Uint8Array): void {
    if (this.end - this.#base + bytes.length > this.#bytes.length) {
      const kept = this.slice(this.cursor.at - HISTORY_BYTES);
      this.#bytes = new Uint8Array(2 * (kept.length + bytes.length));
      this.#bytes.set(kept);
      this.#base = this.end - kept.length;
    }
    this.#bytes.set(bytes, this.end - this.#base);
    this.end += bytes.length;
  }

  addGap(reason: string, before: number = REPLACEMENT): void {
    this.gaps = [...this.gaps.filter(({ at }) => at < this.end), { at: this.end, before, reason }];
  }

  /** As much of this stretch as is still kept. The result never changes. */
  slice(from: number, to: number = this.end): Uint8Array {
    const index = (at: number): number => Math.max(Math.min(at, this.end) - this.#base, 0);
    return this.#bytes.subarray(index(from), index(to));
  }

  /** What is kept of the line that holds this byte. Only LF ends it. */
  lineAt(at: number): Uint8Array {
    const [before, rest] = [this.slice(0, at), this.slice(at)];
    const [start, end] = [before.lastIndexOf(LF) + 1, rest.indexOf(LF) + 1 || rest.length];
    return this.#bytes.subarray(start, before.length + end);
  }

  hasLineEndFrom(at: number): boolean {
    return this.slice(at).findLastIndex(isLineEnd) >= 0;
  }

  placeAt(at: number): Place {
    if (at === this.cursor.at && !isLineEnd(this.cursor.before)) return this.cursor;
    const before = at === this.cursor.at ? LF : this.#bytes[at - 1 - this.#base];
    return { at, before: isLineEnd(before) ? LF : before };
  }

  moveTo(place: Place): void {
    if (place.at < this.cursor.at) return;
    this.cursor = place;
    if (this.gaps.length) this.gaps = this.gaps.filter(({ at }) => at >= place.at);
  }
}
