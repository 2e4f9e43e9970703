import type { Bench } from "../../bench/bench.ts";
import { HiltError } from "../../errors.ts";
import { type Result, success } from "../../result.ts";
import { verifyHandoff } from "./verify.ts";
import { type HandoffRequest, writeHandoff } from "./write.ts";

/** Writes a handoff, or checks the one that `verify` names. */
export function handoff(
  bench: Bench,
  { verify, ...request }: HandoffRequest,
): Result & { changes?: string[] } {
  if (bench.declaredWorkspace) {
    const summary = "A remote bench writes no handoff: it does not have your workspace.";
    throw new HiltError("not_supported", summary, {
      next_step: "Cite your runs by their ids. `hilt prove PLANS --on HOST` checks a fix.",
    });
  }
  if (verify === undefined) return success("handoff", writeHandoff(bench, request));
  if (Object.values(request).some((given) => given?.length)) {
    throw new HiltError("invalid_argument", "`verify` takes only a file.", { field: "verify" });
  }
  return success("handoff", verifyHandoff(bench, verify));
}
