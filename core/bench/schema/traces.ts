import * as z from "zod";

export const endpointSchema = z.string().refine(
  (text) => /^https?:\/\/([\w.-]+|\[[\da-f:]+\])(:\d+)?$/.test(URL.parse(text)?.origin ?? ""),
  { error: "must be an http:// or https:// address", abort: true },
).refine(
  (text) => !URL.parse(text)!.username && !URL.parse(text)!.password,
  "must hold no user name or password: tokens come from the environment",
);

export const tracesSchema = z.strictObject({
  otlp_endpoint: endpointSchema.optional().describe("An OTLP/HTTP receiver; /v1/traces is added."),
  sigil_endpoint: endpointSchema.optional().describe("Grafana Sigil, for workflow steps."),
}).describe("Where traces go. These win over the environment, which alone holds tokens.");
