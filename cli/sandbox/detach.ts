import { fileURLToPath } from "node:url";
import type { Bench } from "../../core/bench/bench.ts";

/** The hidden command of a detached run's own process. */
export const DETACHED_COMMAND = "detached-run";

const DENO_FLAGS = ["run", "-A", "--no-prompt", "--unstable-worker-options"];

/**
 * The one ability that the main thread keeps: to start hilt again, with fixed arguments. All else
 * is gathered now, before the other permissions are gone.
 */
export function startDetached(bench: Bench): (run: string) => void {
  const program = Deno.execPath();
  const isSource = Deno.mainModule.endsWith(".ts");
  const config = isSource
    ? ["--config", fileURLToPath(new URL("deno.json", Deno.mainModule))]
    : ["--no-config", "--no-lock"];
  const prefix = Deno.build.standalone ? [] : [...DENO_FLAGS, ...config, Deno.mainModule];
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
