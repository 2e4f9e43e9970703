/** Adds `--on` and `--pool` to the commands that can work on another machine. */
import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { SERVED_COMMANDS } from "./served.ts";

export function addRemoteOptions(program: Command, cli: Cli): void {
  for (const name of [...SERVED_COMMANDS.keys(), "mcp"]) {
    const command = name.split(" ")
      .reduce((parent, word) => parent.commands.find((each) => each.name() === word)!, program);
    command.option("--on <host>", "use the bench that ssh reaches under this name");
    if (name === "run") addPoolOptions(command);
    if (!cli.launch.client) continue;
    command.action(async () => {
      const { runOnRemote } = await import("./client/mod.ts");
      await runOnRemote(cli, name, command);
    });
  }
}

function addPoolOptions(command: Command): void {
  const pool = new Option("--pool <tag=value>", "spread the plans over these labgrid places")
    .argParser((tag: string, earlier: string[] = []) => [...earlier, ...tag.split(",")])
    .conflicts(["on", "detach"]);
  command.addOption(pool)
    .option("--coordinator <host:port>", "labgrid's, for --pool (default: $LG_COORDINATOR)")
    .hook("preAction", () => {
      const { pool, coordinator } = command.opts();
      // The plans would run on another bench than the one that was meant.
      if (coordinator !== undefined && !pool) command.error("error: --coordinator needs --pool");
    });
}
