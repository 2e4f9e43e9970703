import { asHiltError, type HiltError } from "../errors.ts";
import { type Claim, spellsOut } from "../match/claim.ts";
import type { Place } from "../match/inbox.ts";
import { type Found, type Scanner } from "../match/scanner.ts";
import { precedes } from "../match/watch.ts";
import type { Session } from "../devices/session.ts";
import { Guard } from "./guard.ts";
import { Hearing, type HearingOptions } from "./hearing.ts";
import { lossOf } from "./quoting.ts";
import { portsAmong, type PortSession } from "./session.ts";

const NO_ECHO =
  "The port echoed earlier commands but not this one, so the match may be older text.";

export interface ReadingOptions extends HearingOptions {
  timeoutMs: number;
  signal: AbortSignal;
  /** Whether it is the last claim before a stimulus, which is `fresh` unless that says otherwise. */
  isLast?: boolean;
  /** Takes the prompt that ends a command for a line, as soon as the port rests there. */
  endsAtPrompt?: boolean;
  /** What fails this step, beyond the plan's `fail_on`. */
  failOn?: Claim[];
  /** What was lost before this offset does not concern the step. */
  heardUpTo?: number;
  /** The run's sessions. Forbidden text on any of its ports ends the wait. */
  sessions?: Session[];
}

/** One step's turn at a port: it waits for claims, under one deadline and all `fail_on`s. */
export class Reading implements Disposable {
  /** Where its input starts. */
  from: Place;
  /** A sentence for each doubt about its match. */
  readonly caveats = new Set<string>();
  /** A sentence for each way in which its input lost bytes. */
  readonly losses = new Set<string>();
  /** Whether any of those was more than a port that restarts with its board. */
  hasHoles = false;
  readonly #deadline: number;
  /** Where the text starts that came only while a prompt proved itself, after the deadline. */
  #lateFrom = Infinity;
  #guard: Guard;
  /** The searches for the latest claims, and whether they still go on. */
  #hearings: Hearing[] = [];
  #isHearing = false;
  readonly #others: PortSession[];
  readonly #readsBefore: number;
  readonly #cleanup = new DisposableStack();
  #error: HiltError | undefined;

