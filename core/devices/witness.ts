import type { CoreRegisters } from "../arch/arch.ts";
import type { Diagnosis } from "../arch/diagnosis.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { Image } from "../firmware/image.ts";

/**
 * Tells how a board is doing, and never halts it. A probe has one that reads the core. A port whose
 * console reports panics and boots can have one too, and a plan hears them all.
 */
export interface Witness {
  /** Counts restarts from the boot that hilt has just begun, or from now, for which it attaches. */
  begin(since: "boot" | "now", signal: AbortSignal): Promise<void>;
  /**
   * Undefined while it is not attached. Only a `last` look attaches, and only `often` ones hurry.
   * Of a board that `isLively`, it may tell only the restarts.
   */
  look(kind: LookKind, signal: AbortSignal, isLively?: boolean): Promise<Vitals | undefined>;
  /** Where a running core is, if it tells. This uses up no sign of a restart. */
  samplePc?(signal: AbortSignal): Promise<number | undefined>;
  /** Those of a running core with its masks, which a look may lack. Only a simulator tells. */
  sampleRegisters?(signal: AbortSignal): Promise<CoreRegisters | undefined>;
  /** The latest crash that it was told of. `image` is the one that was last flashed. */
  explain?(image: Image | undefined, signal: AbortSignal): Promise<Diagnosis | undefined>;
}

export type LookKind = "often" | "thorough" | "last";
