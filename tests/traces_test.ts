import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { connectMcp } from "./support/mcp.ts";
import { eventually, qemuBench, workspace } from "./support/mod.ts";
import { Receiver } from "./support/otlp.ts";
import { twoPorts } from "./support/two_ports.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT = "00f067aa0ba902b7";
const TRACEPARENT = `00-${TRACE}-${PARENT}-01`;

/** A span's name, after those of its ancestors. */
function pathOf(span, spans) {
  const parent = spans.find(({ id }) => id === span.parent);
  return `${parent ? pathOf(parent, spans) : span.parent} > ${span.name}`;
}

Deno.test("a run joins its caller's trace, and sending it again gives the same spans", async () => {
  await using receiver = new Receiver();
  await using ws = await workspace(qemuBench({ traces: { otlp_endpoint: receiver.url } }));
  await ws.addExample("fixed");
  const env = { TRACEPARENT, TRACESTATE: "a=b", OTEL_SERVICE_NAME: "lab" };
  const before = Date.now();
  const { json, stderr } = await ws.hilt(["run", "plans/nominal.yaml", "--json"], { env });
  assert.equal(stderr, "");
  assert.deepEqual(new Set(receiver.requests.map(({ path }) => path)), new Set(["/v1/traces"]));
  assert.ok(!receiver.requests.some(({ body }) => /STATUS|READY/.test(body)));
  const spans = await receiver.takeSpans();
  const paths = spans.map((span) => pathOf(span, spans));
  const plan = `${PARENT} > hilt run > plan nominal`;
  for (const { action } of json.steps) assert.ok(paths.includes(`${plan} > ${action}`), action);
  assert.ok(paths.some((path) => /nominal > \w+ > qemu-system-arm$/.test(path)), paths.join("\n"));
  for (const { trace, state, status, start, end, resource } of spans) {
    assert.deepEqual([trace, state, status, resource["service.name"]], [TRACE, "a=b", 0, "lab"]);
    assert.ok(before <= start && start <= end && end <= Date.now());
  }

  assert.match((await ws.hilt("traces", "send")).stdout, /No run waits/);
  const again = await ws.hilt(["traces", "send", json.run], { env: { OTEL_SERVICE_NAME: "lab" } });
  assert.equal(again.code, 0, again.output);
  assert.deepEqual(new Set(await receiver.takeSpans()), new Set(spans));
});

Deno.test("401, 429 and a dead endpoint each keep the verdict, and are sent later", async () => {
  await using receiver = new Receiver();
  await using rig = await twoPorts();
  const { ws } = rig;
  const plan = await rig.plan("green", "a");
  ws.env.OTEL_EXPORTER_OTLP_ENDPOINT = receiver.url;
  const warns = async (pattern, env = {}) => {
    const { code, stderr } = await ws.hilt(["run", plan], { env });
    assert.equal(code, 0);
    assert.match(stderr, pattern);
  };
  receiver.answer = () => new Response("", { status: 401 });
  await warns(/traces_credential_missing/);
  await warns(/traces_credential_refused/, { OTEL_EXPORTER_OTLP_HEADERS: "Authorization=x" });
  assert.equal(receiver.requests.length, 2);
  receiver.answer = () => new Response("", { status: 429, headers: { "retry-after": "3600" } });
  await warns(/traces_throttled/);
  assert.equal(receiver.requests.length, 3);

  const silent = new Receiver();
  const hung = Promise.withResolvers();
  silent.answer = () => hung.promise;
  const elsewhere = { OTEL_EXPORTER_OTLP_ENDPOINT: silent.url };
  await warns(/traces_unreachable.*in time/, { ...elsewhere, OTEL_EXPORTER_OTLP_TIMEOUT: "300" });
  hung.resolve(new Response());
  await silent[Symbol.asyncDispose]();
  await warns(/traces_unreachable.*refused/, elsewhere);
  assert.equal((await ws.hilt("traces", "send")).code, 3);

  receiver.answer = () => new Response("<!DOCTYPE html>Log in");
  assert.match((await ws.hilt("traces", "send")).stdout, /answered with a web page/);
  await receiver.takeSpans();

  const statuses = [429, 503];
  receiver.answer = () => new Response("", { status: statuses.shift() ?? 200 });
  ws.env.OTEL_EXPORTER_OTLP_TIMEOUT = "60000";
  assert.match((await ws.hilt("traces", "send")).stdout, /Sent 25 spans of 5 runs/);
  assert.equal((await receiver.takeSpans()).length, 25);
  assert.match((await ws.hilt("traces", "send")).stdout, /No run waits/);
});

Deno.test("a token reaches the receiver, and no file or child process", async () => {
  await using receiver = new Receiver();
  await using ws = await workspace();
  const relay = await ws.outside.write(
    "relay",
    `#!/bin/sh\nenv > ${ws.outside.path("env")}\n`,
    0o755,
  );
  const power = { on_command: [relay], off_command: [relay], permissions: { allow_power: true } };
  await ws.writeBench({ version: 2, power_switches: { power } });
  const { code, output } = await ws.hilt(["power", "on"], {
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
      OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Basic%20s3+cret==, x-team=fw",
      SIGIL_AUTH_TOKEN: "s3+cret",
    },
  });
  assert.equal(code, 0, output);
  assert.equal(receiver.requests[0].headers.get("authorization"), "Basic s3+cret==");
  assert.match(await ws.outside.read("env"), /OTEL_EXPORTER_OTLP_ENDPOINT/);
  for (const file of readdirSync(ws.outside.root, { recursive: true, withFileTypes: true })) {
    const path = join(file.parentPath, file.name);
    assert.ok(!file.isFile() || !readFileSync(path).includes("s3+cret"), path);
  }
  const spans = await receiver.takeSpans();
  assert.ok(spans.some((span) => /^ > hilt power > \w+ > relay$/.test(pathOf(span, spans))));
});

