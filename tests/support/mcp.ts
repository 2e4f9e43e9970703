/** `hilt mcp` in a workspace, behind the official client. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PATIENCE_MS } from "./eventually.ts";
import type { Workspace } from "./workspace.ts";

export const NEWEST_REVISION = "2026-07-28";

/** `args` are the whole command line. */
export async function connectMcp(ws: Workspace, { args = ["mcp"], revision = "2025-06-18" } = {}) {
  const client = new Client(
    { name: "test", version: "1" },
    revision === NEWEST_REVISION
      ? { versionNegotiation: { mode: { pin: revision } } }
      : { supportedProtocolVersions: [revision] },
  );
  const transport = new StdioClientTransport(ws.command(...args));
  await client.connect(transport, { timeout: PATIENCE_MS });
  const callRaw = (name: string, input = {}, options = {}) =>
    client.callTool({ name, arguments: input }, { timeout: PATIENCE_MS, ...options });
  return {
    client,
    pid: transport.pid,
    callRaw,
    /** Resolves to the structured result. */
    // deno-lint-ignore no-explicit-any
    call: async (name: string, input = {}, options = {}): Promise<any> =>
      (await callRaw(name, input, options)).structuredContent,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    [Symbol.asyncDispose]: () => client.close(),
  };
}
