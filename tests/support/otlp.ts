/** A loopback receiver of traces. What it gets is decoded with the official OTLP definitions. */
import { Buffer } from "node:buffer";
import { venvProgram } from "./paths.ts";
import { sh } from "./process.ts";

const DECODER = `
import base64, json, sys
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
facts = lambda pairs: {p.key: next(iter(MessageToDict(p.value).values())) for p in pairs}
print(json.dumps([
    dict(name=s.name, kind=s.kind, trace=s.trace_id.hex(), id=s.span_id.hex(), state=s.trace_state,
         parent=s.parent_span_id.hex(), status=s.status.code, start=s.start_time_unix_nano / 1e6,
         end=s.end_time_unix_nano / 1e6, **facts(s.attributes), resource=facts(r.resource.attributes))
    for line in sys.stdin
    for r in ExportTraceServiceRequest.FromString(base64.b64decode(line)).resource_spans
    for scope in r.scope_spans for s in scope.spans
]))`;

export interface Received {
  path: string;
  headers: Headers;
  body: Buffer;
  status: number;
}

export class Receiver implements AsyncDisposable {
  readonly requests: Received[] = [];
  answer: (body: Buffer) => Response | Promise<Response> = () => new Response();
  readonly #stop = new AbortController();
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen(): void {}, signal: this.#stop.signal },
    async (request) => {
      const body = Buffer.from(await request.bytes());
      const seen = { path: new URL(request.url).pathname, headers: new Headers(request.headers) };
      const response = await this.answer(body);
      this.requests.push({ ...seen, body, status: response.status });
      return response;
    },
  );
  readonly url = `http://127.0.0.1:${this.#server.addr.port}`;

  /** The spans that were accepted since the last call, each with its attributes as fields. */
  // deno-lint-ignore no-explicit-any
  async takeSpans(): Promise<any[]> {
    const stdin = this.requests.splice(0).filter(({ status }) => status === 200)
      .map(({ body }) => `${body.toString("base64")}\n`).join("");
    return JSON.parse(await sh(venvProgram("python"), ["-c", DECODER], { stdin }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stop.abort();
    await this.#server.finished;
  }
}
