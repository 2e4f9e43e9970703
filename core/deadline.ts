import { after } from "./clock.ts";
import { HiltError } from "./errors.ts";
import { formatDuration } from "./text.ts";

/** How long aborted work gets to end its processes and say what happened. */
const GRACE_MS = 3000;

/**
 * Runs `work` with a signal that aborts after `ms`, or with `parent`. Work that hangs is left, and
 * work that gets on may `renew` its time.
 */
export async function withDeadline<T>(
  ms: number,
  what: string,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal, renew: () => void) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const { promise: abandoned, reject } = Promise.withResolvers<never>();

  function abort(reason: unknown): void {
    cancel();
    controller.abort(reason);
    cancel = after(GRACE_MS, () => reject(controller.signal.reason));
  }
  function expire(): void {
    const summary = `${what} did not finish within ${formatDuration(ms)}.`;
    abort(new HiltError("timeout", summary, { timeout_s: ms / 1000 }));
  }
  function renew(): void {
    if (controller.signal.aborted) return;
    cancel();
    cancel = after(ms, expire);
  }
  const stop = (): void => abort(parent?.reason);
  let cancel = after(ms, expire);
  parent?.addEventListener("abort", stop);
  try {
    return await Promise.race([work(controller.signal, renew), abandoned]);
  } finally {
    cancel();
    parent?.removeEventListener("abort", stop);
  }
}
