import { checkResult, checkSuite } from "../../core/reactor/check.ts";
import type { Result } from "../../core/result.ts";
import { count } from "../../core/text.ts";
import { type ChoiceFlags, choiceOf, withChoice } from "../choice.ts";
import type { Cli } from "../cli.ts";
import { addCommand, parsePath, type Register } from "../command.ts";
import { renderResult, renderWarnings } from "../render/result.ts";

const NO_BENCH = "No bench file covers this folder, so devices, permissions and images are " +
  "not checked.";

export const check: Register = (program, cli) => {
  withChoice(
    addCommand(program, "check", "check plans without touching hardware", "hilt check plans/"),
  )
    .argument("<plans...>", "YAML files, or folders of them")
    .option("--image <file>", "use this image wherever a plan names one", parsePath)
    .action(async (given: string[], flags: ChoiceFlags & { image?: string }) => {
      const gate = cli.benchIfAny && cli.openGate();
      const options = { ...choiceOf(flags), image: flags.image };
      const { plans, warnings } = await checkSuite(given.map(parsePath), gate, options);
      reportChecks(cli, plans.map(checkResult), [...gate ? [] : [NO_BENCH], ...warnings]);
    });
};

export function reportChecks(cli: Cli, plans: Result[], warnings: string[]): void {
  const refused = plans.filter(({ ok }) => !ok);
  const result: Result & { plans: Result[] } = {
    ok: refused.length === 0,
    tool: "check_plan",
    error_type: refused[0]?.error_type,
    summary: `${plans.length - refused.length} of ${count(plans.length, "plan")} can run.`,
    plans,
    ...warnings.length ? { warnings } : {},
  };
  cli.report(result, () => [...plans.flatMap(renderResult), ...renderWarnings(result)]);
}
