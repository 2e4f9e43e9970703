import type { Allowance } from "../actions/plan_state.ts";
import type { Device } from "../bench/bench.ts";
import { isSimulated } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import type { Turn } from "../gate/gate.ts";
import type { Watch } from "../port/watch.ts";
import { blameFor, type Result } from "../result.ts";
import { count } from "../text.ts";
import { judgeBehind, type Look, lookBehind } from "./behind.ts";

const TICK_MS = 100;
const QUIET_MS = 1000;
const MAX_QUIET_MS = 30_000;
const SIMULATOR_MS = 400;

interface Listener {
  note(text: string): void;
  warn(result: Result): void;
}

/** Tells a monitor's viewer when the core has stopped, or has restarted by itself. */
export class Lookout {
  #last: Look | undefined;
  #lookedAt = wallClock.now();
  #isFirst = true;
  /** When something last happened, unless it has looked since. */
  #stirredAt: number | undefined = wallClock.now();
  #heard = 0;
  /** It grows while the board is well, so that a slow heartbeat does not keep a probe busy. */
  #quietMs = QUIET_MS;

  constructor(
    private readonly port: Device<"uart">,
    private readonly watch: Watch,
    private readonly listener: Listener,
  ) {}

  /** The board was restarted or asked something, so that its silence is news again. */
  expect(): void {
    [this.#stirredAt, this.#quietMs, this.#last] = [wallClock.now(), QUIET_MS, undefined];
  }

  /** Something has happened, so the next silence is a new one. */
  stir(): void {
    this.#stirredAt = wallClock.now();
  }

  /** Looks until `end`: at a simulator all the time, and at a real board once in each silence. */
  async keep(turn: Turn, end: AbortSignal): Promise<void> {
    const isFree = isSimulated(turn.gate.bench, this.port);
    while (await wallClock.wait(TICK_MS, end), !end.aborted) {
      const now = wallClock.now();
      if (this.watch.bytesShown > this.#heard) this.#stirredAt = now;
      this.#heard = this.watch.bytesShown;
      const isDue = isFree
        ? now - this.#lookedAt >= SIMULATOR_MS
        : now - (this.#stirredAt ?? now) >= this.#quietMs;
      if (isDue) await this.#look(turn);
    }
  }

  /** Adds to a miss why the board was silent, and fails a match after which it has crashed. */
  async explain(turn: Turn, result: Result, allow: Allowance[] = []): Promise<Result> {
    // A monitor often waits for a boot.
    const terms = { allow: [...allow, "reset" as const] };
    if (result.claimed) return await judgeBehind(turn, this.port, result, terms);
    if (blameFor(result) !== "firmware") return result;
    const { trouble } = await lookBehind(turn, this.port, this.#last) ?? {};
    if (!trouble) return result;
    const { summary, next_step, diagnosis } = trouble;
    return { ...result, summary: `${result.summary} ${summary}`, next_step, diagnosis };
  }

  async #look(turn: Turn): Promise<void> {
    this.#stirredAt = undefined;
    this.#quietMs = Math.min(2 * this.#quietMs, MAX_QUIET_MS);
    const look = await lookBehind(turn, this.port, this.#last);
    this.#lookedAt = wallClock.now();
    if (!look) return;
    const { trouble, restarts } = look;
    if (restarts > 0 && !this.#isFirst) {
      const times = restarts > 1 ? `, ${count(restarts, "time")}` : "";
      this.listener.note(`Restart: by the board itself${times}.`);
    }
    if (trouble && trouble !== this.#last?.trouble) this.listener.warn(trouble);
    [this.#last, this.#isFirst] = [look, false];
  }
}
