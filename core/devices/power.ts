export type PowerState = "on" | "off";

/** Switches one board's supply. It cannot tell which state the supply is in. */
export interface PowerSwitch {
  /** Resolves once the switch has confirmed. When `signal` aborts, throws its reason. */
  set(state: PowerState, signal: AbortSignal): Promise<void>;
}
