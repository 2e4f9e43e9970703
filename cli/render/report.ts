import { healthGaps } from "../../core/record/health.ts";
import { describeCases, isRed } from "../../core/record/parts.ts";
import {
  allSteps,
  type CaseRecord,
  laterFailuresOf,
  type Report,
  reportOfCase,
  type StepRecord,
  warningsOf,
} from "../../core/record/report.ts";
import { verdictOf, whyRan } from "../../core/record/verdict.ts";
import { clip, count, formatDuration, printable } from "../../core/text.ts";
import { failureOf } from "../../core/views/failure.ts";
import { type Standing, toneOf, wordOf } from "../../core/views/words.ts";
import {
  field,
  renderAt,
  renderDiagnosed,
  renderEvidence,
  renderHead,
  renderNext,
  renderWarnings,
} from "./result.ts";
import { renderMeasured } from "./sensors.ts";
import { bold, dim, green, mark, red, table, yellow } from "./terminal.ts";

/** The others have their line in the list of cases. */
const MAX_DETAILED_CASES = 10;

/** A green run lists its steps. A red one leads with where it failed, and why. */
export function renderReport(report: Report): string[] {
  const unseen = report.ok && report.health?.filter(({ suspected }) => !suspected) || [];
  return [
    ...report.ok ? [] : renderFailure(report),
    ...report.test_cases && !report.findings
      ? renderCases(report.test_cases)
      : renderSteps(report.steps),
    ...allSteps(report.steps).flatMap(({ result }) => renderMeasured(result)),
    ...renderWarnings({ warnings: warningsOf(report) }),
    ...healthGaps(unseen).map((gap) => dim(`  ${printable(gap)}`)),
    renderVerdict(report),
  ];
}

function renderSteps(steps: StepRecord[]): string[] {
  return table(steps.map(({ index, action, name, route, label, result, elapsed_ms }) => [
    `  ${mark(result.ok)} ${index}`,
    action,
    route === "-" ? "" : route,
    dim(formatDuration(elapsed_ms).padStart(7)),
    clip(printable([name, label].filter(Boolean).join(": ")), 60),
  ]));
}

export function renderCases(cases: CaseRecord[]): string[] {
  return table(cases.map(({ verdict, name, summary, elapsed_ms, skip, xfail }) => [
    `  ${renderWord(verdict)}`,
    clip(printable(name), 60),
    dim((elapsed_ms ? formatDuration(elapsed_ms) : "").padStart(7)),
    clip(
      printable(skip ?? (verdict === "xfailed" ? xfail! : verdict === "passed" ? "" : summary)),
      100,
    ),
  ]));
}

export function renderVerdict(report: Report): string {
  const { name, steps, elapsed_ms, simulated, run } = report;
  const verdict = verdictOf(report);
  const size = report.test_cases?.length
    ? describeCases(report.test_cases)
    : count(steps.length + (report.steps_omitted ?? 0), "step");
  const facts = [
    `${size} in ${formatDuration(elapsed_ms)}`,
    report.cases_left_out && `${report.cases_left_out} not chosen`,
    verdict === "ran" && whyRan(report),
    simulated && "simulated",
    report.host && `on ${printable(report.host)}`,
    run,
  ];
  return `${bold(renderWord(verdict))} ${printable(name)} ${
    dim(`(${facts.filter(Boolean).join(", ")})`)
  }`;
}

export function renderFailure(report: Report): string[] {
  if (report.state === "running") return [];
  const reds = report.test_cases?.filter(isRed) ?? [];
  const isOfCase = reds.some(({ error_type }) => error_type === report.error_type);
  const later = laterFailuresOf(report).map(({ phase, file, line, result }) =>
    renderAt(`${file ?? report.test_config_path}:${line}`, `Also, in ${phase}: ${result.summary}`)
  );
  const path = report.canonical_report_path;
  // A killed run has stored no report.
  const stored = report.state === "interrupted"
    ? field("events", [path.replace(/report\.json$/, "events.jsonl")])
    : field("report", [path]);
  return [
    ...reds.slice(0, MAX_DETAILED_CASES).flatMap((own) =>
      renderCause(reportOfCase(report, own), own)
    ),
    ...isOfCase ? [] : renderCause(report),
    ...later,
    ...field("recovery", failureOf(report).recoveries),
    ...renderNext(report),
    ...path && report.steps.length > 0 ? stored : [],
  ];
}

function renderCause(report: Report, of?: CaseRecord): string[] {
  const { summary, isOfStep, place, step, evidence } = failureOf(report);
  const where = step || !of ? place : `${place}:${of.line}`;
  const part = of?.name ?? (step?.phase && `In ${step.phase}`);
  return [
    ...isOfStep || of
      ? [renderAt(where, part ? `${part}: ${summary}` : summary)]
      : renderHead(report),
    ...field("row", of?.row ? [of.row] : []),
    ...renderEvidence(evidence),
    ...renderDiagnosed(report),
  ];
}

export function renderWord(standing: Standing): string {
  return { pass: green, fail: red, warn: yellow }[toneOf(standing)](wordOf(standing));
}
