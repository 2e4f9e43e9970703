/** Tells whether a claim that a port has met was on the start-up text of a new boot. */
import { LATIN_1 } from "../match/encoding.ts";

const MAX_UNSPLIT_BYTES = 1 << 18;
const MAX_ENTRIES = 4096;
const MAX_SHAPE = 200;
/** Lines of one shape that come closer together than this are a list, and no heartbeat. */
const BEAT_MS = 50;
/** Of the claims that may ask for one restart. */
const MAX_DOUBTS = 16;

/** It came after the look at `after` had begun, and before that at `by` had ended. */
export interface Restart {
  after: number;
  by: number;
}

/** `at` counts bytes from the opening of the port. */
interface Point {
  at: number;
  time: number;
}

interface Line extends Point {
  text: string;
  /** Its text without its numbers, which differ from boot to boot. */
  shape: string;
}

interface Met extends Point {
  /** It judged whatever line came first after a command. */
  isAnswer: boolean;
}

/** A claim that may ask for a restart. */
export interface Asking {
  time: number;
  /** Empty if it is certain. Otherwise they are of this claim and of later ones, and one must hold. */
  doubts: Doubt[];
}

/** Its line may be the old boot's last, since a port can be late by any time. These are shapes. */
export interface Doubt {
  /** The last byte of the claim's match. */
  at: number;
  line: string;
  /** Its end, behind the match. A restart that cuts a line off puts the new boot's first there. */
  rest: string;
  /** What came unasked since the restart may have happened, up to that line and with it. */
  before: string[];
  /** All else since then. */
  others: string[];
  /** Those of them that came after it, before the board could have restarted once more. */
  later: string[];
  /** Those of them that came before anything was written to a board that was known to have restarted. */
  unprompted: string[];
  isAnswer: boolean;
  /** How long after the restart was seen it came: the port's delay, or else the boot's. */
  lateMs: number;
}

/** The shapes of the lines that have any words. */
export function shapesIn(bytes: Uint8Array): string[] {
  return LATIN_1.decode(bytes).split("\n").map((line) => shapeOf(line.slice(0, MAX_SHAPE)))
    .filter(hasWords);
}

/** Whether such a line was the new boot's, by the lines of another boot. Undefined if they cannot tell. */
export function isOfNewBoot(doubt: Doubt, boot: string[]): boolean | undefined {
  const { line, rest, before, others, later } = doubt;
  if (boot.length === 0) return false;
  const begins = (shape: string): boolean => shape.endsWith(boot[0]);
  if (begins(rest)) return false;
  if (before.some(begins)) {
    const again = later.findIndex(begins);
    if (again < 0 || boot.filter(begins).length > 1) return true;
    // Of two beginnings, one is an earlier boot's that came late, or an answer such as a version.
    if (!boot.includes(line)) return false;
    const goesOn = (lines: string[]): boolean => lines.some((it) => boot.includes(it, 1));
    if (goesOn([...before.slice(before.findIndex(begins)), ...later.slice(0, again)])) return true;
    return goesOn(later.slice(again)) ? false : !doubt.unprompted.some(begins) || undefined;
  }
  return others.some(begins) ? false : boot.includes(line) || undefined;
}

/** What a port has lately heard. Until a board restarts, it only keeps the chunks. */
export class BootText {
  #chunks: (Point & { bytes: Uint8Array })[] = [];
  #unsplit = 0;
  readonly #lines: Line[] = [];
  #isLineOpen = false;
  readonly #writes: Point[] = [];
  readonly #met: Met[] = [];
  /** Where the boots start, as far as that is known. */
  readonly #boots = new Map<Restart | undefined, number>();
  #firstLine?: string;
  #awaitsFirstLine = false;

