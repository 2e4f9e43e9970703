import type { Claim } from "../match/claim.ts";
import { REPLACEMENT } from "../match/encoding.ts";
import type { Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import { type Found, Scanner, scanWhole } from "../match/scanner.ts";
import type { Doubt } from "./answer_start.ts";
import { LATE_MS } from "./late_answer.ts";
import { lineAround } from "./quoting.ts";
import type { PortSession } from "./session.ts";

/** How long an echo must stay alone before it counts as the answer. This is waited once a boot. */
const ALONE_MS = 250;

/** A port that never pauses holds a match back for this many times its `settle_ms`. */
const PATIENCE = 10;

export interface HearingOptions {
  /** Leaves out what came before the latest write, and before its echo. */
  fresh?: boolean;
  /** False takes text that repeats the command for an answer. */
  echo?: boolean;
  /** Takes no echo for an answer, not even a loopback's. */
  needsAnswer?: boolean;
  /** Whether firmware is known to be behind the port, and not just a wire from TX to RX. */
  isFirmware?: boolean;
  /** Does not wait to learn whether the port echoes, since the answer is being timed. */
  isTimed?: boolean;
}

/** The search for one claim in what the board itself says. */
export class Hearing {
  scanner: Scanner;
  readonly from: Place;
  /** The search in all that came, for a port that may be a loopback. */
  #plain: Scanner | undefined;
  #seesEcho: boolean;
  #heldSince: number | undefined;
  /** The search in what follows the rest of a paused line, and when that found a match too. */
  #later: { scanner: Scanner; foundAt?: number } | undefined;

  constructor(
    private readonly port: PortSession,
    private readonly claim: Claim,
    private readonly options: HearingOptions,
    cursor: Place = port.inbox.cursor,
  ) {
    const { written, echoes, unread } = port;
    this.from = options.fresh && written.at > cursor.at ? written : cursor;
    if (this.from !== cursor) {
      unread.remember(cursor.at, written.at, "it came before the latest write");
    }
    this.scanner = new Scanner(claim, port.encoding, this.from);
    this.#seesEcho = options.echo === false || echoes.isSpelledOutIn(claim.literal);
  }

  /** Whether no further byte can erase the match. A loopback has no more to send. */
  get isFirm(): boolean {
    return this.scanner.isFirm || (this.#takesAll && this.port.echoes.hasLoopedBack);
  }

  /** When to call `relent`, unless more comes. */
  get relentsAt(): number {
    if (this.#takesAll) return Infinity;
    const { link, echoes } = this.port;
    const pause = Math.min(link.quietAt, (this.#heldSince ?? 0) + PATIENCE * link.settleMs);
    if (echoes.mayRelease) return pause;
    if (this.#isMetByEcho) return Math.max(link.quietAt, link.heardAt + this.#aloneMs);
    const doubt = this.#heldFor;
    if (!doubt || doubt === "echo") return Infinity;
    if (doubt === "paused") return this.#restDecidedAt;
    return doubt === "late" ? this.port.answerStart.lateUntil : pause;
  }

  /** Searches what is new. Throws `pattern_too_slow`. */
  advance(): void {
    const { answerStart, echoes, inbox, link, unread } = this.port;
    answerStart.update();
    if (this.#takesAll) return this.scanner.advance(inbox);
    const start = this.options.fresh ? answerStart.place : undefined;
    if (start && start.at > this.scanner.from.at) {
      const echo = echoes.spans.find(this.#isAhead);
      unread.remember(this.scanner.from.at, echo?.from ?? start.at, start.reason);
      this.#restart({ at: start.at, before: start.before });
    }
    const { decidedTo } = echoes;
    for (let next; (next = this.#searchUpTo(decidedTo));) this.#restart(next);
    const doubt = this.#heldFor;
    if (!doubt && decidedTo === inbox.end) this.#heldSince = undefined;
    else this.#heldSince ??= link.now();
    if (doubt === "paused") this.#searchAfterRest();
  }

  /** Stops waiting for one thing that may not come. */
  relent(): void {
    const { answerStart, echoes } = this.port;
    if (echoes.mayRelease) echoes.release();
    else if (this.#isMetByEcho) {
      echoes.takeForAnswer();
      this.#seesEcho = true;
      this.#restart(this.from);
    } else if (this.#heldFor) answerStart.waive(this.#heldFor);
  }

  /** A prompt that has come back in time may take longer to prove itself. Any byte ends that. */
  async awaitProof(signal: AbortSignal): Promise<void> {
    const { answerStart, inbox, link } = this.port;
    const { end } = inbox;
    const until = this.#heldFor === "paused" ? answerStart.provenAt : Infinity;
    while (until < Infinity && link.now() < until && inbox.end === end && !link.failure) {
      await link.sleep(until, signal);
      await link.drain();
    }
  }

  /** The time is up. Returns whether a match now counts although no echo came before it. */
  giveUp(): boolean {
    const { answerStart, echoes, link } = this.port;
    if (this.#takesAll) return false;
    if (link.isQuiet && echoes.mayRelease) this.relent();
    this.advance();
    if (link.isQuiet && this.#isMetByEcho) this.relent();
    for (const doubt of ["late", "paused", "first"] as const) {
      if (this.#heldFor !== doubt) continue;
      answerStart.waive(doubt);
      this.advance();
    }
    return this.#heldFor === "echo" && answerStart.waive("echo");
  }

  /** Whether the claim failed only because an echo is no answer. */
  get wouldMatchEcho(): boolean {
    const { echoes, inbox, encoding } = this.port;
    const claim = this.claim.judge ?? this.claim;
    const stretches = echoes.spans.filter(({ to }) => to.at > this.from.at)
      .map(({ from, to }) => inbox.slice(from, to.at));
    return [...stretches, inbox.slice(echoes.decidedTo)]
      .some((bytes) => bytes.length > 0 && scanWhole(claim, encoding, bytes).found);
  }

  /** The match that counts, as the scanner would give it. */
  match(ending?: "prompt" | "closed"): Found | undefined {
    const { scanner, port: { echoes, inbox } } = this;
    // A line that stops at an echo has not ended there.
    const isWhole = this.#takesAll || echoes.decidedTo === inbox.end;
    const found = ending && isWhole ? scanner.peek(ending) : scanner.found;
    return found && !this.#isNoise(found) && !this.#doubtAbout(found.start) ? found : undefined;
  }

  get #takesAll(): boolean {
    return this.#seesEcho || (this.port.echoes.isLoopback && !this.options.needsAnswer);
  }

  get #aloneMs(): number {
    const { echoes } = this.port;
    return echoes.wasAnsweredByEcho || echoes.isRepeatedBy(this.claim.literal) ? 0 : ALONE_MS;
  }

  /** Why a match that has come does not count yet. */
  get #heldFor(): Doubt | undefined {
    const { from, port, scanner } = this;
    const found = port.inbox.end > from.at && this.#doubtAbout(from.at) && scanner.peek("closed");
    return found ? this.#doubtAbout(found.start) : undefined;
  }

  #doubtAbout(at: number): Doubt | undefined {
    if (!this.options.fresh || this.#takesAll) return undefined;
    const { answerStart } = this.port;
    const isBinary = answerStart.isBinary && this.claim.view === "bytes";
    const doubt = answerStart.doubtAbout(isBinary ? Infinity : at);
    return doubt === "first" && this.options.isTimed ? undefined : doubt;
  }

  /** A prompt may come back at any time, but is not waited for long once a later line matches too. */
  get #restDecidedAt(): number {
    const { answerStart } = this.port;
    const { isGlued, line, standMs } = answerStart.rest!;
    if (isGlued) return this.#heldSince! + line.gluedMs;
    return Math.min(answerStart.provenAt, (this.#later?.foundAt ?? Infinity) + LATE_MS + standMs);
  }

  #searchAfterRest(): void {
    const { answerStart, encoding, inbox, link } = this.port;
    const { hasEnded, restTo } = answerStart.rest!;
    if (!hasEnded || this.#later?.foundAt !== undefined) return;
    const claim = this.claim.judge ?? this.claim;
    this.#later ??= { scanner: new Scanner(claim, encoding, { at: restTo, before: LF }) };
    this.#later.scanner.advance(inbox);
    if (this.#later.scanner.peek("closed")) this.#later.foundAt = link.now();
  }

  get #isMetByEcho(): boolean {
    const { echoes, encoding, inbox } = this.port;
    if (this.options.needsAnswer || !echoes.mayBeAnswer || this.scanner.found) return false;
    this.#plain ??= new Scanner(this.claim, encoding, this.from);
    this.#plain.advance(inbox);
    const found = this.#plain.peek("closed");
    if (!found || !this.options.isFirmware || echoes.turn!.isBinary) return !!found;
    // An answer that never came may well have held a part of its command.
    return found.match.text.includes(lineAround(inbox, encoding, found.start));
  }

  readonly #isAhead = ({ to }: { to: Place }): boolean => to.at > this.scanner.from.at;

  /** Returns where to search anew, if an echo or noise ended this search. */
  #searchUpTo(limit: number): Place | undefined {
    const { scanner, port: { echoes, inbox } } = this;
    const echo = echoes.spans.find(this.#isAhead);
    scanner.advance(inbox, Math.min(limit, echo?.from ?? limit));
    const { found } = scanner;
    if (found && this.#isNoise(found)) return { at: found.start + 1, before: LF };
    return found && found.end.at <= (echo?.from ?? 0) ? undefined : echo?.to;
  }

  /** A pattern such as `.+` would take garbage for text, or the line end of that or of an echo. */
  #isNoise({ match: { text }, from }: Found): boolean {
    const { view, wholeLine, pattern } = this.claim;
    if (view !== undefined || wholeLine) return false;
    if (from > this.from.at && from === this.scanner.from.at && /^[\r\n]+$/.test(text)) return true;
    return text.codePointAt(0) === REPLACEMENT && !/\ufffd|\\ufffd/i.test(pattern.source);
  }

  #restart(place: Place): void {
    this.scanner = new Scanner(this.claim, this.port.encoding, place);
  }
}
