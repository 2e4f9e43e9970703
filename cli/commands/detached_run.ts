import { checkSuite } from "../../core/reactor/check.ts";
import { runPlan } from "../../core/reactor/run.ts";
import type { Result } from "../../core/result.ts";
import type { Register } from "../command.ts";
import { dropJob, readJob } from "../detached.ts";
import { DETACHED_COMMAND } from "../sandbox/self.ts";
import { runDetachedSuite } from "../suites.ts";

/** The process of a detached run. Only hilt starts it. */
export const detachedRun: Register = (program, cli) => {
  program.command(`${DETACHED_COMMAND} <run>`, { hidden: true }).action(async (id: string) => {
    const { sources, isSuite, image, choice, waitS, workspace, trace = {} } = readJob(
      cli.bench,
      id,
    );
    if (workspace) cli.narrowWorkspace(workspace);
    await using gate = cli.openGate();
    const { plans } = await checkSuite([], gate, { ...choice, image }, sources);
    // Progress before its turn means that it waits for a device.
    const progress = (): void => dropJob(cli.bench, id);
    const options = { waitS, signal: cli.signal, progress };
    const span = { name: "detached run", kind: "internal", attributes: {} } as const;
    const run = (): Promise<Result> =>
      isSuite
        ? runDetachedSuite(gate, plans, id, options)
        : runPlan(gate, plans[0], { ...options, id, onTurn: progress });
    cli.report(await cli.aftercare.call(trace, run, (end) => ({ ...span, error: end.error_type })));
  });
};
