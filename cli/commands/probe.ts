import { probe as probeAction } from "../../core/actions/probe.ts";
import { addCommand, deviceOption, type Register, waitOption } from "../command.ts";
import { oneAction, type OneLinerFlags } from "../one_liner.ts";

export const probe: Register = (program, cli) => {
  addCommand(program, "probe", "check that the board answers, without disturbing it", "hilt probe")
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((flags: OneLinerFlags) => oneAction(cli, flags, probeAction));
};
