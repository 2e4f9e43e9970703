/** Zephyr's fatal errors. The architecture or `__ASSERT` prints the cause, and the kernel the rest. */
import { clip } from "../../text.ts";

/** Zephyr's own test runner looks for these words, so they do not change. */
export const ZEPHYR_FATAL = "ZEPHYR FATAL ERROR";

const LOG_PREFIX = /^.*?(?:<err> \w+|\bE|FATAL): +/;
const FATAL = new RegExp(`${ZEPHYR_FATAL}.*`);
const HALT = /(?:<err> \w+|\bE|FATAL): Halting system$/;
const ASSERTION = /ASSERTION FAIL(?: \[| @|$).*/;
const FAULT = /\*{5} (.{1,80}) \*{5}$/;
/** The cause's own lines end where the registers start. */
const REGISTERS = /^(?:r0\/a1|a0|EAX|RAX|x0): /;
const ADDRESS = /Faulting instruction address.*: (0x[0-9a-f]+)$/;

const MAX_CAUSE_LINES = 5;
/** A cause that was printed longer ago belongs to something that the firmware survived. */
const MAX_DUMP_LINES = 40;

export class ZephyrFatal {
  #cause: string[] = [];
  #address: string | undefined;
  /** The halt that follows a fatal error is no second one. */
  #verdict = "Halting system";
  #isAssertion = false;
  #takesDetails = false;
  #age = Infinity;

  /** Without its logger, Zephyr prints a failed `__ASSERT` and its message, and halts in silence. */
  get lastWords(): string | undefined {
    return this.#isAssertion && this.#age <= 1 ? this.#describe() : undefined;
  }

  read(line: string): string | undefined {
    const [fatal, assertion, fault] = [FATAL, ASSERTION, FAULT].map((mark) => mark.exec(line));
    if (fatal || HALT.test(line)) {
      return this.#describe(this.#verdict = fatal?.[0] ?? this.#verdict);
    }
    if (++this.#age > MAX_DUMP_LINES) [this.#cause, this.#address] = [[], undefined];
    const text = line.replace(LOG_PREFIX, "");
    if (assertion || (fault && !(this.#takesDetails && this.#cause.length > 0))) {
      [this.#cause, this.#address] = [[assertion?.[0] ?? fault![1]], undefined];
      [this.#isAssertion, this.#takesDetails, this.#age] = [!!assertion, true, 0];
      return;
    }
    const isDetail = text !== line || (this.#isAssertion && this.#age === 1);
    this.#takesDetails &&= isDetail && !REGISTERS.test(text) && this.#age < MAX_CAUSE_LINES;
    this.#address = ADDRESS.exec(line)?.[1] ?? this.#address;
    if (this.#takesDetails && !this.#address) this.#cause.push(fault?.[1] ?? text);
  }

  #describe(verdict?: string): string {
    const parts = [verdict, this.#cause.join(", "), this.#address && `PC ${this.#address}`];
    return clip(parts.filter(Boolean).join("; "), 600);
  }
}
