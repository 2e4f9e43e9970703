/** A command that was given `--on` or `--pool`. */
import type { Command } from "commander";
import { checkHost } from "../../../backends/ssh/mod.ts";
import { namesSuite, requireDetachable } from "../../../core/reactor/suite.ts";
import type { SuiteResult } from "../../../core/record/suite_result.ts";
import { requireServable } from "../../../core/remote/served.ts";
import type { Cli } from "../../cli.ts";
import { stepSummaryPath } from "../../command.ts";
import { forwardCommand, greenOn, proveOn } from "./command.ts";
import { type RemoteSuite, runOnHost, runRemoteSuite } from "./suite.ts";

export async function runOnRemote(cli: Cli, name: string, command: Command): Promise<void> {
  const { on: host, pool, ...flags } = command.optsWithGlobals();
  requireServable(flags);
  const runWith = (run: (suite: RemoteSuite) => Promise<SuiteResult>): Promise<void> =>
    runRemoteSuite(cli, command.args, { ...flags, stepSummary: stepSummaryPath() }, run);
  if (pool) {
    const { runOnPool } = await import("./pool.ts");
    const { coordinator = Deno.env.get("LG_COORDINATOR") } = flags;
    return runWith((suite) => runOnPool(cli, suite, pool, coordinator));
  }
  checkHost(host ?? "");
  if (name === "mcp") return (await import("./mcp.ts")).relayMcp(cli, host, flags.role);
  if (name === "green") return greenOn(cli, host, command);
  if (name === "prove") return proveOn(cli, host, command);
  if (flags.detach) requireDetachable(flags, namesSuite(command.args, flags));
  if (name !== "run" || flags.detach) return forwardCommand(cli, host, name, command);
  return runWith((suite) => runOnHost(cli, suite, host));
}
