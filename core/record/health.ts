/** How much a plan has seen of a board's health. What it found is in the verdict. */
export interface HealthRecord {
  /** The board's debugger, or a port or bus that has none. */
  device: string;
  status: "checked" | "partly_checked" | "not_checked";
  reason?: string;
  /** Whether it showed signs of a panic, which is then a warning of the run. */
  suspected?: boolean;
}

/** A sentence for each board that was not fully checked. */
export function healthGaps(health: HealthRecord[]): string[] {
  return health.filter(({ status }) => status !== "checked").map(({ device, status, reason }) =>
    `The health of "${device}" was ${
      status === "not_checked" ? "not" : "only partly"
    } checked. ${reason}`
  );
}
