import { probe, probeByReset } from "../actions/probe.ts";
import type { Caller, CallOptions } from "../gate/caller.ts";
import { isShutOut } from "../gate/shut_out.ts";
import type { Result } from "../result.ts";

/** Asks a board as it is. Under `under_reset`, one that does not answer is reset, if it may be. */
export async function probeBoard(
  caller: Caller,
  device: string | undefined,
  options: CallOptions,
): Promise<Result> {
  const look = caller.request(probe, device);
  const [result] = await caller.performAll([look], options);
  if (!isShutOut(look, result) || !look.device.config.permissions.allow_reset) return result;
  return (await caller.performAll([caller.request(probeByReset, device)], options))[0];
}
