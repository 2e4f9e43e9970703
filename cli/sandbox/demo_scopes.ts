import { tmpdir } from "node:os";
import { join } from "node:path";
import { foreignLockFolders } from "../../core/bench/folders.ts";
import { DEBUGGER_PROGRAMS, findProgram, GDBS } from "../../core/bench/programs.ts";
import { realPath } from "../../core/paths.ts";
import type { Scopes } from "./messages.ts";

/** A demo gets a new folder and the simulators, and nothing of any bench that the user has. */
export function demoScopes(): Scopes {
  const scratch = join(realPath(tmpdir()), `hilt-demo-${crypto.randomUUID().slice(0, 8)}`);
  return {
    name: "bench",
    run: [DEBUGGER_PROGRAMS.qemu, GDBS].flatMap((names) => findProgram(names) ?? []),
    write: [scratch, ...foreignLockFolders()],
    net: ["127.0.0.1"],
    scratch,
  };
}
