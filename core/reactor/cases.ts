/** Runs a plan: its setup, its steps or cases, and its teardown. */
import type { Allowance } from "../actions/plan_state.ts";
import { after } from "../clock.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import { Health } from "../health/mod.ts";
import type { Part } from "../health/subject.ts";
import { portsAmong, type PortSession } from "../port/session.ts";
import { blameFor, type Result } from "../result.ts";
import { cleanUp, recoverBoards, sessionsOn, tellSessions } from "./aftermath.ts";
import type { CheckedPlan } from "./check.ts";
import { diagnoseFailure } from "./diagnosis.ts";
import { type ReadyPlan, stepsOf } from "./preflight.ts";
import { type ReadyStep, requestsIn } from "./step.ts";
import { noteStop, runSteps, type Stretch } from "./steps.ts";

/** How long a teardown may go on after the run was told to stop. */
const TEARDOWN_GRACE_S = 60;

interface Judged extends Stretch {
  health: Health;
}

interface Judging {
  part?: Part;
  concludes?: boolean;
  allow?: Allowance[];
  isStirred?: boolean;
}

/** A round is a setup, all that follows it up to a failure, and a teardown. */
export async function runRounds(turn: Turn, plan: CheckedPlan): Promise<void> {
  const trouble = await runUpToRecovery(turn, plan);
  if (trouble) await recoverBoards(turn, plan, blameFor(trouble)!);
  // However late it came, a stop must show in the report, which is what ends a suite.
  if (turn.signal.aborted) noteStop(turn);
}

/** Resolves to the failure that the boards must be recovered from. */
async function runUpToRecovery(turn: Turn, plan: CheckedPlan): Promise<Result | undefined> {
  const { ready } = plan;
  const pending = [...ready.cases];
  await using health = new Health(turn, [...requestsIn(stepsOf(ready))]);
  while (true) {
    const stretch = { turn, health, captured: new Map() };
    const unready = await judged(stretch, plan, ready.setup, { part: "setup", concludes: false });
    let failed = unready;
    let xfail: string | undefined;
    if (!failed && ready.steps.length) {
      const [own] = plan.cases ?? [];
      xfail = own?.xfail;
      failed = await asCase(turn, own?.name, () => judged(stretch, plan, ready.steps));
    }
    let isStirred = false;
    while (!failed && pending.length) {
      const next = pending.shift()!;
      xfail = next.case.xfail;
      failed = turn.signal.aborted ? noteStop(turn) : await runCase(stretch, plan, next, isStirred);
      isStirred ||= [...requestsIn(next.steps)]
        .some(({ effect }) => effect === "stimulus" || effect === "restart");
    }
    const isExpected = !!xfail && !!failed && blameFor(failed) === "firmware";
    const untorn = await tearDown(stretch, plan, failed, isExpected);
    const unclosed = await cleanUp(turn);
    ready.ports?.known.clear();
    if (turn.signal.aborted) return undefined;
    if (pending.length && !unready && !turn.record.failure) continue;

    return unclosed ?? (isExpected ? undefined : failed) ?? untorn;
  }
}

/** `isStirred` once a case has driven the board: what is unread is then not only the setup's. */
function runCase(
  { turn, health, captured }: Judged,
  plan: CheckedPlan,
  { case: { name, allow }, steps }: ReadyPlan["cases"][number],
  isStirred: boolean,
): Promise<Result | undefined> {
  return asCase(turn, name, async () => {
    const ofSetup = sessionsOn(turn);
    const failed = await judged({ turn, health, captured: new Map(captured) }, plan, steps, {
      allow,
      isStirred,
    });
    const unclosed = await cleanUp(turn, ofSetup);
    return failed ?? unclosed;
  });
}

async function asCase<T>(turn: Turn, name: string | undefined, run: () => Promise<T>): Promise<T> {
  if (name === undefined) return await run();
  turn.record.emit({ type: "case_started", name });
  const outcome = await run();
  turn.record.emit({ type: "case_finished", name });
  return outcome;
}

/** Runs steps to their verdict, and diagnoses a failure. Every case ends here. */
async function judged(
  stretch: Judged,
  plan: CheckedPlan,
  steps: ReadyStep[],
  { part, concludes = true, allow = [], isStirred }: Judging = {},
): Promise<Result | undefined> {
  const { turn, health } = stretch;
  health.begin([...requestsIn(steps)], [...plan.ready.allow ?? [], ...allow], part);
  const objection = isStirred ? await tellSessions(turn, "beginCase") : undefined;
  const step = objection ? undefined : await runSteps(stretch, steps);
  if (concludes && !objection && !step) await health.awaitLogs();
  let failed = objection ?? step?.result;
  if (concludes) failed ??= await tellSessions(turn, "conclude") ?? await health.conclude();
  if (!failed) return undefined;
  await health.suspend();
  await diagnoseFailure(turn, failed, step?.device ? [step.device] : plan.devices);
  // A case's own ports close before the teardown.
  for (const port of portsOf(turn)) port.objections.remember();
  return failed;
}

/** Runs every step of the teardown, since each may put something back. Resolves to its failure. */
async function tearDown(
  { turn: own, health, captured }: Judged,
  plan: CheckedPlan,
  earlier: Result | undefined,
  isExpected: boolean,
): Promise<Result | undefined> {
  if (plan.ready.teardown.length === 0) return;
  using grace = graceAfter(own.signal);
  const turn = { ...own, signal: grace.signal };
  if (own.signal.aborted) await health.suspend();
  if (earlier) await forgetFailure(turn);
  let failed: Result | undefined;
  for (const step of plan.ready.teardown) {
    const stretch = { turn, health, captured };
    const isRed = earlier && !isExpected || failed || own.signal.aborted;
    const result = isRed
      ? (await runSteps(stretch, [step]))?.result
      : await judged(stretch, plan, [step], {
        part: "teardown",
        concludes: step === plan.ready.teardown.at(-1),
      });
    if (turn.signal.aborted) return failed ?? result;
    if (result) await forgetFailure(turn);
    // The board is judged before a reset or a loss of power, which must come all the same.
    const wasKeptBack = result?.unhealthy && result.side_effect_status === "not_started";
    if (wasKeptBack && "request" in step) await runSteps(stretch, [step]);
    failed ??= result;
  }
  return failed;
}

/** Forbidden text that a port has heard would stop each later command. */
async function forgetFailure(turn: Turn): Promise<void> {
  // A port that has failed says so to the next step.
  for (const port of portsOf(turn)) await port.forgive().catch(() => {});
}

function portsOf({ gate, devices }: Turn): PortSession[] {
  const names = devices.map(({ name }) => name);
  return portsAmong(gate.sessionsWhere(({ name }) => names.includes(name)));
}

/** A signal that follows `stop` only after a while. */
function graceAfter(stop: AbortSignal): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  let cancel = (): void => {};
  function begin(): void {
    const summary = `The teardown did not end within ${TEARDOWN_GRACE_S} s of the stop.`;
    const error = new HiltError("timeout", summary, { next_step: "Check the board's state." });
    cancel = after(TEARDOWN_GRACE_S * 1000, () => controller.abort(error));
  }
  if (stop.aborted) begin();
  else stop.addEventListener("abort", begin);
  return {
    signal: controller.signal,
    [Symbol.dispose](): void {
      stop.removeEventListener("abort", begin);
      cancel();
    },
  };
}