  hear(at: number, bytes: Uint8Array, time: number): void {
    this.#chunks.push({ at, bytes, time });
    this.#unsplit += bytes.length;
    if (this.#awaitsFirstLine) this.#findFirstLine();
    if (this.#unsplit < MAX_UNSPLIT_BYTES && this.#chunks.length < 2 * MAX_ENTRIES) return;
    this.#chunks = this.#chunks.slice(this.#chunks.length >> 1);
    this.#unsplit = this.#chunks.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** hilt has restarted the board, whose text starts at `at`. */
  booted(at: number): void {
    this.#split();
    this.#met.length = this.#writes.length = 0;
    this.#boots.clear();
    this.#boots.set(undefined, at);
    this.#awaitsFirstLine = true;
    this.#findFirstLine();
  }

  wrote(at: number, time: number): void {
    keep(this.#writes, { at, time });
  }

  /** `at` is the last byte of its match. */
  met(at: number, time: number, isAnswer: boolean): void {
    keep(this.#met, { at, time, isAnswer });
  }

  /** Whether a line that may be an answer reads as a boot's first. */
  seemsToBegin(line: Uint8Array): boolean {
    if (this.#firstLine === undefined || this.#writes.length === 0) return false;
    return shapeOf(LATIN_1.decode(line.subarray(0, MAX_SHAPE))).endsWith(this.#firstLine);
  }

  /** Whether a claim of its own could be doubted, should a restart turn up. */
  get mayDoubt(): boolean {
    return this.#firstLine === undefined && this.#met.length > 0;
  }

  /** Whether it still has what came after a restart. */
  remembers({ after }: Restart): boolean {
    this.#split();
    return this.#lines.length < MAX_ENTRIES || this.#lines[0].time < after;
  }

  /**
   * For each restart, the claim that was met by its start-up text: text that came unasked and once.
   * One claim speaks for one restart.
   */
  claimsOn(restarts: Restart[]): (Asking | undefined)[] {
    this.#split();
    const starts = restarts.map((restart) => this.#startOf(restart));
    const fitting = (index: number): IteratorObject<Met> => {
      const [[restart, next], [start, end = Infinity]] = [
        restarts.slice(index),
        starts.slice(index),
      ];
      return this.#met.values().filter((met) => {
        const line = met.time >= restart.after && this.#lineAt(met.at);
        if (!line) return false;
        const isUnasked = start === undefined
          ? this.#mayFollow(restart, line, next)
          : start <= met.at && met.at < end && !this.#writes.some(between(start, line.at));
        return isUnasked && !this.#recurs(line);
      });
    };
    const doubtOf = (met: Met, index: number): Doubt =>
      this.#doubtOf(met, restarts[index], starts[index], restarts[index + 1]);
    const [used, sure] = [new Set<Met>(), new Set<Met>()];
    const firsts = starts.map((start, index) => {
      const claim = fitting(index).find((met) => !used.has(met));
      if (!claim) return undefined;
      used.add(claim);
      if (start !== undefined && !this.#mayBeOfEarlierBoot(doubtOf(claim, index))) sure.add(claim);
      return claim;
    });
    return firsts.map((first, index) => {
      if (!first || sure.has(first)) return first && { time: first.time, doubts: [] };
      // The old boot's last answer may be the first that fits.
      const claims = fitting(index).filter((met) => met.at >= first.at && !sure.has(met));
      const doubts = [...claims.take(MAX_DOUBTS)].map((met) => doubtOf(met, index));
      return { time: first.time, doubts };
    });
  }

  /** Where the first line of hilt's own boot comes again. */
  #startOf(restart: Restart): number | undefined {
    const first = this.#firstLine;
    if (first === undefined || this.#boots.has(restart)) return this.#boots.get(restart);
    const latest = [...this.#boots.values()].at(-1)!;
    const line = this.#lines.find(({ at, time, shape }) =>
      at > latest && time >= restart.after && shape.endsWith(first)
    );
    if (!line) return undefined;
    if (this.#boots.size > MAX_ENTRIES) this.#boots.delete(this.#boots.keys().next().value);
    // It may be the end of a line that the restart has cut off.
    const offset = [...line.text].findLastIndex((_, at) => shapeOf(line.text.slice(at)) === first);
    const start = line.at + Math.max(offset, 0);
    this.#boots.set(restart, start);
    return start;
  }

  /** Without a known first line there is only time. */
  #mayFollow(restart: Restart, line: Line, next?: Restart): boolean {
    const command = this.#writes.findLast(({ at }) => at <= line.at);
    const isKnownStart = this.#firstLine !== undefined &&
      [...this.#boots.values()].some((at) => this.#lineAt(at) === line);
    return !isKnownStart && line.time >= restart.after && (command?.time ?? 0) <= restart.by &&
      line.time <= (next?.by ?? Infinity);
  }

  /**
   * A late port may bring a boot from before hilt's reset after it, and then each boot is taken for
   * the next. That shows as a first line too many, unless the firmware repeats that line anyway.
   */
  #mayBeOfEarlierBoot(doubt: Doubt): boolean {
    const begins = (shape: string): boolean => shape.endsWith(this.#firstLine!);
    const surplus = doubt.later.findIndex(begins);
    if (surplus < 0) return false;
    const [own, next] = this.#boots.values();
    const end = this.#lineAt(next)?.at ?? own;
    const lines = this.#lines.filter((it) => own < it.at && it.at < end && hasWords(it.shape));
    const unasked = lines.filter(({ at }) => !this.#writes.some(between(own, at)));
    const boot = [this.#firstLine!, ...unasked.map(({ shape }) => shape)];
    if (!doubt.later.includes(doubt.line, surplus)) return !lines.some((it) => begins(it.shape));
    return begins(doubt.line) && !isOfNewBoot(doubt, boot);
  }

  #doubtOf({ at, isAnswer }: Met, restart: Restart, start?: number, next?: Restart): Doubt {
    const line = this.#lineAt(at)!;
    const from = Math.min(this.#writes.findLast((it) => it.at <= at)?.at ?? 0, line.at);
    const boots = [...this.#boots.values()].filter((it) => it < (start ?? Infinity));
    const known = this.#firstLine === undefined ? -1 : boots.at(-1)!;
    const near = this.#lines.filter((it) => it.time >= restart.after && it.at > known);
    const isBefore = (it: Line): boolean => from <= it.at && it.at <= line.at;
    const later = this.#lines.filter((it) => it.at > at && it.time < (next?.after ?? Infinity));
    const prompt = this.#writes.find(({ time }) => time >= restart.by)?.at ?? Infinity;
    return {
      at,
      line: line.shape,
      rest: shapeOf(line.text.slice(at + 1 - line.at)),
      before: near.filter(isBefore).map(({ shape }) => shape),
      others: near.filter((it) => !isBefore(it)).map(({ shape }) => shape),
      later: later.map(({ shape }) => shape),
      unprompted: later.filter((it) => it.at < prompt).map(({ shape }) => shape),
      isAnswer,
      lateMs: Math.max(0, line.time - restart.by),
    };
  }

  /** Whether the firmware prints such a line again and again, as it does a reading. */
  #recurs({ shape }: Line): boolean {
    const breaks = [...this.#writes.map(({ at }) => at), ...this.#boots.values()];
    const since = this.#boots.get(undefined) ?? 0;
    let first: Line | undefined;
    for (const line of this.#lines.filter((it) => it.shape === shape && it.at >= since)) {
      if (!first || breaks.some((at) => first!.at < at && at <= line.at)) first = line;
      else if (line.time - first.time > BEAT_MS) return true;
    }
    return false;
  }

  #lineAt(offset: number): Line | undefined {
    return this.#lines.findLast(({ at }) => at <= offset);
  }

  #findFirstLine(): void {
    this.#split();
    const start = this.#boots.get(undefined)!;
    const whole = this.#isLineOpen ? this.#lines.slice(0, -1) : this.#lines;
    const line = whole.find((it) => it.at >= start && hasWords(it.shape));
    const isAsked = this.#writes.some(({ at }) => at <= (line?.at ?? -1));
    this.#awaitsFirstLine = !line && this.#lines.length < MAX_ENTRIES &&
      (this.#lines.at(-1)?.at ?? 0) < start + MAX_ENTRIES &&
      (this.#lines.at(-1)?.text.length ?? 0) < MAX_SHAPE;
    if (!line || isAsked) return;
    this.#firstLine = line.shape;
    this.#boots.set(undefined, line.at);
  }

  #split(): void {
    for (const { at, bytes, time } of this.#chunks.splice(0)) {
      for (const { 0: piece, index } of LATIN_1.decode(bytes).matchAll(/[^\n]*\n|[^\n]+/g)) {
        if (!this.#isLineOpen) keep(this.#lines, { at: at + index, time, text: "", shape: "" });
        const line = this.#lines.at(-1)!;
        const text = (line.text + piece).slice(0, MAX_SHAPE);
        // A line that a restart has cut off ends with the next boot's first.
        Object.assign(line, { text, shape: shapeOf(text), time });
        this.#isLineOpen = !piece.endsWith("\n");
      }
    }
    this.#unsplit = 0;
  }
}

function hasWords(shape: string): boolean {
  return /[a-z]/i.test(shape);
}

function shapeOf(text: string): string {
  return text.replace(/[^ -~]/g, "").replace(/0x[\da-f]+|\d+/gi, "#").trim();
}

function between(start: number, end: number): (point: Point) => boolean {
  return ({ at }) => start < at && at <= end;
}

function keep<T>(list: T[], entry: T): void {
  if (list.push(entry) >= 2 * MAX_ENTRIES) list.splice(0, MAX_ENTRIES);
}
