import { checkPlan } from "../../core/reactor/check.ts";
import { runPlan } from "../../core/reactor/run.ts";
import type { Register } from "../command.ts";
import { takeJob } from "../detached.ts";
import { DETACHED_COMMAND } from "../sandbox/detach.ts";

/** The process of a detached run. Only hilt starts it. */
export const detachedRun: Register = (program, cli) => {
  program.command(`${DETACHED_COMMAND} <run>`, { hidden: true }).action(async (id: string) => {
    const { plan, image, waitS, workspace, trace = {} } = takeJob(cli.bench, id);
    if (workspace) cli.narrowWorkspace(workspace);
    await using gate = cli.openGate();
    const checked = checkPlan(plan, { ...gate.scope(), imageOverride: image });
    const report = await cli.aftercare.call(
      trace,
      () => runPlan(gate, checked, { id, waitS, signal: cli.signal }),
      ({ error_type: error }) => ({
        name: "detached run",
        kind: "internal",
        attributes: {},
        error,
      }),
    );
    cli.report(report);
  });
};
