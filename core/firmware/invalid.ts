import { type Facts, HiltError } from "../errors.ts";

/** The error for a file that is not the firmware image it claims to be. */
export function invalidImage(summary: string, facts: Facts = {}): HiltError {
  return new HiltError("artifact_validation_failed", summary, facts);
}
