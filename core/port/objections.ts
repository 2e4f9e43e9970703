/** All that can fail a plan by itself in one boot of a port, whatever its steps claim. */
import type { HiltError } from "../errors.ts";
import { LATIN_1 } from "../match/encoding.ts";
import { ZEPHYR_FATAL } from "../match/fatal/zephyr.ts";
import type { Place } from "../match/inbox.ts";
import { ExitWatch } from "./exit_watch.ts";
import type { Expectations, Known, PortPlan } from "./expectations.ts";
import { Guard } from "./guard.ts";
import type { Port } from "./link.ts";
import { TestWatch } from "./test_watch.ts";

/** Zephyr prints the cause of a fatal error, and the registers, this far ahead of it. */
const CAUSE_BYTES = 2048;

export class Objections {
  /** Keeps the plan's `fail_on`. */
  readonly guard: Guard;
  readonly exit: ExitWatch;
  /** Hears failed runs and crashes, once the boot may have either. */
  tests: TestWatch | undefined;
  readonly #from: Place;
  readonly #known: Known;
  /** How far the boot has had no fatal error. */
  #soundTo: number;
  /** Where the stream stood at the latest stimulus. */
  #stimulusAt = 0;

  /** They start at the cursor. Firmware that is not the plan's own (`isOwn`) raises none. */
  constructor(
    private readonly port: Port,
    private readonly plan: PortPlan,
    private readonly isOwn: boolean,
    private readonly allowsFaults: () => boolean,
  ) {
    this.#from = port.inbox.cursor;
    this.#soundTo = this.#from.at;
    const known = this.#known = plan.known.get(port.name) ?? { lines: [], defects: new Set() };
    this.guard = new Guard(port, isOwn ? plan.forbidden : [], this.#from, known.lines);
    this.exit = new ExitWatch(port, plan.isWhole && isOwn, known.defects);
    if (isOwn) this.watchTests();
  }

  /** Whether anything that the port prints can raise one. */
  get isListening(): boolean {
    return this.forbids || this.tests !== undefined;
  }

  get forbids(): boolean {
    return this.guard.watches.length > 0;
  }

  advance(): void {
    this.guard.advance();
    this.tests ??= this.#watchFatalError();
    this.tests?.advance();
  }

  /** From the cursor on. Undefined unless the plan reads unit tests here. */
  watchTests(): TestWatch | undefined {
    const timeouts = this.plan.tests.get(this.port.name);
    return this.tests ??= timeouts &&
      new TestWatch(this.port, timeouts, this.allowsFaults, this.#known.defects);
  }

  /** Forbidden text is none while a claim in `expected` may yet ask for it. */
  first(expected: Expectations = this.plan.fromStart): HiltError | undefined {
    const { name, link } = this.port;
    if (!this.isListening) return undefined;
    return this.guard.objection((_, { pattern }) => !expected.has(name, pattern.source)) ??
      this.tests?.objection() ?? (this.forbids ? link.failure : undefined);
  }

  /** Notes what is wrong so far. It raises none from the port's next start on. */
  remember(): void {
    const { guard, tests, exit, plan, port: { name } } = this;
    const { lines, defects } = plan.known.get(name) ?? this.#known;
    plan.known.set(name, {
      lines: [...new Set([...lines, ...guard.lines])],
      defects: new Set([...defects, ...tests?.finalDefects() ?? [], ...exit.defects]),
    });
  }

  stimulated(): void {
    this.#stimulusAt = this.port.inbox.end;
  }

  /** Text that waited for a claim has missed it by a restart. What came during that is nobody's. */
  atRestart(): HiltError | undefined {
    return this.guard.objection((hit) => hit.start < this.#stimulusAt) ??
      this.tests?.finalObjection();
  }

  /** For a single command, which has no plan's watch: what was told from an offset on. */
  fatalErrorSince(offset: number): HiltError | undefined {
    const { inbox } = this.port;
    const from = Math.max(offset, inbox.cursor.at - CAUSE_BYTES);
    if (!this.#tellsOfFatalError(from)) return undefined;
    const watch = new TestWatch(this.port, new Map(), () => false, new Set(), inbox.placeAt(from));
    watch.advance();
    return watch.lastObjection();
  }

  /** Zephyr may end only the thread and run on, which no look at the core would show. */
  #watchFatalError(): TestWatch | undefined {
    const { inbox } = this.port;
    if (!this.plan.isWhole || !this.isOwn) return undefined;
    const start = Math.max(this.#from.at, this.#soundTo - ZEPHYR_FATAL.length);
    this.#soundTo = inbox.end;
    if (!this.#tellsOfFatalError(start)) return undefined;
    const causeAt = start - CAUSE_BYTES;
    const from = causeAt > this.#from.at ? inbox.placeAt(causeAt) : this.#from;
    return new TestWatch(this.port, new Map(), this.allowsFaults, this.#known.defects, from);
  }

  #tellsOfFatalError(from: number): boolean {
    return LATIN_1.decode(this.port.inbox.slice(from)).includes(ZEPHYR_FATAL);
  }
}
