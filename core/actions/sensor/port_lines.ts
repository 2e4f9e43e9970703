import type { Facts } from "../../errors.ts";
import { ANY_LINE } from "../../match/claim.ts";
import type { Match, Pattern } from "../../match/pattern.ts";
import type { Context } from "../action.ts";
import { isNoise } from "../../port/quoting.ts";
import { Reading } from "../../port/reading.ts";
import type { PortSession } from "../../port/session.ts";

const MAX_KEPT_LINES = 200;

/** The lines that an open port carries for one sample. Several patterns may look at each. */
export class PortLines {
  #heard: string[] = [];
  #fresh = false;

  constructor(readonly port: PortSession, private readonly context: Context) {}

  /** Forgets the lines that were read, and leaves those that are unread. */
  restart(): void {
    [this.#heard, this.#fresh] = [[], false];
  }

  /** Starts a sample: nothing that was said before it may answer for it. */
  async forget(): Promise<void> {
    this.restart();
    await this.port.dropUnread("it came before the sample", this.context.signal);
  }

  async send(line: string): Promise<void> {
    this.#fresh = true;
    await this.port.write(this.port.encoding.encode(line), this.context.signal);
  }

  /** Undefined when time runs out. */
  async find(pattern: Pattern, timeoutMs: number): Promise<Match | undefined> {
    for (const line of this.#heard) {
      const match = pattern.search(line);
      if (match) return match;
    }
    const { signal } = this.context;
    const sessions = this.context.sessions();
    const rules = { fresh: this.#fresh, needsAnswer: true, isTimed: true };
    using reading = new Reading(this.port, { timeoutMs, signal, sessions, ...rules });
    this.port.unread.hasRest = true;
    for (let found; (found = await reading.next(ANY_LINE));) {
      const line = found.match.text.trim();
      if (isNoise(line)) continue;
      if (this.#heard.push(line) > MAX_KEPT_LINES) this.#heard.shift();
      const match = pattern.search(line);
      if (match) return match;
    }
  }

  /** For a failure: what the board said in place of the line that was awaited. */
  evidence(): Facts {
    return { port_id: this.port.name, received_tail: { text: this.#heard.slice(-8).join("\n") } };
  }
}
