import type { Report } from "../../core/evidence/report.ts";
import { checkPlan } from "../../core/reactor/check.ts";
import { runPlan } from "../../core/reactor/run.ts";
import type { Cli } from "../cli.ts";
import { addCommand, parsePath, type Register, waitOption } from "../command.ts";
import { Progress } from "../render/progress.ts";
import { renderReport } from "../render/report.ts";

export interface RunFlags {
  image?: string;
  wait?: number;
}

export const run: Register = (program, cli) => {
  addCommand(program, "run", "run a test plan on the bench", "hilt run plans/nominal.yaml")
    .argument("<plan>", "a YAML file", parsePath)
    .option("--image <file>", "use this image wherever the plan names one", parsePath)
    .addOption(waitOption())
    .action((path: string, flags: RunFlags) => runCommand(cli, path, flags));
};

export async function runCommand(cli: Cli, path: string, flags: RunFlags): Promise<void> {
  const report = await runWithProgress(cli, path, flags);
  cli.report(report, () => renderReport(report));
}

async function runWithProgress(cli: Cli, path: string, flags: RunFlags): Promise<Report> {
  await using gate = cli.openGate();
  using view = new Progress();
  const plan = checkPlan({ path }, { ...gate.scope(), imageOverride: flags.image });
  const { onEvent, progress } = view;
  return await runPlan(gate, plan, { signal: cli.signal, waitS: flags.wait, onEvent, progress });
}
