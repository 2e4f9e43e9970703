/** The small steps that a probe offers, of which `Board` makes a flash or a reset. */
import type { CoreState } from "../arch/arch.ts";
import type { ErrorType } from "../errors.ts";
import type { FlashChip } from "../firmware/flashing.ts";
import type { Image, Segment } from "../firmware/image.ts";
import type { ChipMemory } from "./memory.ts";

export type ResetMode = "run" | "halt" | "init";

/** What is about to be asked, so that a probe can connect to suit it and take shortcuts. */
export interface Restart {
  programs: boolean;
  /** Whether `release` will follow `hold`. */
  runs: boolean;
  /** Whether a port or bus listens. If none does, a probe may boot without stopping in between. */
  isHeard: boolean;
  /** For RAM at the start of the boot, where the probe `takesMarks`. */
  marks?: Segment[];
  /** For a probe that must disturb the firmware before it is asked to stop, write or hold. */
  touch(): void;
  signal: AbortSignal;
}

/** A probe gives its sectors, to which the flash rules are applied, or else takes a whole image. */
export type Control =
  & {
    /** Stops the old firmware: by a halting reset, in a ROM loader, or by pausing a simulator. */
    hold(mode: "halt" | "init"): Promise<Held>;
  }
  & (
    | { sectors(image: Segment[]): Promise<FlashChip> }
    /** Writes and verifies. Resolves to false if the board held the image already. */
    | { program(image: Image): Promise<boolean> }
  );

/** A whole flash or reset. */
export type Sequence = (control: Control) => Promise<Confirmation>;

/** A chip that sends nothing more of its old boot, and nothing yet of the next. */
export interface Held {
  /** Where the probe can tell. */
  state?: "halted" | "in_bootloader";
  /** Unset where RAM is out of reach, or nothing has run since the last hold. */
  withMemory?(task: (memory: ChipMemory) => Promise<void>): Promise<void>;
  /** It sees to the marks itself, by `Restart.marks`. */
  takesMarks?: boolean;
  /** Boots it, exactly once. */
  release(): Promise<CoreState | undefined>;
}

/** What a probe says of a flash or a reset that it has confirmed. */
export interface Confirmation {
  core_state?: CoreState | Held["state"];
  /** Every sector was already as programming would leave it, and none was erased. */
  skipped_identical?: boolean;
  /** Set where an erase was tried twice. */
  attempts?: Attempt[];
  /** Error-worded lines that the debugger printed all the same, verbatim. */
  backend_warnings?: string[];
}

export interface Attempt {
  ok: boolean;
  error_type?: ErrorType;
  transcript?: string;
}

export interface Flashed extends Confirmation {
  /** The board's flash was compared with the image. */
  verify: boolean;
}
