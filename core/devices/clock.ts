/** A device's time. A simulator's may be virtual, and then passes only inside `wait`. */
export interface Clock {
  /** Monotonic milliseconds. */
  now(): number;
  /** Lets `ms` pass. It resolves early, and does not reject, once `wake` aborts. */
  wait(ms: number, wake?: AbortSignal): Promise<void>;
  /** The cycles that a simulated core has run so far, over all its boots. */
  cycles?(): number;
}

export const wallClock: Clock = {
  now: () => performance.now(),
  wait: (ms, wake) =>
    new Promise((resolve) => {
      if (wake?.aborted) return resolve();
      const timer = setTimeout(finish, Math.ceil(ms));
      wake?.addEventListener("abort", finish);
      function finish(): void {
        clearTimeout(timer);
        wake?.removeEventListener("abort", finish);
        resolve();
      }
    }),
};
