/** Writes what the next agent needs. */
import { dirname, join } from "node:path";
import type { Bench } from "../../bench/bench.ts";
import { lastReportPath } from "../../bench/workspace.ts";
import { asHiltError, HiltError } from "../../errors.ts";
import { replaceFile, replaceJson } from "../../files.ts";
import { makeOwnFolder, requireReplaceable } from "../../outputs.ts";
import { relativeTo } from "../../paths.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { readLedger } from "../../record/ledger.ts";
import { FORMAT } from "../../version.ts";
import { planFiles } from "../prove/mod.ts";
import { benchStateOf } from "./bench_state.ts";
import { type Handoff, parseGap } from "./handoff.ts";
import { renderHandoff } from "./markdown.ts";
import { changedFiles, runsOf, verifiedOf } from "./verified.ts";

export interface HandoffRequest {
  plans?: string[];
  rootCause?: string;
  recipe?: string;
  gaps?: string[];
  /** Default: the workspace's folder of reports. */
  out?: string;
  verify?: string;
}

export function writeHandoff(
  bench: Bench,
  request: HandoffRequest,
): Outcome & Record<"markdown" | "json", string> {
  const { rootCause: root_cause, recipe, gaps = [] } = request;
  const unverified = { root_cause, recipe, gaps: gaps.map(parseGap) };
  const plans = request.plans?.length
    ? planFiles(bench, request.plans).map(({ path }) => path)
    : null;
  const ledger = readLedger(bench);
  const seen = runsOf(ledger, plans);
  if (seen.length === 0) {
    throw new HiltError("report_not_found", "There is no stored run of a plan file to hand over.", {
      next_step: "Run a plan from its file first.",
    });
  }
  const verified = verifiedOf(ledger, seen, plans);
  const handoff: Handoff = {
    format: FORMAT,
    written_at: new Date().toISOString(),
    audit_head: ledger.head,
    plans,
    verified,
    bench: benchStateOf(bench),
    outdated: changedFiles(bench, verified.facts),
    unverified,
  };

  const folder = request.out ?? dirname(lastReportPath(bench, "report"));
  const [markdown, json] = ["md", "json"].map((ending) => join(folder, `handoff.${ending}`));
  for (const path of [json, markdown]) requireReplaceable(path);
  try {
    if (!request.out) makeOwnFolder(bench.workspace, folder);
    replaceJson(json, handoff);
    replaceFile(markdown, renderHandoff(handoff));
  } catch (error) {
    throw asHiltError(error, "output_write_failed");
  }
  const { facts, open_failures } = verified;
  return {
    summary: `Wrote ${relativeTo(bench.workspace, markdown)} and handoff.json: ` +
      `${count(facts.length, "fact")}, ${count(open_failures.length, "open failure")}, ` +
      `${count(verified.gaps.length + gaps.length, "gap")}.`,
    markdown: relativeTo(bench.workspace, markdown),
    json: relativeTo(bench.workspace, json),
    warnings: handoff.outdated.map((path) => `${path} has changed since its run.`),
  };
}
