import { type Claim, patternClaim, spellsOut } from "../match/claim.ts";
import type { Framework } from "../match/unit_tests/frameworks.ts";

/** The frameworks that a plan reads on a port, each with its longest timeout in seconds. */
export type Timeouts = Map<Framework, number>;

/** What was wrong on a port when steps failed, and may go on in their teardown. */
export interface Known {
  /** The lines that `fail_on` forbids. */
  lines: string[];
  /** A key for each failed unit test, crash and bad exit. */
  defects: Set<string>;
}

/** What the steps after some point in a plan ask for. */
export class Expectations {
  /** The boards that get their first flash. */
  readonly flashes = new Set<string>();
  readonly #keys = new Set<string>();

  add(port: string, pattern: string): void {
    this.#keys.add(`${port} ${pattern}`);
  }

  has(port: string, pattern: string): boolean {
    return this.#keys.has(`${port} ${pattern}`);
  }
}

/**
 * What a port's guards must know of a plan: which forbidden patterns a claim asks for, as one on
 * the boot line does, and where the plan's own firmware starts. Steps add to it in their order.
 */
export class PortPlan {
  readonly forbidden: Claim[];
  readonly fromStart = new Expectations();
  /** By the port's name. */
  readonly tests = new Map<string, Timeouts>();
  /** The ports that their latest `uart_open` has opened without defmt. */
  readonly undecoded = new Set<string>();
  /** By the port's name, from a failure to the end of its teardown. */
  readonly known = new Map<string, Known>();
  /** False for single actions, which no verdict on the whole boot follows. */
  isWhole = false;
  readonly #points = [this.fromStart];
  /** Those of the points that a flash from here on is sure to follow. */
  #awaiting = [this.fromStart];
  readonly #flashed = new Set<string>();

  constructor(failOn: string[] = [], readonly allowsFaults = false) {
    this.forbidden = failOn.map(patternClaim);
  }

  /** It fills up as the later steps are checked. */
  fromHere(): Expectations {
    const point = new Expectations();
    this.#points.push(point);
    this.#awaiting.push(point);
    return point;
  }

  addClaim(port: string, claim: Claim): void {
    for (const { pattern } of this.forbidden.filter((it) => spellsOut(claim, it.pattern))) {
      for (const point of this.#points) point.add(port, pattern.source);
    }
  }

  addFlash(board: string): void {
    if (this.#flashed.has(board)) return;
    this.#flashed.add(board);
    for (const point of this.#awaiting) point.flashes.add(board);
  }

  /** A case or the teardown begins. Its flash does not put off the `fail_on` of any other. */
  startApart(): void {
    this.#awaiting = [];
  }

  addTests(port: string, framework: Framework, timeoutS: number): void {
    const timeouts: Timeouts = this.tests.get(port) ?? new Map();
    this.tests.set(port, timeouts.set(framework, Math.max(timeoutS, timeouts.get(framework) ?? 0)));
  }
}
