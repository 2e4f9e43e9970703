import { Child } from "./child.ts";

/** Starts a program that belongs to no device, and so to no run's log. */
export function startUnlogged(program: string, args: string[], env: Record<string, string>): Child {
  const host = { folder: () => Deno.cwd(), log: () => {}, emit: () => {} };
  return new Child(program, args, { host, env });
}
