/** What a search for a panic has found. */

export interface Panic {
  /**
   * It has called for a halt, has trapped, is in a handler's empty loop, or keeps other code from
   * running in a way that may be meant.
   */
  kind: "fatal" | "trap" | "loop" | "spin";
  /** Completes "The board ...". */
  what: string;
  /** Of each task that has called for a halt. */
  places?: string[];
}

/** Whether it shows nothing that an `old` one did not. */
export function isPartOf(old: Panic, { kind, places = [] }: Panic): boolean {
  return old.kind === kind && places.every((it) => old.places?.includes(it));
}
