/** `hilt run --pool`: labgrid allocates the places, and each is reached as by `--on`. */
import { join } from "node:path";
import { Lab, type Place } from "../../../backends/labgrid/mod.ts";
import { HiltError, messageOf } from "../../../core/errors.ts";
import type { Report } from "../../../core/record/report.ts";
import { ReportBuilder } from "../../../core/record/report_builder.ts";
import { type SuiteResult, suiteResult } from "../../../core/record/suite_result.ts";
import { adviceAfterWaiting } from "../../../core/gate/locks.ts";
import { leftOut, runsOf } from "../../../core/reactor/suite.ts";
import { unfinishedReport } from "../../../core/views/suite_frame.ts";
import type { Cli } from "../../cli.ts";
import { renderWarnings } from "../../render/result.ts";
import { printLines } from "../../render/terminal.ts";
import { Connection } from "./connection.ts";
import { withWarnings } from "../../../core/record/combine.ts";
import { asReturned, type Job, type RemoteSuite } from "./suite.ts";
import { type Bench, Dealer } from "../../../core/remote/dealer.ts";
import { requirePoolable } from "../../../core/remote/served.ts";
import { USUAL_LIMITS } from "../../../core/remote/limits.ts";

/** The tag that gives a place's host. Without it, the place's name does. */
const HOST_TAG = "ssh";

export async function runOnPool(
  cli: Cli,
  suite: RemoteSuite,
  tags: string[],
  coordinator: string | undefined,
): Promise<SuiteResult> {
  const pool = new Pool(cli, suite, tags);
  const trouble = await pool.run(coordinator).catch((error) => error);
  const { dealer } = pool;
  dealer.settle();
  const open = dealer.slots.filter(({ report }) => !report);
  // What kept the runs from starting gets a report, so that it decides the exit code.
  if (open.length && (trouble || open.length === dealer.slots.length)) {
    const slot = open.shift()!;
    slot.report = suite.announce(
      slot.job,
      unfinishedReport(slot.job, trouble ?? cli.signal.reason),
    );
  }
  const reason = trouble ? messageOf(trouble) : dealer.halted!;
  const result = suiteResult(
    dealer.slots.flatMap(({ report }) => report ?? []),
    open.map(({ job }) => leftOut(job, reason)),
  );
  // Even under --quiet: a lab that loses benches in silence soon has none.
  const warnings = [...pool.losses]
    .flatMap(([place, warning]) => trouble && pool.errors.get(place) === trouble ? [] : warning);
  printLines(renderWarnings({ warnings }), Deno.stderr);
  return withWarnings(result, warnings);
}

class Pool {
  readonly dealer: Dealer<Job>;
  /** By place: the warning that it was lost, and the error behind that. */
  readonly losses = new Map<string, string>();
  readonly errors = new Map<string, unknown>();
  readonly #connections: Connection[] = [];
  /** Ends the waits for further places. */
  readonly #enough = new AbortController();
  #onBench = (): void => {};

  constructor(
    private readonly cli: Cli,
    private readonly suite: RemoteSuite,
    private readonly tags: string[],
  ) {
    const { plans, flags: { repeat, failFast } } = suite;
    this.dealer = new Dealer(runsOf(plans, repeat) as Job[], {
      failFast,
      onVerdict: (job, report) => {
        const { slots } = this.dealer;
        const done = slots.filter(({ report }) => report).length + 1;
        suite.view.progress(`${done} of ${slots.length} runs`);
        return suite.announce(job, report);
      },
      onRetired: ({ name }, last) => {
        this.losses.set(name, `${name} was given no more plans. ${last?.summary ?? "It hung up."}`);
      },
    });
  }

