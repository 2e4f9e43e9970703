import { fileURLToPath } from "node:url";
import { statOf } from "../../core/paths.ts";

const DENO_FLAGS = ["run", "-A", "--no-prompt", "--unstable-worker-options"];

/** The command line that starts this very hilt: compiled, through its launcher, or from source. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const beside = (path: string): string => fileURLToPath(new URL(path, Deno.mainModule));
  const isSource = Deno.mainModule.endsWith(".ts");
  const launcher = beside("../scripts/hilt");
  if (!isSource && Deno.build.os !== "windows" && statOf(launcher)) return [launcher];
  const config = isSource ? ["--config", beside("deno.json")] : ["--no-config", "--no-lock"];
  return [Deno.execPath(), ...DENO_FLAGS, ...config, fileURLToPath(Deno.mainModule)];
}
