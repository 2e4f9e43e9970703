import type { Blame } from "../core/errors.ts";
import { blameFor, type Result } from "../core/result.ts";

export const EXIT_CODES: Record<Blame, number> = { firmware: 1, request: 2, bench: 3 };

/** Of several results, a wrong request counts first, then a failed claim, then the bench. */
export function exitCodeOf(...results: Result[]): number {
  const blames = results.map(blameFor);
  const worst = (["request", "firmware", "bench"] as const).find((blame) => blames.includes(blame));
  return worst ? EXIT_CODES[worst] : 0;
}
