import { type Estimate, estimate, mean, round } from "./statistics.ts";

/** Enough to keep one mistake in the most runs that a sweep may have. */
const PLACES = 6;

/** When an output should be on. With both limits, that is between them. */
export interface Rule {
  below?: number;
  above?: number;
}

export function demands({ below = Infinity, above = -Infinity }: Rule, value: number): boolean {
  return value < below && value > above;
}

export function describeRule({ below, above }: Rule): string {
  return [above !== undefined && `above ${above}`, below !== undefined && `below ${below}`]
    .filter(Boolean).join(" and ");
}

export const ERROR_KINDS = ["false_negatives", "false_positives"] as const;
export type ErrorKind = typeof ERROR_KINDS[number];

/** The samples of one run whose output was wrong, by their places. */
export type Mistakes = Record<ErrorKind, number[]>;

export function findMistakes(wanted: boolean[], seen: boolean[]): Mistakes {
  const places = [...wanted.keys()];
  return {
    false_negatives: places.filter((at) => wanted[at] && !seen[at]),
    false_positives: places.filter((at) => !wanted[at] && seen[at]),
  };
}

/** Mistakes of one kind for each run. */
export interface Tally extends Estimate {
  worst: number;
  worst_run: number;
}

export interface Score extends Record<ErrorKind, Tally> {
  direction: ErrorKind | "symmetric" | "unclear" | "none";
}

/** `numbers` are those of the runs. */
export function score(runs: Mistakes[], numbers: number[]): Score {
  const [negatives, positives] = ERROR_KINDS.map((kind) => runs.map((run) => run[kind].length));
  return {
    false_negatives: tally(negatives, numbers),
    false_positives: tally(positives, numbers),
    direction: directionOf(negatives, positives),
  };
}

/** Too few runs hide any difference, so symmetry also needs means within a factor of two. */
function directionOf(negatives: number[], positives: number[]): Score["direction"] {
  const excess = estimate(negatives.map((count, run) => count - positives[run]));
  const [low, high] = excess.ci95 ?? [excess.mean, excess.mean];
  if (low > 0) return "false_negatives";
  if (high < 0) return "false_positives";
  const [fewer, more] = [mean(negatives), mean(positives)].sort((a, b) => a - b);
  return more === 0 ? "none" : more <= 2 * fewer ? "symmetric" : "unclear";
}

function tally(counts: number[], numbers: number[]): Tally {
  const { mean, ci95 } = estimate(counts);
  const worst = counts.reduce((a, b) => Math.max(a, b));
  return {
    mean: round(mean, PLACES),
    ...ci95 && { ci95: [round(Math.max(0, ci95[0]), PLACES), round(ci95[1], PLACES)] },
    worst,
    worst_run: numbers[counts.indexOf(worst)],
  };
}
