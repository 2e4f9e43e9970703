/** A scene is played once by each program, which leaves one observation for each label. */
import { type Bench, PATIENCE_MS, type Result } from "../../../tests/support/mod.ts";
import { type ProgramName, Rival } from "../support/rivals.ts";
import type { Json, McpPipe } from "../support/rpc.ts";

export type Observations = Record<string, Json>;
export type Scene = (stage: Stage) => Promise<void>;

export class Stage implements AsyncDisposable {
  readonly seen: Observations = {};
  readonly props = new AsyncDisposableStack();
  rival!: Rival;
  #server: McpPipe | undefined;

  constructor(readonly program: ProgramName) {}

  async open(bench?: Bench): Promise<Rival["ws"]> {
    this.rival = this.props.use(await Rival.open(this.program, bench));
    return this.rival.ws;
  }

  note(label: string, value: Json): Json {
    let unique = label;
    for (let again = 2; unique in this.seen; again++) unique = `${label} #${again}`;
    return this.seen[unique] = value;
  }

  /** Runs a command with --json. Its exit code is noted beside its result's fields. */
  async command(label: string, ...args: string[]): Promise<Json> {
    const process = this.rival.spawn([...args, "--json"], { timeoutMs: PATIENCE_MS });
    return this.note(label, outcomeOf(await process.finished()));
  }

  /** Runs steps, or a plan's text, and notes the report and the JUnit file. */
  async plan(label: string, plan: object[] | string): Promise<Json> {
    const { ws } = this.rival;
    if (typeof plan === "string") await ws.write("plan.yaml", plan);
    else await ws.writePlan("plan.yaml", { version: 5, name: "demo", steps: plan });
    const junit = `junit/${crypto.randomUUID()}.xml`;
    const args = ["test-reactor", "--test-config", "plan.yaml", "--junit-xml", junit];
    const report = await this.command(label, ...args);
    this.note(`${label}: JUnit`, outlineOf(await ws.read(junit).catch(() => "")));
    return report;
  }

  async server(): Promise<McpPipe> {
    if (this.#server) return this.#server;
    this.#server = this.props.use(this.rival.mcp());
    await this.#server.initialize();
    return this.#server;
  }

  /** Calls a tool, and notes its structured result beside `isError`. */
  async call(name: string, input: object = {}, detail = ""): Promise<Json> {
    const server = await this.server();
    const { result, error } = await server.request("tools/call", { name, arguments: input });
    const seen = { isError: result?.isError, code: error?.code, ...result?.structuredContent };
    return this.note(detail ? `${name} (${detail})` : name, seen);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.props.disposeAsync();
  }
}

export function outcomeOf(result: Result): Json {
  return { exit: result.code, ...result.stdout.startsWith("{") ? result.json : {} };
}

/** The elements of a JUnit file that CI servers read, with their attributes. */
function outlineOf(xml: string): Json {
  const tags = xml.matchAll(
    /<(testsuites?|testcase|failure|error|skipped)\b((?:\s+\w+="[^"]*")*)/g,
  );
  const elements = [...tags].map(([, tag, attributes]) => ({
    tag,
    ...Object.fromEntries([...attributes.matchAll(/(\w+)="([^"]*)"/g)].map((at) => at.slice(1))),
  }));
  return { elements };
}
