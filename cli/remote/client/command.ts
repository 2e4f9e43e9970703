/** Runs one command on a bench, which prints to our terminal. */
import { Buffer } from "node:buffer";
import type { Command } from "commander";
import { jsonIn } from "../../../core/attempt.ts";
import { HiltError } from "../../../core/errors.ts";
import { withdrawOutput } from "../../../core/outputs.ts";
import type { Report } from "../../../core/record/report.ts";
import { suiteResult } from "../../../core/record/suite_result.ts";
import { errorOf, type Result } from "../../../core/result.ts";
import type { Proved } from "../../../core/review/prove/mod.ts";
import { type Cli, EXIT_CODES } from "../../cli.ts";
import { parsePath } from "../../command.ts";
import { greenCommand } from "../../commands/green.ts";
import { reportProof } from "../../commands/prove.ts";
import { checkOutputs, writeOutputs } from "../../../core/views/outputs.ts";
import { renderWarnings } from "../../render/result.ts";
import { letReaderLeave, printLines, write } from "../../render/terminal.ts";
import { type RemoteCommand, REPORTED_COMMANDS } from "../../../core/remote/served.ts";
import { Connection } from "./connection.ts";
import { Parcel, plansToSend } from "../../../core/remote/parcel.ts";
import { beginReport } from "../../../core/record/last_report.ts";
import { asReturned } from "./suite.ts";

/** The client acts on these itself. */
const OWN_OPTIONS = ["on", "junit", "html", "out", "hook"];

const ENDLESS = ["monitor", "can dump"];

export async function forwardCommand(
  cli: Cli,
  host: string,
  name: string,
  command: Command,
): Promise<void> {
  const client = cli.launch.client!;
  const { junit, html } = command.opts();
  checkOutputs({ junit, html });
  const publish = REPORTED_COMMANDS.includes(name) ? beginReport(client) : undefined;
  const parcel = new Parcel(client.workspace);
  const request = await requestOf(name, command, parcel);
  if (cli.json) request.options.json = true;
  if (request.options.every || !cli.json && ENDLESS.includes(name)) letReaderLeave();

  await using connection = await Connection.open(client, host, cli.signal);
  const reports: Report[] = [];
  // The result counts only once all has come back, or a green one would stand beside our error.
  const printed = connection.printed = cli.json && !request.options.every ? [] : undefined;
  let published: Result | undefined;
  connection.onNews = (news) => {
    if (news.type === "published") published = news.result;
    if (news.type === "report") reports.push(asReturned(news.report, connection));
  };
  connection.onUnread = () => connection.tell({ type: "stop" });
  if (name === "run") parcel.noteBuilds(client);
  await connection.deliver(parcel, cli.signal);
  if (name === "monitor") forwardTyping(connection).catch(() => {});
  const { code } = await connection.ask({ type: "command", ...request }, cli.signal);
  cli.exitCode = code ?? EXIT_CODES.bench;
  printLines(renderWarnings({ warnings: parcel.staleWarnings() }), Deno.stderr);
  if (reports.length) await writeOutputs(suiteResult(reports), { junit, html });
  if (published) publish?.(published);
  if (printed) write(Deno.stdout, Buffer.concat(printed));
}

/** For a command whose result the client completes from its own workspace, and prints itself. */
async function askBench(
  cli: Cli,
  host: string,
  request: RemoteCommand,
  parcel: Parcel,
): Promise<Result> {
  await using connection = await Connection.open(cli.launch.client!, host, cli.signal);
  const printed = connection.printed = [];
  await connection.deliver(parcel, cli.signal);
  const options = { ...request.options, json: true as const };
  await connection.ask({ type: "command", ...request, options }, cli.signal);
  const result = jsonIn<Result>(Buffer.concat(printed).toString());
  if (typeof result?.ok === "boolean") return result;
  throw new HiltError("remote_protocol_error", `${host} gave no result.`);
}

/** The bench judges and signs. */
export async function proveOn(cli: Cli, host: string, command: Command): Promise<void> {
  const { workspace } = cli.launch.client!;
  const { out } = command.opts();
  if (out) withdrawOutput(out);
  const parcel = new Parcel(workspace);
  const request = await requestOf("prove", command, parcel);
  if (out) request.options.sign = true;
  const result = await askBench(cli, host, request, parcel);
  if (result.ok) reportProof(cli, result as Result & Proved, workspace, out);
  else cli.report(result);
}

/** The bench has the runs, and the client the sources. */
export function greenOn(cli: Cli, host: string, command: Command): Promise<void> {
  return greenCommand(cli, async () => {
    const parcel = new Parcel(cli.launch.client!.workspace);
    const result = await askBench(cli, host, await requestOf("green", command, parcel), parcel);
    if (!result.standings?.length) throw errorOf(result);
    return result.standings;
  }, command.opts().hook);
}

/** Adds the command's files to `parcel`, and names them as the bench will know them. */
async function requestOf(name: string, command: Command, parcel: Parcel): Promise<RemoteCommand> {
  const options: RemoteCommand["options"] = {};
  for (const option of command.options) {
    const key = option.attributeName();
    if (OWN_OPTIONS.includes(key) || command.getOptionValueSource(key) !== "cli") continue;
    const value = command.getOptionValue(key);
    options[option.long!.slice(2)] = Array.isArray(value) ? value : !option.required || `${value}`;
  }
  const { image, var: vars } = command.opts();
  if (vars) options.var = Object.entries(vars).map((pair) => pair.join("="));
  if (image) options.image = parcel.addFile(image);
  let operands = command.args;
  if (name === "flash") operands = operands.map((path) => parcel.addFile(parsePath(path)));
  if (["check", "run", "green"].includes(name)) {
    const plans = plansToSend(operands.map(parsePath));
    operands = await Promise.all(plans.map((path) => parcel.addPlan(path, { image, vars })));
  }
  if (name === "prove") {
    operands = await Promise.all(operands.map((path) => parcel.addPlans(parsePath(path))));
  }
  return { name, options, operands };
}

async function forwardTyping(connection: Connection): Promise<void> {
  for await (const bytes of Deno.stdin.readable) {
    await connection.tell({ type: "typed", base64: Buffer.from(bytes).toString("base64") });
  }
}
