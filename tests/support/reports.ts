// deno-lint-ignore-file no-explicit-any
import { globSync, statSync } from "node:fs";
import type { Workspace } from "./workspace.ts";

/** Runs a plan, or just its steps, and gives its report. */
export async function reportOf(ws: Workspace, plan: object): Promise<any> {
  return (await ws.hilt("run", await ws.writePlan("plan.yaml", plan), "--json")).json;
}

/** The whole events of the latest run, which may still be under way. */
export function eventsOf(ws: Workspace): any[] {
  const [latest] = globSync(`${ws.stateRoot}/**/events.jsonl`)
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  return Deno.readTextFileSync(latest).split("\n").slice(0, -1).map((line) => JSON.parse(line));
}
