import * as z from "zod";
import { resolveInWorkspace } from "../../../core/bench/workspace.ts";
import { type AnyTool, defineTool } from "../tool.ts";

export const handoff: AnyTool = defineTool({
  name: "handoff",
  description: "Write facts for the next agent, or verify such a file.",
  input: z.strictObject({
    plans: z.array(z.string()).optional(),
    root_cause: z.string().optional(),
    recipe: z.string().optional(),
    gaps: z.array(z.string()).optional().describe("logic|permission|credential|hardware: text"),
    verify: z.string().optional(),
  }),
  changes: "host",
  fits: ({ bench }) => !bench.declaredWorkspace,

  async call({ root_cause: rootCause, plans, verify, ...rest }, { desk: { gate: { bench } } }) {
    const { handoff } = await import("../../../core/review/handoff/mod.ts");
    const inside = (path: string): string => resolveInWorkspace(bench, path, "invalid_argument");
    const paths = { plans: plans?.map(inside), verify: verify && inside(verify) };
    return handoff(bench, { ...rest, ...paths, rootCause });
  },
});
