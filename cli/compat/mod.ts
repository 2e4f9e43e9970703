/** Agentic HIL's spellings of commands. They are hidden from the help, and keep its exit codes. */
import type { Register } from "../command.ts";
import { checkPlanAlias } from "./check_plan.ts";
import { testReactor } from "./test_reactor.ts";

const BY_NAME: Record<string, (name: string) => Register> = {
  "check-plan": checkPlanAlias,
  "test-reactor": testReactor,
};

export const ALIASES: Register[] = Object.entries(BY_NAME).map(([name, alias]) => alias(name));

export function isAlias(name: string): boolean {
  return Object.hasOwn(BY_NAME, name);
}
