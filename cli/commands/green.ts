import { checkSuite } from "../../core/reactor/check.ts";
import { failure, type Result, success } from "../../core/result.ts";
import { printable, toJson } from "../../core/text.ts";
import type { Standing } from "../../core/review/green/standing.ts";
import { type ChoiceFlags, varOption } from "../choice.ts";
import type { Cli } from "../cli.ts";
import { addCommand, parsePath, type Register } from "../command.ts";
import { renderNext, renderResult } from "../render/result.ts";
import { mark, printLines } from "../render/terminal.ts";

interface Flags extends Pick<ChoiceFlags, "var"> {
  image?: string;
  hook?: boolean;
}

export const green: Register = (program, cli) => {
  const description = "check that these plans last passed on a current build";
  addCommand(program, "green", description, "hilt green plans/ && git push")
    .argument("<plans...>", "YAML files, or folders of them")
    .option("--image <file>", "as `run` was given it", parsePath)
    .addOption(varOption())
    .option("--hook", "answer as a Stop hook of Claude Code")
    .action(async (paths: string[], { image, hook, var: vars }: Flags) => {
      async function find(): Promise<Standing[]> {
        const { standingsOf } = await import("../../core/review/green/standing.ts");
        await using gate = cli.openGate();
        const { plans } = await checkSuite(paths.map(parsePath), gate, { image, vars });
        return standingsOf(cli.bench, plans);
      }
      if (!cli.launch.bench?.declaredWorkspace) return await greenCommand(cli, find, hook);
      cli.report(
        success("green", { summary: "The client has the sources.", standings: await find() }),
      );
    });
};

/** The part of `green` that belongs to the machine with the workspace. */
export async function greenCommand(
  cli: Cli,
  find: () => Promise<Standing[]>,
  isHook = false,
): Promise<void> {
  const place = cli.launch.client ?? cli.launch.bench;
  const { judgeGreen } = await import("../../core/review/green/mod.ts");
  const hook = isHook ? await import("../stop_hook.ts") : undefined;
  const input = await hook?.readHookInput();
  const result = await find().then((standings) => judgeGreen(place!, standings))
    .catch((error) => failure("green", error));
  if (hook) printLines([toJson(hook.decide(input!, result, place?.stateDir), 0)]);
  else cli.report(result, () => renderGreen(result));
}

function renderGreen(result: Result): string[] {
  const needs = result.needs?.map(({ summary }) => `${mark(false)} ${printable(summary)}`);
  return needs ? [...needs, ...renderNext(result)] : renderResult(result);
}
