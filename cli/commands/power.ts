import { Argument } from "commander";
import { power as powerAction } from "../../core/actions/power.ts";
import { addCommand, deviceOption, parseSeconds, type Register, waitOption } from "../command.ts";
import { oneAction, type OneLinerFlags } from "../one_liner.ts";

export const power: Register = (program, cli) => {
  addCommand(program, "power", "switch a board's power", "hilt power cycle")
    .addArgument(new Argument("<state>").choices(["on", "off", "cycle"]))
    .option("--off-for <seconds>", "how long a cycle keeps the power off", parseSeconds)
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((state: string, flags: OneLinerFlags & { offFor?: number }) =>
      oneAction(cli, flags, powerAction, { state, off_s: flags.offFor })
    );
};
