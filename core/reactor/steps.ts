/** Runs a list of steps in order, up to the first that fails. */
import { hasSequel } from "../actions/sequel.ts";
import type { Device } from "../bench/bench.ts";
import { asHiltError, blameOf, HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import type { Request } from "../gate/preflight.ts";
import { performStep, recordStep, type StepHead } from "../gate/step.ts";
import { failure, PLAN_TOOL, type Result, success } from "../result.ts";
import { clip } from "../text.ts";
import { type Block, labelOf, runBlock, type StepFailure, type Upcoming } from "./blocks.ts";
import type { Site } from "./site.ts";
import {
  actionOf,
  type AssertStep,
  placeOf,
  type ReadyAction,
  type ReadyStep,
  requestsIn,
} from "./step.ts";
import { keep } from "./values/capture.ts";
import { type Captured, isPlansOwn, refuseGap, toText, type Value } from "./values/value.ts";

/** Where steps run, and what they have captured. */
export interface Stretch {
  turn: Turn;
  captured: Captured;
}

export async function runSteps(
  stretch: Stretch,
  steps: ReadyStep[],
  parent: number[] = [],
  afterwards: Upcoming = () => [],
): Promise<StepFailure | undefined> {
  const { turn, captured } = stretch;
  for (const [at, step] of steps.entries()) {
    const [index, action] = [step.number, actionOf(step)];
    const path = [...parent, index];
    if (turn.signal.aborted) return { index, action, result: noteStop(turn) };
    const upcoming = function* (): Iterable<Request> {
      yield* requestsIn(steps, at + 1);
      yield* afterwards();
    };
    const head = { path, action, route: "-", ...placeOf(step, turn.record.header.plan?.path) };
    let device: Device | undefined;
    let result: Result;
    if ("request" in step) {
      device = step.request.device;
      result = await runAction(stretch, step, head, upcoming);
    } else if (step.action === "assert") {
      const label = clip(step.source, 200);
      result = await recordStep(turn, { ...head, label }, () => judge(step, captured));
    } else {
      const round = async (block: Block, next: Upcoming): Promise<StepFailure | undefined> => {
        const failed = await runSteps(stretch, block.steps, path, next);
        device = failed?.device;
        return failed;
      };
      const run = (): Promise<Result> => runBlock(turn, step, path, upcoming, round);
      result = await recordStep(turn, { ...head, label: labelOf(step) }, run);
    }
    if (!result.ok) return { index, action, result, device };
  }
}

export function noteStop({ signal, record }: Turn): Result {
  const result = failure(PLAN_TOOL, signal.reason);
  record.emit({ type: "aborted", result });
  return result;
}

function runAction(
  { turn, captured }: Stretch,
  step: ReadyAction,
  head: StepHead,
  upcoming: Upcoming,
): Promise<Result> {
  let { request } = step;
  try {
    request = step.requestWith?.(captured) ?? request;
  } catch (error) {
    const result = failure(step.action.tool, unusable(error, step.site));
    return recordStep(turn, { ...head, route: request.device.name }, () => result);
  }
  if (hasSequel(request, upcoming())) request = { ...request, hasSequel: true };
  const { capture } = step;
  const { frames } = request.plan.settings;
  const finish = capture &&
    ((result: Result) => keep(capture, request.input, result, captured, frames));
  return performStep(turn, request, head.path, head, finish);
}

function judge({ source, claim, site }: AssertStep, captured: Captured): Result {
  try {
    const outcome = claim.get(captured);
    const { value } = outcome;
    const operands = claim.operands(captured)
      .map(([name, value]) => `${name} is ${clip(spelt(value), 200)}`);
    const where = operands.length ? `, where ${operands.join(", ")}` : "";
    if (claim.isLate && (value === true || isPlansOwn(outcome.gap, captured))) {
      refuseGap(outcome, "that", captured);
    }
    // Of the plan's own values it says nothing about the firmware.
    if (value === true) {
      const held = success(PLAN_TOOL, { summary: `It holds${where}.` });
      return claim.isLate ? { ...held, claimed: true } : held;
    }
    if (value !== false) {
      const summary = `\`${
        clip(source, 200)
      }\` is neither true nor false. Compare it with something.`;
      return failure(PLAN_TOOL, new HiltError("test_config_invalid", summary));
    }
    const summary = `\`${clip(source, 200)}\` does not hold${where}.`;
    const facts = { expected: source, ...!claim.isLate && { blame: "request" as const } };
    return failure(PLAN_TOOL, new HiltError("assertion_failed", summary, facts));
  } catch (error) {
    return failure(PLAN_TOOL, unusable(error, site));
  }
}

function spelt(value: Value): string {
  return typeof value.value === "string" ? JSON.stringify(value.value) : toText(value);
}

/** Preflight has passed the step, so unless the error knows better, the board said something wrong. */
function unusable(thrown: unknown, { row }: Site): HiltError {
  const error = asHiltError(thrown);
  if (blameOf(error.type) !== "request" || error.type === "permission_denied") return error;
  const where = row ? ` The row is ${row}.` : "";
  const summary = `A value does not fit. ${error.message}${where}`;
  const { blame } = error.facts;
  return new HiltError("value_unusable", summary, blame && { blame, next_step: "Mend the plan." });
}
