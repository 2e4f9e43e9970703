import { tmpdir } from "node:os";
import { join } from "node:path";
import { foreignLockFolders } from "../../core/bench/folders.ts";
import { DEBUGGER_PROGRAMS, findProgram, GDBS } from "../../core/bench/programs.ts";
import { realPath } from "../../core/paths.ts";
import type { Invocation } from "./invocation.ts";
import type { Scopes } from "./messages.ts";

/** A demo gets a new folder and its simulator, and nothing of any bench that the user has. */
export function demoScopes(invocation: Invocation): Scopes {
  const scratch = join(realPath(tmpdir()), `hilt-demo-${crypto.randomUUID().slice(0, 8)}`);
  const simulator = DEBUGGER_PROGRAMS[invocation.has("sweep") ? "labwired" : "qemu"];
  return {
    name: "bench",
    run: [simulator, GDBS].flatMap((names) => findProgram(names) ?? []),
    write: [scratch, ...foreignLockFolders()],
    net: ["127.0.0.1"],
    scratch,
  };
}
