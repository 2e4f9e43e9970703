/** The commands that list, show and stop runs. */
import { resolve } from "node:path";
import type { Bench } from "../../core/bench/bench.ts";
import { GDBS } from "../../core/bench/programs.ts";
import { commandLine } from "../../core/command_line.ts";
import { HiltError, messageOf } from "../../core/errors.ts";
import { wentWrong } from "../../core/record/verdict.ts";
import { requireRole } from "../../core/gate/role.ts";
import { dumpIn } from "../../core/record/dumps.ts";
import type { RunEntry } from "../../core/record/history.ts";
import type { Report } from "../../core/record/report.ts";
import { findRun, reportOf, runFolder } from "../../core/record/runs.ts";
import { stopRun } from "../../core/record/status.ts";
import { suiteResult } from "../../core/record/suite_result.ts";
import { success } from "../../core/result.ts";
import { clip, count, formatDuration, printable } from "../../core/text.ts";
import { checkOutputs, type Outputs, writeOutputs } from "../../core/views/outputs.ts";
import type { Cli } from "../cli.ts";
import { addCommand, htmlOption, junitOption, parseCount, type Register } from "../command.ts";
import { renderReport, renderWord } from "../render/report.ts";
import { field } from "../render/result.ts";
import { renderSuiteEnd, renderSuiteRun } from "../render/suite.ts";
import { dim, table, yellow } from "../render/terminal.ts";

type Flags = { limit: number; failed?: boolean; flaky?: boolean };

export const runs: Register = (program, cli) => {
  addCommand(program, "runs", "list stored runs, newest first", "hilt runs nominal --failed")
    .argument("[plan]", "only those whose plan has this in its name or path")
    .option("-n, --limit <count>", "list this many", parseCount, 20)
    .option("--failed", "only those in which something went wrong")
    .option("--flaky", "only those whose plan and firmware have both passed and failed")
    .action(async (plan: string | undefined, { limit, failed, flaky }: Flags) => {
      const { historyOf } = await import("../../core/record/history.ts");
      const wanted = plan?.toLowerCase().replace(/^\.\//, "") ?? "";
      const found = historyOf(cli.bench).filter((run) =>
        [run.name, run.plan].some((text) => text?.toLowerCase().includes(wanted)) &&
        !(failed && !wentWrong(run.verdict)) &&
        !(flaky && !run.flaky)
      );
      const runs = found.slice(0, limit);
      const summary = runs.length < found.length
        ? `The newest ${runs.length} of ${found.length} runs; --limit shows more.`
        : `${count(runs.length, "run")}.`;
      const listed = { summary, total: found.length, runs };
      cli.report(success("runs", listed), () => [...table(runs.map(rowOf)), dim(summary)]);
    });

  addCommand(program, "show", "show a stored run", "hilt show", "hilt show 7e21 --html run.html")
    .argument("[runs...]", "their names, or the ends of them (default: the newest)")
    .addOption(junitOption())
    .addOption(htmlOption())
    .action(async (names: string[], outputs: Outputs) => {
      const { bench } = cli;
      const ids = names.length ? names.map((name) => findRun(bench, name)) : [findRun(bench)];
      const suite = suiteResult([...new Set(ids)].map((id) => storedReport(bench, id)));
      const read = suite.reports.flatMap(({ test_config_path: path = "", firmware, inputs }) => [
        { path },
        ...firmware,
        ...inputs,
      ]);
      checkOutputs(outputs, read.map(({ path }) => resolve(bench.workspace, path)));
      await writeOutputs(suite, outputs, bench);
      const [first] = suite.reports;
      cli.report(
        names.length > 1 ? suite : first,
        () =>
          names.length > 1
            ? [...suite.reports.flatMap(renderSuiteRun), ...renderSuiteEnd(suite)]
            : [...renderOrigin(bench, first), "", ...renderReport(first)],
      );
      // It was shown, whatever its verdict.
      cli.exitCode = 0;
    });

  addCommand(program, "stop", "stop a run, with its cleanup", "hilt stop run-19b5621f0c4a7e21")
    .argument("<run>", "its name, or the end of it")
    .action((run: string) => stopCommand(cli, run));
};

function rowOf(run: RunEntry): string[] {
  const notes = [
    run.flaky &&
    yellow(run.flaky_cases ? `flaky: ${clip(printable(run.flaky_cases.join(", ")), 60)}` : "flaky"),
    run.verdict !== run.error_type && run.error_type,
    run.failed_step && `step ${run.failed_step}`,
    run.unmet_waits && count(run.unmet_waits, "unmet wait"),
    run.simulated && dim("simulated"),
  ];
  return [
    dim(run.run),
    localTime(run.started_at),
    renderWord(run.verdict),
    clip(printable(run.name), 40),
    formatDuration(run.elapsed_ms).padStart(7),
    dim(run.firmware.at(-1)?.slice(0, 8) ?? ""),
    notes.filter(Boolean).join(", "),
  ];
}

function localTime(iso: string): string {
  const time = new Date(iso);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

function storedReport(bench: Bench, id: string): Report {
  try {
    return reportOf(runFolder(bench, id));
  } catch (error) {
    const summary = `Cannot read the report of ${id}: ${messageOf(error)}.`;
    throw new HiltError("report_not_found", summary, {
      next_step: "Run `hilt audit verify` to see which stored files have changed.",
    });
  }
}

function renderOrigin(bench: Bench, report: Report): string[] {
  const { test_config_path: plan, test_config_sha256: digest = "", firmware, tools } = report;
  return [
    ...field("started", [report.started_at]),
    ...field("plan", plan ? [`${plan}  ${digest.slice(0, 12)}`] : []),
    ...field("firmware", firmware.map(({ path, sha256 }) => `${path}  ${sha256.slice(0, 12)}`)),
    ...field("tools", [Object.entries(tools).map((tool) => tool.join(" ")).join(", ")]),
    ...field("folder", [runFolder(bench, report.run)]),
    ...renderDump(bench, report),
  ];
}

function renderDump(bench: Bench, report: Report): string[] {
  const paths = dumpIn(runFolder(bench, report.run), report);
  if (!paths) return [];
  const { threads, partial } = report.diagnosis!.core_dump!;
  const gdb = bench.file.debug.gdb_executable ?? GDBS[0];
  return field("core dump", [
    commandLine([gdb, paths.elf, paths.file]),
    `Its threads: ${threads.map((label, index) => `${index + 1} ${label}`).join(", ")}.`,
    ...partial ? ["It holds only a part of the RAM."] : [],
  ]);
}

export async function stopCommand(cli: Cli, run: string): Promise<void> {
  requireRole(cli.role, "host");
  cli.report(success("test_reactor_stop", await stopRun(cli.bench, run, cli.signal)));
}
