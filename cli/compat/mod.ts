/** Agentic HIL's spellings of commands. They are hidden from the help, and keep its exit codes. */
import type { Register } from "../command.ts";
import { checkPlanAlias } from "./check_plan.ts";
import { comPorts, debuggerProbes, leaseStatus, testSchema } from "./listings.ts";
import { mcpStdio } from "./mcp_stdio.ts";
import { runEvidence } from "./run_evidence.ts";
import { testReactor } from "./test_reactor.ts";
import { testReactorStatus, testReactorStop } from "./test_reactor_status.ts";

const BY_NAME: Record<string, (name: string) => Register> = {
  "check-plan": checkPlanAlias,
  "com-ports": comPorts,
  "debugger-probes": debuggerProbes,
  "lease-status": leaseStatus,
  "test-schema": testSchema,
  "mcp-stdio": mcpStdio,
  "run-evidence": runEvidence,
  "test-reactor": testReactor,
  "test-reactor-status": testReactorStatus,
  "test-reactor-stop": testReactorStop,
};

export const ALIASES: Register[] = Object.entries(BY_NAME).map(([name, alias]) => alias(name));

export function isAlias(name: string): boolean {
  return Object.hasOwn(BY_NAME, name);
}
