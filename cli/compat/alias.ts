import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import type { Register } from "../command.ts";

/** Defines a hidden command that stands for `ours`, such as `hilt run PLAN`. */
export function alias(
  ours: string,
  define: (command: Command, cli: Cli) => unknown,
): (name: string) => Register {
  return (name) => (program, cli) => {
    const command = program.command(name, { hidden: true })
      .description("Agentic HIL's spelling of a command, with its exit codes.")
      .addHelpText("after", `\nExample, in hilt's own spelling:\n  ${ours}`);
    define(command, cli);
  };
}
