/** The work that a client can start: a command, a suite or an MCP server. */
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { type Command, CommanderError } from "commander";
import { type Facts, HiltError } from "../../../core/errors.ts";
import type { StoredEvent } from "../../../core/record/events.ts";
import type { Report } from "../../../core/record/report.ts";
import type { SuiteResult } from "../../../core/record/suite_result.ts";
import type { Gate } from "../../../core/gate/gate.ts";
import { checkEach } from "../../../core/reactor/check.ts";
import { runSuite } from "../../../core/reactor/suite.ts";
import { failure } from "../../../core/result.ts";
import type { Cli } from "../../cli.ts";
import type { Channel } from "../../../core/remote/channel.ts";
import type { FromBench, ToBench } from "../../../core/remote/protocol.ts";
import { argumentsOf } from "../../../core/remote/served.ts";
import type { Outbox } from "../../../core/remote/outbox.ts";

export class Jobs implements AsyncDisposable {
  /** One for all of a client's suites, so that its debugger stays up between them. */
  #gate: Gate | undefined;
  #mcp: Transport | undefined;

  constructor(
    private readonly cli: Cli,
    private readonly channel: Channel<FromBench>,
    private readonly outbox: Outbox,
    private readonly program: () => Command,
  ) {}

  async command(request: ToBench<"command">): Promise<void> {
    const { cli } = this;
    const args = argumentsOf(request);
    try {
      await this.program().parseAsync(args, { from: "user" });
    } catch (error) {
      if (error instanceof CommanderError) throw new HiltError("invalid_argument", error.message);
      cli.report(failure(cli.tool, error));
    }
    const { result, exitCode: code } = cli;
    const shown = request.name === "show" && code === 0;
    const reports = shown ? (result as SuiteResult).reports ?? [result as Report] : [];
    for (const report of reports) this.outbox.answer({ type: "report", report }, [report.run]);
    await this.outbox.answer({ type: "done", code }, [result?.run]);
  }

  async run({ plans, waitS, repeat, failFast, ...options }: ToBench<"run">): Promise<void> {
    this.outbox.forwardsLastReport = false;
    const gate = this.#gate ??= this.cli.openGate();
    // The client, which knows the whole suite, refuses a choice that fits nothing.
    const all = await checkEach(plans, gate, options);
    const unchosen = plans.filter((_, at) => !all[at].isChosen);
    const suite = await runSuite(gate, all.filter(({ isChosen }) => isChosen), {
      ...{ waitS, repeat, failFast },
      signal: this.cli.signal,
      progress: (text) => void this.channel.send({ type: "progress", text }),
      onEvent: (event) => void (isNews(event) && this.channel.send({ type: "event", event })),
      onReport: (report) => void this.outbox.answer({ type: "report", report }, [report.run]),
    });
    await this.outbox.answer({
      type: "done",
      notRun: suite.not_run,
      unchosen: unchosen.length ? unchosen : undefined,
    });
  }

  /** Lasts until the client goes. */
  async serveMcp({ role }: ToBench<"start_mcp">): Promise<void> {
    const { serveMcp } = await import("../../mcp/server.ts");
    const { cli, outbox } = this;
    if (cli.signal.aborted) return;
    const unsent: string[] = [];
    const transport = {
      ended: new Promise<void>(() => {}),
      start: () => outbox.answer({ type: "done" }),
      close: () => Promise.resolve(),
      send(message: JSONRPCMessage): Promise<void> {
        const result = "result" in message ? message.result.structuredContent as Facts : undefined;
        return outbox.answer({ type: "mcp", message }, [result?.run, ...unsent.splice(0)]);
      },
    };
    this.#mcp = transport;
    cli.narrowRole(role);
    await serveMcp(cli, { onRun: (run) => unsent.push(run) }, transport);
  }

  tellMcp(message: unknown): void {
    this.#mcp?.onmessage?.(message as JSONRPCMessage);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#gate?.[Symbol.asyncDispose]();
  }
}

/** What shows progress, and what tells how far a run had come if the connection is lost. */
function isNews(event: StoredEvent): boolean {
  if (event.type === "iteration_started") return event.path.length === 1 && event.iteration < 1000;
  if ("path" in event) return event.path.length === 1;
  return ["run_started", "refused", "aborted", "diagnosis"].includes(event.type);
}
