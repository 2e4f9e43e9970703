import { diagnose as diagnoseAction } from "../../core/actions/debug/diagnose.ts";
import { addCommand, deviceOption, parsePath, type Register, waitOption } from "../command.ts";
import { oneAction, type OneLinerFlags } from "../one_liner.ts";
import { renderDiagnosis } from "../render/diagnosis.ts";
import { renderResult } from "../render/result.ts";

export const diagnose: Register = (program, cli) => {
  addCommand(program, "diagnose", "say where the firmware is, and why it crashed", "hilt diagnose")
    .option("--image <file>", "the ELF file (default: the one last flashed)", parsePath)
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((flags: OneLinerFlags & { image?: string }) =>
      oneAction(cli, flags, diagnoseAction, { image_path: flags.image }, (result) => [
        ...renderResult(result),
        ...renderDiagnosis(result),
      ])
    );
};