  /** Throws why runs are left, unless they were halted. */
  async run(coordinator: string | undefined): Promise<void> {
    const { cli, dealer, tags } = this;
    checkRequest(tags, coordinator);
    requirePoolable(this.suite.choice);
    const { signal } = cli;
    signal.addEventListener("abort", () => dealer.halt(messageOf(signal.reason)));
    // Exiting at once would leave the places locked.
    cli.onSecondInterrupt = () => this.#connections.forEach((connection) => connection.cut());
    const { labgrid: program, stateDir } = cli.launch.client!;
    const lab = new Lab({ program, coordinator, folder: join(stateDir, "pools") });
    let lanes: Promise<void>[] = [];
    try {
      this.suite.view.progress("reserving places");
      const places = await lab.survey(tags, signal);
      if (places.length === 0) {
        const summary = `No place at ${coordinator} has ${tags.join(" and ")}.`;
        throw new HiltError("no_matching_place", summary);
      }
      lanes = places.slice(0, dealer.slots.length)
        .map(() => dealer.add((onWait) => this.#open(lab, places, onWait)));
      await this.#finish(Promise.all(lanes));
      if (!dealer.isFinished) throw [...this.errors.values()].at(-1) ?? this.#busy(places);
    } finally {
      this.#enough.abort();
      dealer.halt("The pool was closed.");
      await Promise.all(lanes);
      await this.#release(lab);
    }
  }

  /** Whenever no bench is at work, waits up to `--wait` for a place that others hold. */
  async #finish(lanes: Promise<unknown>): Promise<void> {
    const { dealer, suite, cli } = this;
    for (await dealer.idle(); !dealer.isFinished; await dealer.idle()) {
      suite.view.progress("waiting for a place");
      // A place may be long in coming, and its user may build meanwhile.
      if (suite.flags.wait && !this.#connections.length) suite.parcel.readAhead(USUAL_LIMITS);
      const came = Promise.withResolvers<boolean>();
      const timer = setTimeout(() => came.resolve(false), (suite.flags.wait ?? 0) * 1000);
      this.#onBench = () => came.resolve(true);
      lanes.then(() => came.resolve(false));
      cli.signal.addEventListener("abort", () => came.resolve(false));
      if (!await came.promise.finally(() => clearTimeout(timer))) return;
      // The dealer counts the new bench one turn later.
      await new Promise((resolve) => setTimeout(resolve));
    }
  }

  /** A place whose bench fails stays locked to the end, or the coordinator would offer it again. */
  async #open(lab: Lab, places: Place[], onWait: () => void): Promise<Bench<Job> | undefined> {
    const signal = AbortSignal.any([this.cli.signal, this.#enough.signal]);
    let name = "A place";
    try {
      name = await lab.take(this.tags, signal, onWait);
      const host = places.find((place) => place.name === name)?.tags.get(HOST_TAG) ?? name;
      const connection = await Connection.open(this.cli.launch.client!, host, signal);
      this.#connections.push(connection);
      this.suite.parcel.readAhead(connection.limits ?? USUAL_LIMITS);
      this.#onBench();
      return {
        name,
        run: async (job) => ({ ...await this.#attempt(name, connection, job), host, place: name }),
        isAlive: () => connection.isOpen,
      };
    } catch (error) {
      if (signal.aborted) return undefined;
      this.errors.set(name, error);
      this.losses.set(name, `${name} could not be used. ${messageOf(error)}`);
    }
  }

  async #attempt(place: string, connection: Connection, job: Job): Promise<Report> {
    const { cli: { signal }, suite: { image, flags, choice } } = this;
    const seen = new ReportBuilder("");
    let report: Report | undefined;
    connection.onNews = (news) => {
      if (news.type === "event") seen.add(news.event);
      if (news.type === "report") report = asReturned(news.report, connection);
    };
    try {
      await connection.deliver(job.parcel, signal);
      const request = { plans: [job.path], image, waitS: flags.wait, ...choice };
      await connection.ask({ type: "run", ...request }, signal);
      if (report) return report;
      throw new HiltError("remote_protocol_error", `${connection.host} gave no report.`);
    } catch (error) {
      if (!connection.isOpen) this.errors.set(place, error);
      return report ?? unfinishedReport(job, signal.reason ?? error, seen);
    }
  }

  /** The benches first, so that a place's next user finds its devices free. */
  async #release(lab: Lab): Promise<void> {
    this.suite.view.progress("releasing places");
    await Promise.all(this.#connections.map((connection) => connection[Symbol.asyncDispose]()));
    await lab.close().catch((error) =>
      this.losses.set("", `The next --pool frees what could not be released: ${messageOf(error)}`)
    );
  }

  #busy(places: Place[]): HiltError {
    const holders = places.map(({ name, holder }) => `${name} (${holder ?? "reserved"})`);
    const summary = `Every place with ${this.tags.join(" and ")} is taken: ${holders.join(", ")}.`;
    return new HiltError("device_busy", summary, adviceAfterWaiting(this.suite.flags.wait));
  }
}

function checkRequest(tags: string[], coordinator?: string): asserts coordinator is string {
  // labgrid's own rule for a key.
  const wrong = tags.find((tag) => !/^[a-z][a-z0-9_]+[^=\s]*=[^=\s]+$/.test(tag));
  if (wrong !== undefined) {
    throw new HiltError("invalid_argument", `"${wrong}" is not a labgrid tag.`, {
      next_step: "Write it as in `--pool board=f407`. A key starts with two small letters.",
    });
  }
  if (coordinator) return;
  throw new HiltError("invalid_argument", "--pool needs labgrid's coordinator.", {
    next_step: "Set LG_COORDINATOR, or pass `--coordinator HOST:PORT`.",
  });
}
