/** The commands that look after the state folder. */
import { InvalidArgumentError, Option } from "commander";
import { recoverAudit, verifyAudit } from "../../core/record/audit_verify.ts";
import { success } from "../../core/result.ts";
import { addCommand, parseCount, type Register } from "../command.ts";

type Flags = { maxRuns?: number; maxAgeDays?: number; maxSizeMb?: number; dryRun?: boolean };

const EXAMPLE = "hilt audit verify";

export const upkeep: Register = (program, cli) => {
  const description = "remove old runs, and their part of the audit log";
  addCommand(program, "prune", description, "hilt prune --max-age-days 90 --dry-run")
    .option("--max-runs <count>", "keep this many runs", parseCount)
    .option("--max-age-days <days>", "keep the runs of this many days", parseAmount)
    .option("--max-size-mb <size>", "keep this much, with the audit log", parseAmount)
    .option("--dry-run", "only say what would go")
    .action(async ({ maxRuns, maxAgeDays, maxSizeMb, dryRun }: Flags) => {
      const limits = { max_runs: maxRuns, max_age_days: maxAgeDays, max_size_mb: maxSizeMb };
      const pruning = await import("../../core/record/prune.ts");
      cli.report(success("prune", pruning.prune(cli.bench, limits, { dryRun })));
    });

  const group = addCommand(program, "audit", "check the record of what touched the bench", EXAMPLE);
  addCommand(group, "verify", "check every link of the audit chain", EXAMPLE)
    .action(() => cli.report(success("audit", verifyAudit(cli.bench.stateDir))));
};

function parseAmount(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** Agentic HIL asks for these. hilt keeps no incidents, so they have nothing to choose. */
const FOREIGN_FLAGS = [
  "--confirm-safe-state",
  "--quarantine-id <id>",
  "--accept-config-change",
  "--retire-records",
];

export const recover: Register = (program, cli) => {
  const description = "set a broken audit chain aside, and start a new one";
  const command = addCommand(program, "recover", description, "hilt recover")
    .action(() => cli.report(success("recover", recoverAudit(cli.bench.stateDir))));
  for (const flag of FOREIGN_FLAGS) command.addOption(new Option(flag).hideHelp());
};
