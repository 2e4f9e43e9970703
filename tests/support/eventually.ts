import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because it only bounds a test that is already failing. The guest is emulated. */
export const PATIENCE_MS = Deno.env.has("GUEST_RIG") ? 480_000 : 120_000;

type Falsy = false | 0 | "" | null | undefined;

/** Polls until `condition` gives a truthy value, and returns it. A throw counts as "not yet". */
export async function eventually<T>(
  condition: () => T | Falsy | Promise<T | Falsy>,
  { timeoutMs = PATIENCE_MS / 2, what = String(condition) } = {},
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let cause: unknown;; await sleep(20)) {
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
  }
}
