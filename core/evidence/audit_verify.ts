import { join } from "node:path";
import { sha256 } from "../digest.ts";
import { HiltError } from "../errors.ts";
import { linesOf, readJson, removeFile, replaceJson } from "../files.ts";
import { statOf } from "../paths.ts";
import type { Outcome } from "../result.ts";
import { count } from "../text.ts";
import {
  AuditLog,
  auditPath,
  type AuditRecord,
  CHAIN_START,
  parseRecord,
  quarantinePath,
} from "./audit.ts";
import { ReportCheck } from "./audit_reports.ts";
import { FORMAT } from "./events.ts";

const MISSING = "the record before it is missing or changed";

export interface ChainState {
  records: number;
  /** Lines that a crash cut short. */
  torn: number;
  /** The last record's hash. Kept elsewhere, it shows if records are later cut off the end. */
  head: string;
  broken?: { line: number; reason: string };
}

/** A chain whose start is gone is whole only if one of its own `pruned` records says so. */
export function readChain(
  path: string,
  onRecord?: (record: AuditRecord, line: number, records: number) => void,
): ChainState {
  const state: ChainState = { records: 0, torn: 0, head: CHAIN_START };
  let torn: string[] = [];
  let line = 0;
  let start = CHAIN_START;
  for (const text of statOf(path) ? linesOf(path) : []) {
    line++;
    const record = parseRecord(text);
    if (record === "torn") {
      if (text) torn.push(text);
      continue;
    }
    const broken = (reason: string): ChainState => ({ ...state, broken: { line, reason } });
    if (record === "altered") return broken("the record does not fit its own hash");
    if (state.records === 0) start = state.head = record.prev;
    if (record.type === "pruned" && record.cut_after === start) start = CHAIN_START;
    if (record.prev !== state.head) return broken(MISSING);
    if (torn.length && record.sha256 !== sha256(torn.join("\n"))) {
      return broken("text was inserted before this record");
    }
    state.records++;
    state.torn += torn.length;
    state.head = record.hash;
    torn = [];
    onRecord?.(record, line, state.records);
  }
  if (start !== CHAIN_START) return { ...state, broken: { line: 1, reason: MISSING } };
  return { ...state, torn: state.torn + torn.length };
}

/** Checks a bench's chain and stored reports. A break in the chain puts it in quarantine. */
export function verifyAudit(stateDir: string): Outcome {
  const path = auditPath(stateDir);
  const reports = new ReportCheck(stateDir);
  const { broken, ...facts } = readChain(path, reports.add);
  if (broken) {
    replaceJson(quarantinePath(stateDir), { format: FORMAT, ...broken });
    const summary = `The audit chain is broken at ${path}:${broken.line}: ${broken.reason}.`;
    throw new HiltError("resource_quarantined", summary, { path, line: broken.line });
  }
  const { checked, altered, unchecked } = reports.findings();
  if (altered.length) {
    const summary = `The audit chain does not vouch for the report of ${someOf(altered)}.`;
    throw new HiltError("report_altered", summary, { path, altered_runs: altered });
  }
  const warnings = [`The report of ${someOf(unchecked)} is missing, or is not of this chain.`];
  const torn = facts.torn ? ` ${count(facts.torn, "torn record")} passed over.` : "";
  return {
    summary: `The audit chain is whole: ${count(facts.records, "record")}, ` +
      `${count(checked, "stored report")}.${torn}`,
    path,
    ...facts,
    reports: checked,
    ...unchecked.length ? { unchecked_runs: unchecked, warnings } : {},
  };
}

function someOf(runs: string[]): string {
  return runs.slice(0, 3).join(", ") + (runs.length > 3 ? ` and ${runs.length - 3} more` : "");
}

/** Sets a broken chain aside, and starts a new one that names it. The operator's act. */
export function recoverAudit(stateDir: string): Outcome {
  const audit = new AuditLog(stateDir);
  try {
    const path = auditPath(stateDir);
    const keptAs = join(stateDir, `audit-${Date.now()}.broken.jsonl`);
    const broken = audit.exclusively(() => {
      const broken = readChain(path).broken ?? readJson(quarantinePath(stateDir));
      if (broken && statOf(path)) Deno.renameSync(path, keptAs);
      removeFile(quarantinePath(stateDir));
      return broken;
    });
    if (!broken) return { summary: "The audit chain is whole. There is nothing to recover." };
    const digest = statOf(keptAs) && sha256(Deno.readFileSync(keptAs));
    audit.append("recovered", { kept_as: keptAs, sha256: digest, broken }, { sync: true });
    return {
      summary: `Started a new audit chain. The broken one is kept as ${keptAs}.`,
      kept_as: keptAs,
    };
  } finally {
    audit.close();
  }
}
