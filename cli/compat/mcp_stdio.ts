import { mcpCommand } from "../commands/mcp.ts";
import { alias } from "./alias.ts";

export const mcpStdio = alias(
  "hilt mcp",
  (command, cli) => command.action(() => mcpCommand(cli, "operate")),
);