Deno.test("each MCP call is a span in its own caller's trace, sent while the server lives", async () => {
  await using receiver = new Receiver();
  await using rig = await twoPorts({ traces: { otlp_endpoint: receiver.url } });
  const test_config_path = await rig.plan("red", "b", 0.05);
  await using mcp = await connectMcp(rig.ws);
  const call = (name, args, digit) =>
    mcp.client.callTool({
      name,
      arguments: args,
      _meta: { traceparent: `00-${digit.repeat(32)}-${digit.repeat(16)}-01` },
    });
  await call("com_session_start", { port_id: "a" }, "1");
  await Promise.all([
    call("test_reactor_run", { test_config_path }, "2"),
    call("com_write", { port_id: "a", text: "x" }, "3"),
  ]);
  await call("com_ports_list", {}, "0");
  const spans = [];
  await eventually(async () => spans.push(...await receiver.takeSpans()) >= 10);
  const seen = spans.map((span) => [pathOf(span, spans).replace(/^(\d)\1+/, "$1"), span.status]);
  const plan = "2 > tools/call test_reactor_run > plan red";
  assert.deepEqual(Object.fromEntries(seen), {
    "1 > tools/call com_session_start": 0,
    "1 > tools/call com_session_start > uart_open": 0,
    "2 > tools/call test_reactor_run": 2,
    [plan]: 2,
    [`${plan} > uart_open`]: 0,
    [`${plan} > uart_write`]: 0,
    [`${plan} > uart_read`]: 2,
    "3 > tools/call com_write": 0,
    "3 > tools/call com_write > uart_write": 0,
    " > tools/call com_ports_list": 0,
  });
  const red = spans.find(({ name }) => name === "tools/call test_reactor_run");
  assert.deepEqual([red.kind, red["error.type"], red.trace], [2, "tool_error", "2".repeat(32)]);
});

Deno.test("Sigil gets a chain of workflow steps, and a 202 that rejects one is a failure", async () => {
  await using receiver = new Receiver();
  await using rig = await twoPorts({ traces: { sigil_endpoint: receiver.url } });
  const { ws } = rig;
  Object.assign(ws.env, { AGENTO11Y_AUTH_MODE: "basic", SIGIL_AUTH_TENANT_ID: "7" });
  const env = { BAGGAGE: "gen_ai.conversation.id=chat-1" };
  const { json, stderr } = await ws.hilt(["run", await rig.plan("p", "a"), "--json"], { env });
  assert.match(stderr, /traces_credential_missing/);
  assert.equal(receiver.requests.length, 0);

  ws.env.AGENTO11Y_AUTH_TOKEN = "t0ken";
  const results = [{ accepted: true }, { accepted: true }, { error: `bad ${btoa("7:t0ken")}` }];
  receiver.answer = () => Response.json({ results }, { status: 202 });
  assert.match((await ws.hilt("traces", "send")).stdout, /did not accept 1 step: bad …/);
  results[2] = { accepted: true };
  assert.equal((await ws.hilt("traces", "send")).code, 0);
  const { path, headers, body } = receiver.requests.at(-1);
  assert.equal(path, "/api/v1/workflow-steps:export");
  assert.equal(headers.get("authorization"), `Basic ${btoa("7:t0ken")}`);
  const last = JSON.parse(body).workflow_steps.at(-1);
  assert.deepEqual(
    [last.id, last.step_name, last.conversation_id, last.parent_step_ids],
    [`${json.run}.3`, "uart_close", "chat-1", [`${json.run}.2`]],
  );
});

Deno.test("a killed run is sent later, below its caller, with its open step as an error", async () => {
  await using receiver = new Receiver();
  await using rig = await twoPorts({ traces: { otlp_endpoint: receiver.url } });
  const run = rig.ws.spawn(["run", await rig.plan("p", "a", 100)], { env: { TRACEPARENT } });
  await rig.a.hear("p\n");
  await eventually(async () => (await rig.ws.hilt("show", "--json")).json.steps.length === 2);
  run.kill("SIGKILL");
  await run.finished();
  await rig.ws.hilt("traces", "send");
  const spans = await receiver.takeSpans();
  const read = spans.find(({ name }) => name === "uart_read");
  assert.equal(pathOf(read, spans), `${PARENT} > plan p > uart_read`);
  assert.equal(read["error.type"], "interrupted");
});

Deno.test("a detached run goes on in the trace of the command that started it", async () => {
  await using receiver = new Receiver();
  await using rig = await twoPorts({ traces: { otlp_endpoint: receiver.url } });
  const env = { TRACEPARENT, OTEL_EXPORTER_OTLP_HEADERS: "authorization=x" };
  await rig.ws.hilt(["run", await rig.plan("p", "a"), "--detach"], { env });
  await eventually(() => receiver.requests.length === 3);
  assert.ok(receiver.requests.every(({ headers }) => headers.get("authorization") === "x"));
  const spans = await receiver.takeSpans();
  const plan = spans.find(({ name }) => name === "plan p");
  assert.equal(pathOf(plan, spans), `${PARENT} > hilt run > detached run > plan p`);
});