  constructor(readonly port: PortSession, readonly options: ReadingOptions) {
    const { inbox, link, unread, written } = port;
    if (options.fresh && written.at > inbox.cursor.at) {
      unread.remember(inbox.cursor.at, written.at, "it came before the latest write");
      inbox.moveTo(written);
      unread.growing = undefined;
    }
    port.engaged = true;
    this.from = inbox.cursor;
    this.#deadline = link.now() + options.timeoutMs;
    this.#readsBefore = link.reads - Math.min(inbox.unread, 1);
    this.#guard = new Guard(port, options.failOn ?? [], this.from);
    if (unread.overflowedTo > Math.max(options.heardUpTo ?? 0, options.fresh ? written.at : 0)) {
      this.#lose("more came than `max_buffer_bytes` holds");
    }
    for (const { reason, at } of inbox.gaps) this.#lose(reason, port.isBootAt(at));
    this.#guard.advance();
    this.#cleanup.use(link.listen({
      data: () => this.#advance(),
      gap: (reason) => (this.#advance(), this.#lose(reason, port.isBootAt(inbox.end))),
    }));
    this.#others = portsAmong(options.sessions ?? []).filter((other) => other !== port);
    for (const other of this.#others) {
      if (other.objections.isListening) this.#cleanup.use(other.link.onChange(() => link.wake()));
    }
  }

  /** The search for the latest claim. */
  get scanner(): Scanner | undefined {
    return this.#hearings[0]?.scanner;
  }

  get wouldMatchEcho(): boolean {
    return this.#hearings.some((hearing) => hearing.wouldMatchEcho);
  }

  /** How many chunks it has seen. */
  get reads(): number {
    return this.port.link.reads - this.#readsBefore;
  }

  /** Waits while the next bytes may still belong to an earlier match or drop. */
  async findStart(): Promise<void> {
    const { inbox, unread } = this.port;
    unread.awaited = true;
    try {
      await this.#until(() => !unread.isUndecided || this.port.objections.first() !== undefined);
    } finally {
      [unread.awaited, unread.growing] = [false, undefined];
    }
    if (this.scanner) return;
    const { broken } = this.#guard;
    this.from = inbox.cursor;
    this.#guard = new Guard(this.port, this.options.failOn ?? [], this.from);
    this.#guard.broken = broken;
  }

  /** Waits for a claim's match and consumes it. Resolves to undefined when time runs out. */
  async next(claim: Claim): Promise<Found | undefined> {
    const { answerStart, unread } = this.port;
    if (unread.isUndecided) await this.findStart();
    using _ = this.#hear([claim]);
    const [hearing] = this.#hearings;
    const found = this.#inTime(await this.#match(hearing));
    if (!found) return void answerStart.noteTimeout();
    hearing.scanner.keep();
    this.port.isAnswered = true;
    if (this.options.echo === false) answerStart.noteUnechoed();
    if (this.options.fresh === false) answerStart.noteUnawaited(found.end.at);
    for (const watch of this.port.objections.guard.watches) watch.excuse(found.end.at);
    unread.consume(hearing.scanner, found.end);
    return found;
  }

  /** Waits for the match that ends first, unless `isFull` holds before. It consumes nothing. */
  async earliest(claims: Claim[], isFull: () => boolean): Promise<Found | undefined> {
    using _ = this.#hear(claims);
    const endOf = (hearing: Hearing): number => hearing.match()?.end.at ?? Infinity;
    const first = (): Hearing => this.#hearings.reduce((a, b) => endOf(b) < endOf(a) ? b : a);
    const isFound = (): boolean => first().match() !== undefined;
    // Until its line ends or the port rests, the board may yet erase the match.
    const stands = (isQuiet: boolean): boolean =>
      isFound() && (first().isFirm || isQuiet || this.port.link.failure !== undefined);
    if (!await this.until((isQuiet) => stands(isQuiet) || isFull(), isFound)) {
      await this.#giveUp();
      if (!isFound()) this.port.answerStart.noteTimeout();
    }
    const found = this.#inTime(first().match());
    if (found && this.options.fresh === false) this.port.answerStart.noteUnawaited(found.end.at);
    return found;
  }

  /** Waits for `isDone` while no forbidden text comes. Resolves to false when time runs out. */
  async until(isDone: (isQuiet: boolean) => boolean, needsQuiet?: () => boolean): Promise<boolean> {
    return await this.#until((isQuiet) => {
      const objection = this.#guard.objection(() => true) ?? this.port.objections.first();
      if (objection) throw objection;
      return isDone(isQuiet);
    }, needsQuiet);
  }

  /** Consumes bytes without a claim. None of them may be forbidden. */
  take(count: number): Uint8Array {
    const end = this.port.inbox.cursor.at + count;
    const objection = this.port.objections.guard.objection((hit) => hit.start < end);
    if (objection) throw objection;
    return this.port.unread.take(count);
  }

  [Symbol.dispose](): void {
    this.#cleanup.dispose();
  }

  #lose(reason: string, atBoot = false): void {
    this.losses.add(lossOf(reason));
    if (atBoot) return;
    this.hasHoles = true;
    this.#guard.lost(reason);
  }

  /** Searches for claims until disposed. */
  #hear(claims: Claim[]): Disposable {
    const { port, options } = this;
    const fresh = options.fresh ?? (options.isLast || port.isInStep);
    this.#hearings = claims.map((claim) => new Hearing(port, claim, { ...options, fresh }));
    this.#isHearing = true;
    this.#advance();
    return {
      [Symbol.dispose]: () => void ([this.#isHearing, port.unread.reader] = [false, undefined]),
    };
  }

  #advance(): void {
    this.#guard.advance();
    if (!this.#isHearing || this.#error) return;
    try {
      for (const hearing of this.#hearings) hearing.advance();
    } catch (error) {
      this.#error = asHiltError(error);
    }
    // Overflow must spare the match.
    const endOf = ({ scanner }: Hearing): number => scanner.found?.end.at ?? Infinity;
    this.port.unread.reader = this.#hearings.reduce((a, b) => endOf(b) < endOf(a) ? b : a).scanner;
  }

  async #giveUp(): Promise<void> {
    const { inbox } = this.port;
    const { end } = inbox;
    for (const hearing of this.#hearings) {
      if (inbox.end === end) await hearing.awaitProof(this.options.signal);
      if (hearing.giveUp()) this.caveats.add(NO_ECHO);
    }
    if (inbox.end > end) this.#lateFrom = Math.min(this.#lateFrom, end);
    this.#advance();
  }

  #inTime(found: Found | undefined): Found | undefined {
    return found && found.end.at <= this.#lateFrom ? found : undefined;
  }

  async #match(hearing: Hearing): Promise<Found | undefined> {
    const { answerStart, link } = this.port;
    let found: Found | undefined;
    const isAtEnd = (): boolean => !!this.options.endsAtPrompt && !!answerStart.restingPrompt;
    const decide = (isQuiet: boolean): boolean => {
      const { scanner } = hearing;
      const ending = !isQuiet ? undefined : isAtEnd() ? "closed" : scanner.atPrompt && "prompt";
      found = hearing.match(ending || undefined);
      this.#object(scanner, found, false);
      // Until its line ends or the port rests, the board may yet erase the match.
      const stands = hearing.isFirm || isQuiet || link.failure !== undefined;
      return found !== undefined && (!!ending || (stands && !this.#isContested(scanner, found)));
    };
    const needsQuiet = (): boolean =>
      hearing.scanner.atPrompt || (!!hearing.scanner.found && !hearing.isFirm) || isAtEnd();
    if (await this.#until(decide, needsQuiet)) return found;

    // The deadline may fall in the middle of a line, and "T=25" is not judged on its way to "T=250".
    const isDone = (): boolean => decide(false) || !hearing.scanner.peek("closed");
    const atRest = await link.settle({ signal: this.options.signal, isDone }) && link.isQuiet &&
      !link.failure;
    await this.#giveUp();
    found = hearing.match(atRest ? "closed" : undefined);
    if (!found && link.failure) throw link.failure;
    this.#object(hearing.scanner, found, true);
    return found;
  }

  /** Throws when forbidden text comes before the match. */
  #object(scanner: Scanner, found: Found | undefined, isFinal: boolean): void {
    const comesFirst = (hit: Found, isAskedFor: boolean): boolean =>
      (isFinal && !found && !isAskedFor) || precedes(hit, scanner, found, isAskedFor);
    const atRest = isFinal && this.port.link.isQuiet;
    const objection = this.#error ??
      this.#guard.objection((hit) => comesFirst(hit, false), atRest) ??
      this.port.objections.guard.objection(
        // A claim asks for one line at most: a second boot inside its match is still a reboot.
        (hit, { pattern }, first) =>
          comesFirst(hit, hit.line === first.line && spellsOut(scanner.claim, pattern)),
        atRest,
      ) ?? this.port.objections.tests?.objection(found?.from);
    if (objection) throw objection;
  }

  /** Whether the rest of the match's line could still put forbidden text before it, or in it. */
  #isContested(scanner: Scanner, found: Found): boolean {
    const watches = [...this.#guard.watches, ...this.port.objections.guard.watches];
    if (watches.length === 0 || this.port.inbox.hasLineEndFrom(found.line)) return false;
    return !scanner.settled ||
      watches.some((watch) => watch.scanner.pendingFrom < found.end.at);
  }

  get #relentsAt(): number {
    return this.#isHearing
      ? Math.min(...this.#hearings.map(({ relentsAt }) => relentsAt))
      : Infinity;
  }

  /** Asks `isDone` whenever something happens, and once the port is quiet if it `needsQuiet`. */
  async #until(
    isDone: (isQuiet: boolean) => boolean,
    needsQuiet?: () => boolean,
  ): Promise<boolean> {
    const { link } = this.port;
    while (!isDone(false)) {
      // Time is read before draining: if this process was held up, bytes may be waiting.
      const now = link.now();
      const awaitsQuiet = needsQuiet?.();
      if (now >= this.#relentsAt) {
        await link.drain();
        this.#hearings.find(({ relentsAt }) => now >= relentsAt)?.relent();
        this.#advance();
        continue;
      }
      if (now >= this.#deadline || (awaitsQuiet && now >= link.quietAt)) {
        await link.drain();
        if (isDone(now >= link.quietAt && !link.failure)) return true;
      }
      const objection = this.#others.map((other) => other.currentObjection()).find(Boolean);
      if (objection ?? link.failure) throw objection ?? link.failure;
      if (now >= this.#deadline || (this.#isHearing && link.exit)) return false;
      const quietAt = needsQuiet?.() && now < link.quietAt ? link.quietAt : Infinity;
      await link.sleep(Math.min(this.#deadline, quietAt, this.#relentsAt), this.options.signal);
    }
    return true;
  }
}
