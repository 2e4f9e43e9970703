/** `hilt record`: a plan from stored one-liners, a monitor's input and an agent's calls. */
import type { Bench } from "../../bench/bench.ts";
import { HiltError } from "../../errors.ts";
import { eventsOf, findRun, runFolder, runIds } from "../../record/runs.ts";
import { count } from "../../text.ts";
import { type Move, movesOf } from "./moves.ts";
import { planText } from "./plan_text.ts";
import { Steps } from "./steps.ts";

const MAX_RUNS = 1000;
const MAX_MOVES = 10_000;

const NO_FLASH =
  "No stored run flashed the board, so the plan tests whatever it holds. Add a `flash` step.";
const NO_CLAIM = "No answer was seen, so the plan claims nothing. Add a step that expects one.";

export interface Recorded {
  text: string;
  /** Oldest first. */
  runs: string[];
  warnings: string[];
}

/** The newest runs of single actions. */
export function lastRuns(bench: Bench, amount: number): string[] {
  return runIds(bench).values().filter((run) => isOfActions(bench, run)).take(amount).toArray();
}

export function recordPlan(bench: Bench, names: string[]): Recorded {
  const runs = [...new Set(names.map((name) => findRun(bench, name)))].sort();
  const plan = runs.find((run) => !isOfActions(bench, run));
  if (plan) {
    throw refusal(`${plan} is the run of a plan.`, "Name runs of one-liners or of an agent.");
  }
  const own = runs.length > MAX_RUNS ? undefined : runs.flatMap((run) => movesOf(bench, run));
  if (!own || own.length > MAX_MOVES) {
    throw refusal(
      `A recording takes up to ${MAX_RUNS} runs and ${MAX_MOVES} actions.`,
      "Record fewer runs.",
    );
  }
  own.sort((a, b) => a.at - b.at);
  if (new Steps(bench, own).entries.every(({ step }) => !step || step.action === "reset")) {
    throw refusal(
      `${runs.length ? "These runs hold" : "This bench has"} nothing that a plan could repeat.`,
      "Use `hilt flash` and `hilt send`, and then record them. `hilt runs` lists what is stored.",
    );
  }
  const first = own.find(({ action, sent }) =>
    action === "flash" || sent.length || /^(read_|can_(send|read|dump))/.test(action)
  );
  const start = first?.action === "flash" ? [] : flashBefore(bench, runs[0]);
  const { entries, dbc } = new Steps(bench, [...start, ...own]);
  const head = [
    `Recorded by \`hilt record\` from ${count(runs.length, "run")}, up to ${runs.at(-1)}.`,
    "Read it before you rely on it: its claims are what the board answered, right or wrong.",
    "A value that was never seen to differ is claimed exactly, even if it may vary.",
    ...start.length
      ? ["It starts by flashing the image that the board had got before those runs."]
      : [],
  ];
  const steps = entries.flatMap(({ step }) => step ?? []);
  const warnings = [
    ...steps.some(({ action }) => action === "flash") ? [] : [NO_FLASH],
    ...steps.some((it) => it.comparator || it.action.endsWith("_expect")) ? [] : [NO_CLAIM],
  ];
  return { text: planText(head, entries, dbc), runs, warnings };
}

/** The latest flash before a run, by a plan or by itself, as one that lets the board run. */
function flashBefore(bench: Bench, first: string): Move[] {
  for (const run of runIds(bench).filter((run) => run < first).slice(0, MAX_RUNS)) {
    const flash = movesOf(bench, run).findLast((it) => it.action === "flash" && it.result?.ok);
    if (!flash) continue;
    const { artifact, artifacts = [artifact!] } = flash.result!;
    const image_path = flash.input?.image_path ?? artifacts.map(({ path }) => path);
    return [{ ...flash, input: { image_path, reset_after_flash: true } }];
  }
  return [];
}

function isOfActions(bench: Bench, run: string): boolean {
  const [header] = eventsOf(runFolder(bench, run));
  return header?.type === "run_started" && header.kind === "actions";
}

function refusal(summary: string, next_step: string): HiltError {
  return new HiltError("invalid_argument", summary, { next_step });
}
