/** `hilt run` on a client: the benches judge, and the reports are merged and written here. */
import { HiltError, messageOf } from "../../../core/errors.ts";
import { type CheckedPlan, checkPlan } from "../../../core/reactor/check.ts";
import {
  type Choice,
  choiceSchema,
  chosenAmong,
  nothingChosen,
} from "../../../core/reactor/choice.ts";
import { unusedLists } from "../../../core/reactor/discover.ts";
import { leftOut, runsOf } from "../../../core/reactor/suite.ts";
import { withWarnings } from "../../../core/record/combine.ts";
import type { Report } from "../../../core/record/report.ts";
import { ReportBuilder } from "../../../core/record/report_builder.ts";
import { type SuiteResult, suiteResult } from "../../../core/record/suite_result.ts";
import { upgraded } from "../../../core/record/upgrade.ts";
import { Parcel, plansToSend, type Shared } from "../../../core/remote/parcel.ts";
import { unfinishedReport } from "../../../core/views/suite_frame.ts";
import { parseArguments } from "../../../core/validate.ts";
import { choiceOf } from "../../choice.ts";
import type { Cli } from "../../cli.ts";
import { parsePath } from "../../command.ts";
import { type RunFlags, suiteCommand } from "../../commands/run.ts";
import type { Progress } from "../../render/progress.ts";
import { Connection } from "./connection.ts";

/** A plan as the client knows it: checked without a bench, and with its files in hand. */
export interface Job extends CheckedPlan {
  parcel: Parcel;
}

export interface RemoteSuite {
  plans: Job[];
  /** The files of all the plans. */
  parcel: Parcel;
  /** As the bench knows it. */
  image?: string;
  flags: RunFlags;
  choice: Choice;
  view: Progress;
  /** Shows and publishes a plan's verdict, and returns it as it goes into the suite's result. */
  announce(job: Job, report: Report): Report;
}

export function runRemoteSuite(
  cli: Cli,
  given: string[],
  flags: RunFlags,
  run: (suite: RemoteSuite) => Promise<SuiteResult>,
): Promise<void> {
  const paths = given.map(parsePath);
  return suiteCommand(cli, paths, flags, async (view, show) => {
    const { workspace } = cli.launch.client!;
    const shared: Shared = { read: new Map() };
    const all = new Parcel(workspace, shared);
    const choice = parseArguments(choiceSchema, choiceOf(flags));
    const terms = { image: flags.image, vars: choice.vars };
    const jobs: Job[] = [];
    for (const given of plansToSend(paths)) {
      const parcel = new Parcel(workspace, shared);
      const path = await parcel.addPlan(given, terms);
      await all.addPlan(given, terms);
      const text = new TextDecoder().decode(shared.read.get(path)?.bytes);
      const options = { ...choice, read: parcel.readNamed };
      jobs.push({ ...await checkPlan({ path, text }, undefined, options), parcel });
    }
    const plans = chosenAmong(jobs, choice);
    const unused = unusedLists(
      paths,
      [{ inputs: [...all.files.keys()].map((path) => ({ path })) }],
      workspace,
    );
    runsOf(plans, flags.repeat);
    all.noteBuilds(cli.launch.client!);
    const suite = {
      plans,
      parcel: all,
      image: flags.image && all.addFile(flags.image),
      flags,
      choice,
      view,
    };
    return {
      plans,
      inputs: [...all.files.keys()],
      run: async (publish) =>
        withWarnings(
          await run({
            ...suite,
            announce: (job, report) =>
              show(publish(withWarnings(report, job.parcel.staleWarnings()))),
          }),
          unused,
        ),
    };
  });
}

/** The bench runs the whole suite, so that it keeps its boards from one plan to the next. */
export async function runOnHost(cli: Cli, suite: RemoteSuite, host: string): Promise<SuiteResult> {
  const { plans, flags: { wait: waitS, repeat, failFast }, image, choice, view } = suite;
  const slots = (runsOf(plans, repeat) as Job[])
    .map((job): { job: Job; report?: Report } => ({ job }));
  const open = (): typeof slots =>
    slots.filter(({ job, report }) => !report && !untold.has(job.path));
  /** The plans of which no more reports will come. */
  const untold = new Set<string | undefined>();
  const seen = plans.length === 1 && !repeat ? new ReportBuilder("") : undefined;
  let reason: string;
  try {
    view.progress(`connecting to ${host}`);
    await using connection = await Connection.open(cli.launch.client!, host, cli.signal);
    connection.onNews = (news) => {
      if (news.type === "progress") view.progress(news.text);
      if (news.type === "event") {
        view.onEvent(news.event);
        seen?.add(news.event);
      }
      if (news.type !== "report") return;
      const { report } = news;
      const slot = slots.find(({ job, report: had }) =>
        !had && job.path === report.test_config_path
      );
      if (!slot) throw new Error(`${host} reported on a plan that it was not given.`);
      slot.report = suite.announce(slot.job, asReturned(report, connection));
      // A plan that preflight refuses is told once, however often the others repeat.
      if (report.blame === "request" && !report.devices.length) untold.add(slot.job.path);
    };
    await connection.deliver(suite.parcel, cli.signal);
    const request = { plans: plans.map(({ path }) => path), image, waitS, repeat, failFast };
    const { notRun = [], unchosen = [] } = await connection
      .ask({ type: "run", ...request, ...choice }, cli.signal);
    // Only the bench knows what was red.
    for (const path of choice.failed ? unchosen : []) untold.add(path);
    if (open().length && !notRun.length) {
      throw new HiltError("remote_protocol_error", `${host} gave no report.`);
    }
    reason = notRun[0]?.reason;
  } catch (error) {
    const [slot] = open();
    if (slot) {
      slot.report = suite.announce(slot.job, { ...unfinishedReport(slot.job, error, seen), host });
    }
    reason = messageOf(error);
  }
  if (!open().length && !slots.some(({ report }) => report)) throw nothingChosen(choice);
  return suiteResult(
    slots.flatMap(({ report }) => report ?? []),
    open().map(({ job }) => leftOut(job, reason)),
  );
}

/** A bench's report, pointing at the copy of its run that has come back. */
export function asReturned(report: Report, { host, returns }: Connection): Report {
  const canonical_report_path = returns.reportPath(report.run) ?? "";
  return { ...upgraded(report), host, canonical_report_path };
}
