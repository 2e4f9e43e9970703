/** For work that nobody can stop. */
export const NEVER: AbortSignal = new AbortController().signal;

/** Calls `listener` if `signal` aborts before `pending` has settled. */
export function onAbort<T>(
  signal: AbortSignal | undefined,
  listener: () => unknown,
  pending: Promise<T>,
): Promise<T> {
  signal?.addEventListener("abort", listener);
  return pending.finally(() => signal?.removeEventListener("abort", listener));
}

/** Stops waiting for `pending` when `signal` aborts, and throws its reason. */
export async function untilAborted<T>(pending: Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  return await onAbort(signal, () => reject(signal.reason), Promise.race([pending, aborted]));
}
