/** An MCP client of a few lines, which adds no time and shows a server's bytes as they are. */
import { PATIENCE_MS, type Result } from "../../../tests/support/mod.ts";

export type Json = Result["json"];

export class McpPipe implements AsyncDisposable {
  readonly #child: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #stdout: ReadableStreamDefaultReader<string>;
  #unread = "";
  #id = 0;

  constructor([command, ...args]: readonly string[], cwd: string, env: Record<string, string>) {
    const pipes = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
    this.#child = new Deno.Command(command, { args, cwd, env, clearEnv: true, ...pipes }).spawn();
    this.#stdin = this.#child.stdin.getWriter();
    this.#stdout = this.#child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  }

  async initialize(protocolVersion = "2025-06-18"): Promise<Json> {
    const clientInfo = { name: "bench", version: "1" };
    const reply = await this.request("initialize", {
      protocolVersion,
      capabilities: {},
      clientInfo,
    });
    await this.#send({ method: "notifications/initialized" });
    return reply;
  }

  /** Resolves to the whole reply, with its `result` or `error`. */
  async request(method: string, params: object = {}): Promise<Json> {
    const id = ++this.#id;
    await this.#send({ id, method, params });
    const deadline = setTimeout(() => this.#child.kill("SIGKILL"), PATIENCE_MS);
    try {
      while (true) {
        const message = JSON.parse(await this.#line());
        if (message.id === id && !message.method) return message;
      }
    } finally {
      clearTimeout(deadline);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#stdin.close().catch(() => {});
    await this.#child.status;
    await this.#stdout.cancel();
  }

  #send(message: object): Promise<void> {
    const line = `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
    return this.#stdin.write(new TextEncoder().encode(line));
  }

  async #line(): Promise<string> {
    while (!this.#unread.includes("\n")) {
      const { value } = await this.#stdout.read();
      if (value === undefined) throw new Error("The MCP server ended without an answer.");
      this.#unread += value;
    }
    const [line] = this.#unread.split("\n", 1);
    this.#unread = this.#unread.slice(line.length + 1);
    return line;
  }
}
