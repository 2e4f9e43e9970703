/** `hilt mcp --on`: the bench's server, with the files of each call sent ahead of it. */
import { resolve } from "node:path";
import { type JSONRPCMessage, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { resolveInWorkspace } from "../../../core/bench/workspace.ts";
import type { Role } from "../../../core/gate/role.ts";
import { withdrawOutput } from "../../../core/outputs.ts";
import { planSchema } from "../../../core/reactor/plan_schema.ts";
import { DEFAULT_PLAN } from "../../../core/reactor/source.ts";
import { withWarnings } from "../../../core/record/combine.ts";
import { beginReport, type Publish } from "../../../core/record/last_report.ts";
import { Parcel } from "../../../core/remote/parcel.ts";
import { failure, PLAN_TOOL, type Result } from "../../../core/result.ts";
import type { Proved } from "../../../core/review/prove/mod.ts";
import { isMapping } from "../../../core/yaml/document.ts";
import type { Cli } from "../../cli.ts";
import { answerOf } from "../../mcp/dispatch.ts";
import { TOOLS } from "../../mcp/tools/mod.ts";
import { keepProof, proofPath } from "../../mcp/tools/prove.ts";
import { LineTransport } from "../../mcp/transport.ts";
import type { News } from "./connection.ts";
import { McpLink } from "./mcp_link.ts";

const PLAN_TOOLS = ["test_reactor_run", "check_plan"];
const REPORTED = [PLAN_TOOL, ...TOOLS.filter(({ reported }) => reported).map(({ name }) => name)];

type Id = string | number;

interface Message {
  id?: Id;
  method?: string;
  params?: { name?: string; arguments?: Record<string, unknown>; requestId?: Id };
  result?: { content?: object[]; structuredContent?: Result };
}

interface OpenCall {
  tool?: string;
  isFull: boolean;
  warnings: string[];
}

export async function relayMcp(cli: Cli, host: string, role: Role): Promise<void> {
  cli.output = Deno.stderr;
  const { signal } = cli;
  const client = cli.launch.client!;
  const agent = new LineTransport();
  const unanswered = new Map<Id, OpenCall>();
  let publish: Publish | undefined;
  /** For the next tool call. */
  const untold: string[] = [];
  await using link = new McpLink(cli, host, role, {
    onNews,
    onLoss(loss): void {
      untold[0] = `The connection to ${host} is a new one. Open sessions, held devices and a ` +
        "simulator's state ended with the old.";
      for (const id of [...unanswered.keys()]) refuse(id, loss);
    },
  });
  await link.open();

  async function forward(message: Message): Promise<void> {
    const { id, method, params } = message;
    if (method === "notifications/cancelled") unanswered.delete(params?.requestId!);
    if (id === undefined || !method) {
      link.remember(message);
      return await link.current?.tell({ type: "mcp", message });
    }
    const tool = method === "tools/call" ? String(params?.name) : undefined;
    const call: OpenCall = { tool, isFull: params?.arguments?.full === true, warnings: [] };
    unanswered.set(id, call);
    try {
      const connection = link.current ?? await link.open();
      link.remember(message);
      if (tool && params) {
        if (REPORTED.includes(tool)) publish = beginReport(client);
        if (tool === "prove") withdrawOutput(proofPath(client));
        const parcel = new Parcel(client.workspace);
        params.arguments = await addFilesOf(tool, params.arguments ?? {}, parcel);
        if (tool === PLAN_TOOL) parcel.noteBuilds(client);
        await connection.deliver(parcel, signal);
        call.warnings = [...untold.splice(0), ...parcel.staleWarnings()];
      }
      await connection.tell({ type: "mcp", message });
    } catch (error) {
      await refuse(id, error);
    }
  }

  async function refuse(id: Id, error: unknown): Promise<void> {
    const call = unanswered.get(id);
    if (!call) return;
    unanswered.delete(id);
    const failed = failure(call.tool ?? "mcp", error);
    if (call.tool) beginReport(client)(failed);
    const answer = call.tool
      ? { result: { resultType: "complete", ...answerOf(failed, call.isFull) } }
      : { error: { code: ProtocolErrorCode.InternalError, message: failed.summary } };
    await agent.send({ jsonrpc: "2.0", id, ...answer });
  }

  function onNews(news: News): void {
    if (news.type === "published") publish?.(news.result);
    if (news.type !== "mcp") return;
    const { id, method, result } = news.message as Message;
    const call = method ? undefined : unanswered.get(id!);
    if (call) unanswered.delete(id!);
    if (call && result?.structuredContent) {
      Object.assign(result, answerOf(completed(result.structuredContent, call), call.isFull));
    }
    agent.send(news.message);
  }

  /** Adds what only the machine with the workspace can know or do. */
  function completed(result: Result, { tool, isFull, warnings }: OpenCall): Result {
    if (tool !== "prove" || !result.ok) return withWarnings(result, warnings);
    try {
      return keepProof(client, result as Result & Proved, isFull);
    } catch (error) {
      return failure(tool, error);
    }
  }

  // In order, so that no call overtakes the files of another.
  let queue = Promise.resolve();
  agent.onmessage = (message: JSONRPCMessage) => {
    queue = queue.then(() => forward(message as Message));
  };
  await agent.start();
  await Promise.race([agent.ended, new Promise((end) => signal.addEventListener("abort", end))]);
}

/** Returns the arguments with each path as the bench will know it. */
async function addFilesOf(
  tool: string,
  given: Record<string, unknown>,
  parcel: Parcel,
): Promise<Record<string, unknown>> {
  const input = { ...given };
  const { image_path, output_path, test_config_path, plan, plans } = input;
  if (isText(image_path)) input.image_path = parcel.addFile(image_path);
  if (Array.isArray(image_path) && image_path.every(isText)) {
    input.image_path = image_path.map((path) => parcel.addFile(path));
  }
  if (isMapping(input.defmt) && isText(input.defmt.image_path)) {
    input.defmt = { ...input.defmt, image_path: parcel.addFile(input.defmt.image_path) };
  }
  if (isText(output_path)) input.output_path = parcel.addOutput(output_path);
  const dbc = planSchema.shape.dbc.safeParse(input.dbc).data;
  if (dbc) input.dbc = { ...dbc, path: parcel.addFile(dbc.path, "dbc") };
  const image = isText(input.image) ? input.image : undefined;
  const vars = Object.entries(isMapping(input.vars) ? input.vars : {});
  const terms = { image, vars: Object.fromEntries(vars.map(([name, it]) => [name, `${it}`])) };
  const addPlans = (paths: unknown): unknown => {
    if (Array.isArray(paths)) return Promise.all(paths.map(addPlans));
    if (!isText(paths)) return paths;
    resolveInWorkspace(parcel, paths, "invalid_argument");
    return parcel.addPlans(resolve(parcel.workspace, paths), terms);
  };
  if (tool === "prove") input.plans = await addPlans(plans);
  if (!PLAN_TOOLS.includes(tool)) return input;
  if (image) input.image = parcel.addFile(image);
  if (isText(plan)) await parcel.addNamedIn(plan, terms);
  else if (test_config_path) input.test_config_path = await addPlans(test_config_path);
  else await parcel.addPlan(DEFAULT_PLAN, terms);
  return input;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
