/** What the commands that do one thing on the bench share. They run no recovery. */
import type { AnyAction } from "../core/actions/action.ts";
import type { Allowance } from "../core/actions/plan_state.ts";
import { withLostEvidence } from "../core/record/combine.ts";
import { beginReport } from "../core/record/last_report.ts";
import { type Verdict, verdictOf } from "../core/record/verdict.ts";
import { Caller, type CallOptions } from "../core/gate/caller.ts";
import { failure, type Result } from "../core/result.ts";
import type { Cli } from "./cli.ts";
import { renderDiagnosed, renderResult } from "./render/result.ts";
import { Progress } from "./render/progress.ts";
import { dim, printLines } from "./render/terminal.ts";

declare module "../core/facts.ts" {
  interface Facts {
    fresh_boot?: boolean;
  }
}

const FRESH_BOOT = "This was a fresh boot. `hilt sim start` keeps the simulator running.";

export interface OneLinerFlags {
  device?: string;
  wait?: number;
  allow?: Allowance[];
}

/** Does `work` under a spinner, lets go of the bench, and reports the result. */
export async function oneLiner(
  cli: Cli,
  flags: OneLinerFlags,
  work: (caller: Caller, options: CallOptions & Pick<OneLinerFlags, "allow">) => Promise<Result>,
  { render = renderResult, spinner = true, onlyLooks = false } = {},
): Promise<void> {
  async function attempt(): Promise<Result & { verdict: Verdict }> {
    using view = new Progress(spinner);
    const caller = new Caller(cli.openGate(), `hilt ${cli.tool}`, view);
    const { wait: waitS, allow } = flags;
    const options = { signal: cli.signal, waitS, progress: view.progress, allow };
    const result = await Promise.try(work, caller, options).catch((error) =>
      failure(cli.tool, error)
    );
    if (!result.ok) caller.fail(result);
    const { run } = caller;
    const fresh = caller.gate.sawFreshBoot && { fresh_boot: true };
    await caller[Symbol.asyncDispose]();
    const ended = withLostEvidence(result, caller.unrecorded);
    return { ...ended, ...fresh, verdict: verdictOf(ended), run };
  }
  const publish = beginReport(cli.bench);
  const result = publish(await attempt());
  cli.report(result, () => {
    const [head, ...rest] = [...render(result), ...renderDiagnosed(result)];
    // A tick after a flash or a write must not be taken for a pass. After a question it is not.
    const onlyRan = !onlyLooks && result.side_effect_committed && verdictOf(result) === "ran";
    const notes = [onlyRan && "(RAN, nothing claimed)", result.simulated && "(simulated)"];
    return head ? [[head, ...notes.filter(Boolean).map(String).map(dim)].join(" "), ...rest] : [];
  });
  if (result.fresh_boot && !cli.json) printLines([dim(FRESH_BOOT)], Deno.stderr);
}

/** The same, for a command that is one action. */
export function oneAction(
  cli: Cli,
  flags: OneLinerFlags,
  action: AnyAction,
  input: unknown = {},
  render: (result: Result) => string[] = renderResult,
): Promise<void> {
  return oneLiner(cli, flags, async (caller, options) => {
    const request = caller.request(action, flags.device, input);
    return (await caller.performAll([request], options))[0];
  }, { render, onlyLooks: action.effect === "open" });
}
