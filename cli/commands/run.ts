import { Option } from "commander";
import { asHiltError, type ErrorType } from "../../core/errors.ts";
import { checkSuite } from "../../core/reactor/check.ts";
import { namesSuite, requireDetachable, runsOf, runSuite } from "../../core/reactor/suite.ts";
import { withLoss, withWarnings } from "../../core/record/combine.ts";
import type { Report } from "../../core/record/report.ts";
import type { SuiteResult } from "../../core/record/suite_result.ts";
import { verdictOf } from "../../core/record/verdict.ts";
import { failure, PLAN_TOOL, type Result, success } from "../../core/result.ts";
import { printable } from "../../core/text.ts";
import type { Outputs } from "../../core/views/outputs.ts";
import { frameSuite, type PreparedSuite } from "../../core/views/suite_frame.ts";
import { type ChoiceFlags, choiceOf, withChoice } from "../choice.ts";
import type { Cli } from "../cli.ts";
import {
  addCommand,
  htmlOption,
  junitOption,
  parseCount,
  parsePath,
  type Register,
  stepSummaryPath,
  waitOption,
} from "../command.ts";
import { detachJob } from "../detached.ts";
import { renderCoverage } from "../render/coverage.ts";
import { Progress } from "../render/progress.ts";
import { renderReport } from "../render/report.ts";
import { renderResult } from "../render/result.ts";
import { isUneventful, renderSuiteEnd, renderSuiteRun } from "../render/suite.ts";
import { printLines } from "../render/terminal.ts";

export interface RunFlags extends Outputs, ChoiceFlags {
  image?: string;
  wait?: number;
  detach?: boolean;
  repeat?: number;
  failFast?: boolean;
  quiet?: boolean;
  watch?: boolean;
  bisect?: boolean;
}

export const run: Register = (program, cli) => {
  withChoice(addCommand(
    program,
    "run",
    "run test plans on the bench",
    "hilt run plans/nominal.yaml",
    "hilt run plans/ --quiet --wait 600 --junit out/junit.xml --html out/report.html",
    "hilt run plans/ --tag smoke --var serial=A17",
    "git bisect run sh -c 'make || exit 125; hilt run plans/ --bisect'",
  ))
    .option("--failed", "only what was red when it last ran")
    .argument("<plans...>", "YAML files, or folders of them")
    .option("--image <file>", "use this image wherever a plan names one", parsePath)
    .addOption(waitOption())
    .option("--repeat <count>", "run all the plans this many times", parseCount)
    .option("--fail-fast", "start no plan after one that did not pass")
    .addOption(junitOption())
    .addOption(htmlOption())
    .option("--coverage <file>", "write which lines of the firmware ran, as LCOV", parsePath)
    .option("-q, --quiet", "print nothing if every plan passes without a warning")
    .option("--detach", "run one plan in the background; see `hilt show` and `hilt stop`")
    .addOption(
      new Option("--watch", "run again when an image or a plan changes")
        .conflicts(["detach", "on", "pool"]),
    )
    .addOption(
      new Option("--bisect", "exit with the codes of `git bisect run`")
        .conflicts(["detach", "watch", "failed"]),
    )
    .action((paths: string[], flags: RunFlags) =>
      runCommand(cli, paths.map(parsePath), { ...flags, stepSummary: stepSummaryPath() })
    );
};

