import type { Bench } from "../../core/bench/bench.ts";
import { selfCommand } from "./self.ts";

/** The hidden command of a detached run's own process. */
export const DETACHED_COMMAND = "detached-run";

/**
 * The one ability that the main thread keeps: to start hilt again, with fixed arguments. All else
 * is gathered now, before the other permissions are gone.
 */
export function startDetached(bench: Bench): (run: string) => void {
  const [program, ...prefix] = selfCommand();
  const env = { ...Deno.env.toObject(), HILT_CONFIG: bench.path };
  return (run) => {
    if (!/^run-[0-9a-f]{16}$/.test(run)) return;
    new Deno.Command(program, {
      args: [...prefix, DETACHED_COMMAND, run],
      cwd: bench.workspace,
      env,
      clearEnv: true,
      detached: true,
      stdin: "null",
      stdout: "null",
      stderr: "null",
    }).spawn().unref();
  };
}
