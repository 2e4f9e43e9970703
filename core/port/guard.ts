import { asHiltError, HiltError } from "../errors.ts";
import { type Claim, quote } from "../match/claim.ts";
import type { Place } from "../match/inbox.ts";
import type { Found } from "../match/scanner.ts";
import { Watch } from "../match/watch.ts";
import type { Port } from "./link.ts";
import { lineAround, lossOf, TAIL_BYTES, tailFacts } from "./quoting.ts";

/** Whether a hit fails the step now. `first` is the pattern's first hit that is not excused. */
export type Counts = (hit: Found, forbidden: Claim, first: Found) => boolean;

/** Keeps `fail_on` patterns over a port, from one place on. */
export class Guard {
  readonly watches: Watch[];
  /** Why it can no longer vouch for the port. */
  broken: HiltError | undefined;

  /** It lets the `known` lines pass, which are another guard's `lines`. */
  constructor(
    private readonly port: Port,
    forbidden: Claim[],
    private readonly from: Place,
    private readonly known: string[] = [],
  ) {
    const { prompt } = port.device.config;
    this.watches = forbidden.map((claim) => new Watch({ ...claim, prompt }, port.encoding, from));
  }

  /** Those that have broken the rule, but for their numbers. */
  get lines(): string[] {
    return this.watches.flatMap((watch) => watch.hits(true)).map((hit) => this.#shapeOf(hit));
  }

  advance(): void {
    try {
      for (const watch of this.broken ? [] : this.watches) {
        watch.advance(this.port.inbox);
        // A watch keeps only so many hits.
        for (const hit of this.known.length > 0 ? watch.hits(false) : []) {
          if (!this.#hasEnded(hit) || !this.#isKnown(hit)) break;
          watch.excuse(hit.start + 1);
        }
      }
    } catch (error) {
      this.broken = asHiltError(error).with({ field: "fail_on" });
    }
  }

  /** Bytes were lost, and may have held what is forbidden. */
  lost(reason: string): void {
    if (this.watches.length === 0) return;
    const summary = `\`fail_on\` cannot be upheld on ${this.port.name}. ${lossOf(reason)}`;
    this.broken ??= new HiltError("serial_bytes_lost", summary, { port_id: this.port.name });
  }

  /** The error for the first hit that counts. With `atRest`, an unfinished line is judged too. */
  objection(counts: Counts, atRest = false): HiltError | undefined {
    let first: [Found, Claim] | undefined;
    for (const watch of this.watches) {
      const hits = watch.hits(atRest && !this.broken).filter((hit) => !this.#isKnown(hit));
      const hit = hits.find((hit) => counts(hit, watch.claim, hits[0]));
      if (hit && (!first || hit.start < first[0].start)) first = [hit, watch.claim];
    }
    return first ? this.#error(...first) : this.broken;
  }

  #isKnown(hit: Found): boolean {
    if (this.known.length === 0) return false;
    const [own, hasEnded] = [this.#shapeOf(hit), this.#hasEnded(hit)];
    return this.known.some((line) => hasEnded ? line === own : line.startsWith(own));
  }

  #hasEnded({ start }: Found): boolean {
    return this.port.inbox.hasLineEndFrom(start);
  }

  #shapeOf(hit: Found): string {
    return this.#lineOf(hit).replace(/\d[\da-fx]*/gi, "0");
  }

  #lineOf({ start, match }: Found): string {
    const { inbox, encoding } = this.port;
    const isKept = inbox.slice(start, start + 1).length > 0;
    return isKept ? lineAround(inbox, encoding, start) : match.text;
  }

  #error(hit: Found, { pattern: { source } }: Claim): HiltError {
    const { name, inbox, encoding } = this.port;
    const line = this.#lineOf(hit);
    const end = Math.min(inbox.end, hit.start + TAIL_BYTES / 2);
    const summary = `${name} printed ${quote(line)}, which \`fail_on\` forbids.`;
    return new HiltError("fail_on_matched", summary, {
      port_id: name,
      expected: `no match of ${quote(source)}`,
      fail_on_pattern: source,
      matched_line: line,
      next_step: "Find why the firmware printed this. If the plan means it to, as at a boot, " +
        "have a claim spell out all that the plan's `fail_on` pattern matches.",
      ...tailFacts(inbox, encoding, this.from.at, end),
    });
  }
}
