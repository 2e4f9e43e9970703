/** What can be learnt of a board without disturbing it. */
export interface Vitals {
  /** Since the last look. Unset where that cannot be told. A sticky flag shows several as one. */
  restarts?: number;
  /** The fault or panic that holds the board now, as it completes "The board ...". */
  crash?: string;
  /** A crash that the firmware has reported since the last look. No restart makes up for it. */
  reported?: string;
  /** The handler that it is in, if that is not a fault's. */
  handler?: string;
  isHalted?: boolean;
  isAsleep?: boolean;
  /** Its timer's interrupt waits, as it does for ever once a kernel has given up. */
  isStarved?: boolean;
  /** A peripheral's interrupt is pending, which may be a kernel's timer too. It need not be enabled. */
  hasPending?: boolean;
  /** Its handler may have preempted another. */
  isNested?: boolean;
  /** It has had a fault, and only a backtrace can tell whether that still holds it. */
  mayBeFaulted?: boolean;
  /** It has taken a trap that may have overwritten the signs of a fault. */
  isAfterTrap?: boolean;
  /** A sample, which a thorough look takes where the core gives one while it runs. */
  pc?: number;
  /** All of them, which only a simulator gives at such a look. */
  registers?: Record<string, number>;
}

export const LOCKED_UP = "locked up";
