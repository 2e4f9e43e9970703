/** What a search for a panic has found. */

export interface Panic {
  /**
   * It has called for a halt, has trapped, is in a handler's empty loop, or keeps other code from
   * running in a way that may be meant.
   */
  kind: "fatal" | "trap" | "loop" | "spin";
  /** Completes "The board ...". */
  what: string;
  /** Of each task that has called for a halt, or at which a spin that may end was seen. */
  places?: string[];
  /** Something else holds the core, too. */
  isHeld?: boolean;
}

/** Whether it shows nothing that an `old` one did not. */
export function isPartOf(old: Panic, { kind, places = [] }: Panic): boolean {
  const isOld = (place: string): boolean => !!old.places?.includes(place);
  if (old.kind !== kind) return false;
  // Looks at one spin find it at many places, and not each time at the same.
  return kind === "spin" ? !old.places || places.some(isOld) : places.every(isOld);
}