export async function runCommand(cli: Cli, paths: string[], flags: RunFlags): Promise<void> {
  if (flags.watch) {
    const { watchPlans } = await import("../watch_plans.ts");
    return watchPlans(cli, paths, flags, ({ failed, isLast }) => {
      const outputs = isLast ? {} : { junit: undefined, html: undefined };
      return runCommand(cli, paths, { ...flags, ...outputs, failed, watch: false });
    });
  }
  if (flags.detach && await detach(cli, paths, flags)) return;
  await suiteCommand(cli, paths, flags, async (view, onReport) => {
    const { signal } = cli;
    const gate = cli.openGate();
    const options = { ...choiceOf(flags), image: flags.image };
    const { plans, all, warnings } = await checkSuite(paths, gate, options);
    runsOf(plans, flags.repeat);
    async function run(): Promise<SuiteResult> {
      await using _ = gate;
      const { wait: waitS, repeat, failFast } = flags;
      const listeners = { onEvent: view.onEvent, progress: view.progress, onReport };
      const terms = { signal, waitS, repeat, failFast, coverage: !!flags.coverage };
      return withWarnings(await runSuite(gate, plans, { ...terms, ...listeners }), warnings);
    }
    const files = all.flatMap((plan) => [plan, ...plan.images, ...plan.inputs]);
    return { plans, inputs: files.map(({ path }) => path), run };
  });
}

/** Prints each run that is given to `show`, and then the end of the suite, or its one report. */
export async function suiteCommand(
  cli: Cli,
  paths: string[],
  flags: RunFlags,
  prepare: (view: Progress, show: (report: Report) => Report) => Promise<PreparedSuite>,
): Promise<void> {
  const [isSuite, { quiet }] = [namesSuite(paths, flags), flags];
  const view = new Progress(!quiet);
  function show(report: Report): Report {
    if (!isSuite || cli.json || (quiet && isUneventful(report))) return report;
    view.clear();
    printLines(renderSuiteRun(report));
    return report;
  }
  const framed = await frameSuite(
    { paths, isSuite, outputs: flags },
    () => cli.launch.client ?? cli.bench,
    () => prepare(view, show),
  ).finally(() => view[Symbol.dispose]()).catch((error) => {
    if (!flags.bisect) throw error;
    cli.report(failure(cli.tool, error));
    return asHiltError(error).type;
  });
  if (typeof framed === "string") return answerBisect(cli, framed);
  const { suite, unwritten } = framed;
  const only = isSuite ? undefined : suite.reports[0];
  const { coverage } = suite;
  const ran: Result = { ...only ?? suite, ...coverage && { coverage } };
  const ended = withLoss(ran, unwritten);
  const result = unwritten
    ? { ...ended, verdict: verdictOf(ended), run_ok: ran.ok, unwritten }
    : ended;
  const hasWarnings = suite.warnings || coverage?.gaps.length;
  if (quiet && result.ok && !hasWarnings && suite.reports.every(isUneventful)) cli.exitCode = 0;
  else {
    cli.report(result, () => [
      ...only ? renderReport(only) : renderSuiteEnd(suite),
      ...coverage ? renderCoverage(coverage) : [],
      ...unwritten ? renderResult(unwritten) : [],
    ]);
  }
  if (flags.bisect) await answerBisect(cli, suite);
}

async function answerBisect(cli: Cli, end: SuiteResult | ErrorType): Promise<void> {
  const { BISECT_CODES, answerToError, bisectAnswer } = await import(
    "../../core/reactor/bisect.ts"
  );
  const { answer, reason } = typeof end === "string"
    ? answerToError(end)
    : bisectAnswer(end, (cli.launch.client ?? cli.bench).workspace);
  cli.exitCode = BISECT_CODES[answer];
  printLines([printable(`bisect: ${answer} (exit ${cli.exitCode}). ${reason}`)], Deno.stderr);
}

/** A plan that preflight refuses is not detached, so that its findings show at once. */
async function detach(cli: Cli, paths: string[], flags: RunFlags): Promise<boolean> {
  requireDetachable(flags, namesSuite(paths, flags));
  const [{ image, wait: waitS }, choice] = [flags, choiceOf(flags)];
  const { plans } = await checkSuite(paths, cli.openGate(), { ...choice, image });
  if (plans[0].refusal) return false;
  const job = { sources: [{ path: paths[0] }], image, choice, waitS };
  cli.report(success(PLAN_TOOL, await detachJob(cli, job)));
  return true;
}
