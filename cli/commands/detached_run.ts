import { checkPlan } from "../../core/reactor/check.ts";
import { runPlan } from "../../core/reactor/run.ts";
import type { Register } from "../command.ts";
import { dropJob, readJob } from "../detached.ts";
import { DETACHED_COMMAND } from "../sandbox/detach.ts";

/** The process of a detached run. Only hilt starts it. */
export const detachedRun: Register = (program, cli) => {
  program.command(`${DETACHED_COMMAND} <run>`, { hidden: true }).action(async (id: string) => {
    const { plan, image, waitS, workspace, trace = {} } = readJob(cli.bench, id);
    if (workspace) cli.narrowWorkspace(workspace);
    await using gate = cli.openGate();
    const checked = checkPlan(plan, { ...gate.scope(), imageOverride: image });
    // Progress before its turn means that it waits for a device.
    const progress = (): void => dropJob(cli.bench, id);
    const options = { id, waitS, signal: cli.signal, progress, onTurn: progress };
    const report = await cli.aftercare.call(
      trace,
      () => runPlan(gate, checked, options),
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
