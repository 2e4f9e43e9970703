/** What a search for a panic has found. */

export interface Panic {
  /**
   * It has called for a halt, has trapped, is in a handler's empty loop, or keeps other code from
   * running in a way that may be meant.
   */
  kind: "fatal" | "trap" | "loop" | "spin";
  /** Completes "The board ...". */
  what: string;
  /** Of each task that has called for a halt, a handler that loops, or where a spin was seen. */
  places?: string[];
}

/** Whether it shows nothing that the `known` ones did not. */
export function isAmong(known: Panic[], { kind, places = [] }: Panic): boolean {
  const old = known.find((it) => it.kind === kind);
  if (!old) return false;
  const isOld = (place: string): boolean => !!old.places?.includes(place);
  // Looks at one spin find it at many places, and not each time at the same.
  return kind === "spin" ? !old.places || places.some(isOld) : places.every(isOld);
}
