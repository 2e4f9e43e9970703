import { PLAN_TOOL, type Report } from "../../core/evidence/report.ts";
import { checkPlan } from "../../core/reactor/check.ts";
import { runPlan } from "../../core/reactor/run.ts";
import { success } from "../../core/result.ts";
import type { Cli } from "../cli.ts";
import { addCommand, parsePath, type Register, waitOption } from "../command.ts";
import { detachJob } from "../detached.ts";
import { Progress } from "../render/progress.ts";
import { renderReport } from "../render/report.ts";

export interface RunFlags {
  image?: string;
  wait?: number;
  detach?: boolean;
}

export const run: Register = (program, cli) => {
  addCommand(program, "run", "run a test plan on the bench", "hilt run plans/nominal.yaml")
    .argument("<plan>", "a YAML file", parsePath)
    .option("--image <file>", "use this image wherever the plan names one", parsePath)
    .addOption(waitOption())
    .option("--detach", "go on in the background; see `hilt show` and `hilt stop`")
    .action((path: string, flags: RunFlags) => runCommand(cli, path, flags));
};

export async function runCommand(cli: Cli, path: string, flags: RunFlags): Promise<void> {
  if (flags.detach && await detach(cli, path, flags)) return;
  const report = await runWithProgress(cli, path, flags);
  cli.report(report, () => renderReport(report));
}

/** A plan that preflight refuses is not detached, so that its findings show at once. */
async function detach(cli: Cli, path: string, { image, wait }: RunFlags): Promise<boolean> {
  if (checkPlan({ path }, { ...cli.openGate().scope(), imageOverride: image }).refusal) {
    return false;
  }
  cli.report(success(PLAN_TOOL, await detachJob(cli, { plan: { path }, image, waitS: wait })));
  return true;
}

async function runWithProgress(cli: Cli, path: string, flags: RunFlags): Promise<Report> {
  await using gate = cli.openGate();
  using view = new Progress();
  const plan = checkPlan({ path }, { ...gate.scope(), imageOverride: flags.image });
  const { onEvent, progress } = view;
  return await runPlan(gate, plan, { signal: cli.signal, waitS: flags.wait, onEvent, progress });
}
