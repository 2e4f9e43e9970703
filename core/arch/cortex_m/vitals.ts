// The registers that show a running core's health (ARMv7-M, B3.2.4, C1.6.2 and C1.8.14).

import { wordAt } from "../../bytes.ts";
import type { Architecture, Core } from "../arch.ts";
import { LOCKED_UP, type Vitals } from "../vitals.ts";
import { exceptionName, exceptionOf, isFault } from "./faults.ts";

const [ICSR, DHCSR, DWT_PCSR] = [0xe000ed04, 0xe000edf0, 0xe000101c];
const [S_HALT, S_SLEEP, S_LOCKUP, S_RESET_ST] = [1 << 17, 1 << 18, 1 << 19, 1 << 25];
const [RETTOBASE, ISRPENDING, PENDSTSET] = [1 << 11, 1 << 22, 1 << 26];
const MAX_READS = 50;

type Reader = Pick<Core, "read">;

export const stateOf: Architecture["stateOf"] = async (core) => {
  const status = wordAt(await core.read(DHCSR, 4));
  if (status & S_RESET_ST) core.sawRestart?.();
  if (status & S_HALT) return "halted";
  if (status & S_LOCKUP) return "locked_up";
  return status & S_SLEEP ? "sleeping" : "running";
};

export const vitals: Architecture["vitals"] = {
  async ofFirmware(core: Reader): Promise<Vitals> {
    const status = wordAt(await core.read(ICSR, 4));
    const exception = exceptionOf(status);
    return {
      ...isFault(exception) && { crash: `is in its ${exceptionName(exception)} handler` },
      ...exception > 0 && !isFault(exception) && { handler: exceptionName(exception) },
      isStarved: (status & PENDSTSET) !== 0,
      hasPending: (status & ISRPENDING) !== 0,
      // ARMv6-M lacks that flag, so there any handler may have.
      isNested: exception > 0 && !(status & RETTOBASE),
    };
  },

  async ofDebugUnit(core: Reader): Promise<Vitals> {
    const first = wordAt(await core.read(DHCSR, 4));
    let status = first;
    // A read clears the flag, but it is set anew for as long as the reset lasts.
    for (let reads = 1; status & S_RESET_ST && reads < MAX_READS; reads++) {
      status = wordAt(await core.read(DHCSR, 4));
    }
    return {
      restarts: first & S_RESET_ST ? 1 : 0,
      isHalted: (status & S_HALT) !== 0,
      isAsleep: (status & S_SLEEP) !== 0,
      ...status & S_LOCKUP ? { crash: LOCKED_UP } : {},
    };
  },

  /** The register is optional. It reads as zero where it is missing, and as all ones in a halt. */
  async samplePc(core: Reader): Promise<number | undefined> {
    const pc = wordAt(await core.read(DWT_PCSR, 4));
    return pc === 0 || pc === 0xffffffff ? undefined : pc;
  },
};
