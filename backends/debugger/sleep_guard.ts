/**
 * While its core sleeps, a chip may stop the clock of its bus. A debugger then reads zeros, or the
 * last word again, with no error. An STM32 does so without DBG_SLEEP, which the F0, G0, L5 and
 * others do not even have, and some do so in spite of it unless a DMA's clock is on. No register
 * tells on every chip, so the guard looks at words that cannot all be the same.
 */
import type { CoreState } from "../../core/arch/arch.ts";
import { wordAt } from "../../core/bytes.ts";
import { wallClock } from "../../core/clock.ts";
import { HiltError } from "../../core/errors.ts";

/** A Cortex-M whose firmware may be running. */
export interface Sleeper {
  read(address: number, size: number): Promise<Uint8Array>;
  /** For the guard's own reads. Undefined where the chip has nothing. */
  peek(address: number, size: number): Promise<Uint8Array | undefined>;
  /** Undefined if the chip does not tell. */
  state(): Promise<CoreState | undefined>;
  /** Whether it has just turned on a clock that was off. */
  mend?(): Promise<boolean>;
}

/** RAM has a clock of its own, so for zeros there the top of the main stack is looked at too. */
type Witness = "vectors" | "stack";

const [RAM, PERIPHERALS, SYSTEM, VTOR] = [0x20000000, 0x40000000, 0xe0000000, 0xe000ed08];
const [VECTOR_BYTES, STACK_BYTES] = [16, 64];
/** A core that wakes often is asleep for only some reads, so one look proves little. */
const [READS, LOOKS, SURVEY_MS] = [6, 16, 2000];
/** A longer read is not repeated. It takes `THOROUGH` times the looks, and so does a doubt. */
const [MAX_REPEATED_BYTES, THOROUGH] = [1024, 4];
const MAX_MENDS = 3;

/** Lasts for one boot. */
export class SleepGuard {
  #isDark = false;
  /** What the guard's latest look has left on the bus. */
  #lastWord?: Uint8Array;
  #survey = { until: -Infinity, table: 0, looks: { vectors: 0, stack: 0 } };

  constructor(private readonly looks = LOOKS) {}

  /** Throws `target_asleep` rather than give what may be false. A poll is spared some checks. */
  async read(chip: Sleeper, address: number, size: number, isPoll = false): Promise<Uint8Array> {
    const needsState = !isPoll || this.#isDark;
    if (address >= SYSTEM || needsState && isStopped(await chip.state())) {
      return await chip.read(address, size);
    }
    for (let mends = 0; mends <= MAX_MENDS; mends++) {
      const bytes = !this.#isDark && await this.#confirmed(chip, address, size, isPoll);
      if (bytes) return bytes;
      this.#survey.until = -Infinity;
      this.#isDark = !await chip.mend?.();
      if (this.#isDark) break;
    }
    throw new HiltError("target_asleep", "The chip's memory cannot be read while its core sleeps.");
  }

  async #confirmed(
    chip: Sleeper,
    address: number,
    size: number,
    isPoll: boolean,
  ): Promise<Uint8Array | undefined> {
    let bytes = await chip.read(address, size);
    const isSurveyed = wallClock.now() < this.#survey.until;
    if (isPoll && isSurveyed && !isFlat(bytes)) return bytes;
    if (!isSurveyed) {
      const vtor = await chip.peek(VTOR, 4);
      const table = vtor ? wordAt(vtor) : 0;
      this.#survey = { until: wallClock.now() + SURVEY_MS, table, looks: { vectors: 0, stack: 0 } };
    }
    const isLong = size > MAX_REPEATED_BYTES;
    // A read can change a peripheral.
    const reads = isLong || address >= PERIPHERALS ? 1 : READS;
    const isRam = address >= RAM && address < PERIPHERALS;
    const witness = (): Witness => isRam && isBlank(bytes) ? "stack" : "vectors";
    // The first read may have repeated any word. Each of the others follows a known one.
    for (let done = 1, fewest = Infinity; fewest > 0; done++) {
      if (await this.#looksDark(chip, witness())) return undefined;
      if (done === reads) break;
      const again = await chip.read(address, size);
      const doubts = doubtfulWordsIn(address, again, this.#lastWord);
      if (doubts < fewest) [bytes, fewest] = [again, doubts];
    }
    const looks = this.looks * (isLong && !isPoll ? THOROUGH : 1);
    while (this.#survey.looks[witness()] < looks) {
      if (await this.#looksDark(chip, witness())) return undefined;
    }
    return bytes;
  }

  async #looksDark(chip: Sleeper, witness: Witness): Promise<boolean> {
    const { table, looks } = this.#survey;
    looks[witness]++;
    const peek: Sleeper["peek"] = async (address, size) => {
      const bytes = await chip.peek(address, size);
      this.#lastWord = bytes?.subarray(-4);
      return bytes;
    };
    const readVectors = (): ReturnType<Sleeper["peek"]> => peek(table, VECTOR_BYTES);
    const vectors = await readVectors();
    if (!vectors) return false;
    if (isFlat(vectors)) {
      return await this.#inSleep(chip, witness, async () => isFlat(await readVectors()));
    }
    const top = wordAt(vectors);
    if (witness === "vectors" || top < RAM + STACK_BYTES || top > PERIPHERALS) return false;
    const isStackBlank = async (): Promise<boolean> =>
      isBlank(await peek(top - STACK_BYTES, STACK_BYTES));
    return await isStackBlank() && await this.#inSleep(chip, witness, isStackBlank);
  }

  /** Blank flash and a chip in reset look dark too, but their core does not sleep. */
  async #inSleep(
    chip: Sleeper,
    witness: Witness,
    isDark: () => Promise<boolean>,
  ): Promise<boolean> {
    const { looks } = this.#survey;
    // Once in a survey is enough of this.
    const most = looks[witness] === Infinity ? 1 : this.looks * THOROUGH;
    for (let done = 0, hasSlept = false; done < most; done++) {
      const state = await chip.state() ?? "sleeping";
      if (isStopped(state)) break;
      hasSlept ||= state === "sleeping";
      if (hasSlept && await isDark()) return true;
    }
    looks[witness] = Infinity;
    return false;
  }
}

function isBlank(bytes?: Uint8Array): boolean {
  return bytes?.every((byte) => byte === 0) ?? false;
}

function isStopped(state?: CoreState): boolean {
  return state === "halted" || state === "locked_up";
}

/** Whether all of its words are the same. */
function isFlat(bytes?: Uint8Array): boolean {
  return bytes?.every((byte, at) => byte === bytes[at % 4]) ?? false;
}

/** Those that are zero or repeat the one before. The first and last may have been read in part. */
function doubtfulWordsIn(address: number, bytes: Uint8Array, before?: Uint8Array): number {
  let count = 0;
  for (let at = -(address % 4); at < bytes.length; at += 4) {
    const from = Math.max(at, 0);
    const word = bytes.subarray(from, at + 4);
    const earlier = (index: number): number | undefined =>
      index >= 4 ? bytes[index - 4] : before?.[(address + index) % 4];
    if (isBlank(word) || word.every((byte, index) => byte === earlier(from + index))) count++;
  }
  return count;
}
