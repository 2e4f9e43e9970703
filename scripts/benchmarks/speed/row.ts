/** What the rows of the speed benchmark share. */
import type { Bench, Result } from "../../../tests/support/mod.ts";
import { median, type Rounds, target } from "../support/measure.ts";
import { Rival } from "../support/rivals.ts";

export type Row = (rounds: Rounds) => Promise<void>;

const LONGEST_MS = 1_800_000;

/** Runs a command. Any exit code but `expected` is an error, so that it never counts as a time. */
export async function finish(
  rival: Rival,
  args: string[],
  { expected = 0, through = [] as string[] } = {},
): Promise<Result> {
  const result = await rival.spawn(args, { timeoutMs: LONGEST_MS }, through).finished();
  if (result.code === expected) return result;
  const command = [rival.name, ...args].join(" ");
  throw new Error(`${command} exited with ${result.code}:\n${result.output.slice(-4000)}`);
}

/** How each program runs one plan. */
export function runArgs(rival: Rival, plan: string): string[] {
  return rival.name === "hilt" ? ["run", plan] : ["test-reactor", "--test-config", plan];
}

/** Both programs on one bench. `ours` stands in for it where hilt has a key of its own. */
export async function bothOn(
  bench: Bench,
  ours = bench,
): Promise<{ hilt: Rival; other: Rival; both: Rival[] } & AsyncDisposable> {
  await using stack = new AsyncDisposableStack();
  const hilt = stack.use(await Rival.open("hilt", ours));
  const other = stack.use(await Rival.open("Agentic HIL", bench));
  const owned = stack.move();
  return { hilt, other, both: [hilt, other], [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

export function atMost(limit: number, what: string, ours: number[], theirs: number[]): void {
  const ratio = median(ours) / median(theirs);
  target(`at most ${limit} x ${what} (${ratio.toFixed(3)})`, ratio <= limit);
}
