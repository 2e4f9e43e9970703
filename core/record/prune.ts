/** Bounds what a bench keeps on the disk. */
import { join } from "node:path";
import type { Bench } from "../bench/bench.ts";
import type { Retention } from "../bench/schema/file.ts";
import { asHiltError, HiltError } from "../errors.ts";
import { namesIn, statOf } from "../paths.ts";
import type { Outcome } from "../result.ts";
import { count } from "../text.ts";
import { auditPath } from "./audit.ts";
import { cutAudit } from "./audit_cut.ts";
import { historyOf, mayBeLive, type RunEntry } from "./history.ts";
import { isRunning, runFolder } from "./runs.ts";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** Up to this many runs, pruning is cheap enough to follow each. Past it, it is done hourly. */
const FEW_RUNS = 100;

/** The runs past a limit. The newest is never among them, nor one that is under way. */
export function expiredOf(runs: RunEntry[], limits: Retention, auditBytes: number): RunEntry[] {
  const { max_runs = Infinity, max_age_days = Infinity, max_size_mb = Infinity } = limits;
  // Each run is charged a share of the audit log, which goes with it.
  const weight = 1 + auditBytes / Math.max(1, bytesOf(runs));
  let bytes = 0;
  return runs.filter((run, index) => {
    bytes += run.bytes * weight;
    const isPast = index >= max_runs || bytes > max_size_mb * 1e6 ||
      Date.now() - Date.parse(run.started_at) > max_age_days * DAY_MS;
    const isStarting = mayBeLive(run) && (run.verdict === "running" || run.name === "");
    return isPast && index > 0 && !isStarting;
  });
}

type Pruned = Outcome & { kept: number; audit_records?: number };

/** Where no limit is `given`, the bench's `retention` holds. */
export function prune(bench: Bench, given: Retention, { dryRun = false } = {}): Pruned {
  const limits = [given, bench.file.retention].find(setsLimit);
  if (!limits) {
    throw new HiltError("invalid_argument", "The bench file sets no `retention`.", {
      next_step: "Give --max-runs, --max-age-days or --max-size-mb.",
    });
  }
  try {
    Deno.mkdirSync(bench.stateDir, { recursive: true, mode: 0o700 });
    using lock = Deno.openSync(join(bench.stateDir, "prune.lock"), { create: true, write: true });
    if (!lock.tryLockSync(true)) {
      throw new HiltError("resource_busy", "Another process is pruning this bench.");
    }
    const runs = historyOf(bench);
    const expired = expiredOf(runs, limits, statOf(auditPath(bench.stateDir))?.size ?? 0);
    const freed_bytes = bytesOf(expired);
    const facts = { removed: expired.length, kept: runs.length - expired.length, freed_bytes };
    const what = `${count(expired.length, "run")} (${(freed_bytes / 1e6).toFixed(1)} MB)`;
    if (dryRun) return { summary: `Would remove ${what}, and keep ${facts.kept}.`, ...facts };
    const audit_records = removeRuns(bench, expired);
    const summary = `Removed ${what} and ${
      count(audit_records, "audit record")
    }; kept ${facts.kept}.`;
    return { summary, ...facts, audit_records };
  } catch (error) {
    throw asHiltError(error, "audit_unavailable");
  }
}

/** Applies the bench's `retention`, unless it was applied a short while ago. */
export function pruneIfDue(bench: Bench): void {
  const stamp = join(bench.stateDir, "prune-after");
  if (!setsLimit(bench.file.retention) || !isDue(stamp)) return;
  const { kept } = prune(bench, {});
  Deno.writeTextFileSync(stamp, String(kept > FEW_RUNS ? Date.now() + HOUR_MS : 0));
}

function setsLimit(limits: Retention = {}): boolean {
  return Object.values(limits).some(Boolean);
}

/** A time far ahead is from a clock that has since been set back. */
function isDue(stamp: string): boolean {
  const wait = statOf(stamp) ? Number(Deno.readTextFileSync(stamp)) - Date.now() : 0;
  return !(wait > 0 && wait <= HOUR_MS);
}

/** Moves each folder aside first, so that a crash leaves no half of a run. Counts the records cut. */
function removeRuns(bench: Bench, runs: RunEntry[]): number {
  const trash = join(bench.stateDir, "trash");
  if (runs.length) Deno.mkdirSync(trash, { recursive: true });
  // It is also there after such a crash, and the cut is then still due.
  if (!statOf(trash)) return 0;
  for (const { run } of runs.toReversed()) {
    const dir = runFolder(bench, run);
    if (!isRunning(dir)) Deno.renameSync(dir, join(trash, run));
  }
  // Now, since on a full disk the audit log's copy needs the room.
  for (const name of namesIn(trash)) Deno.removeSync(join(trash, name), { recursive: true });
  const records = cutAudit(bench.stateDir, (run) => !!statOf(runFolder(bench, run)));
  Deno.removeSync(trash, { recursive: true });
  return records;
}

function bytesOf(runs: RunEntry[]): number {
  return runs.reduce((sum, { bytes }) => sum + bytes, 0);
}
