import { addCommand, type Register } from "../command.ts";

export const demo: Register = (program, cli) => {
  addCommand(program, "demo", "watch plans catch a defect on a simulated board", "hilt demo")
    .option("--keep", "keep the demo's project and bench, to try them yourself")
    .action(async ({ keep = false }: { keep?: boolean }) => {
      const { showRepairLoop } = await import("../demo/repair_loop.ts");
      await showRepairLoop(cli, keep);
    });
};
