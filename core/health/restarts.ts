/** The restarts that hilt did not make, and which of them a plan has asked for all the same. */
import { quoteTask } from "../arch/task_report.ts";
import type { Device } from "../bench/bench.ts";
import { wallClock } from "../clock.ts";
import type { PortSession } from "../port/session.ts";
import type { Result } from "../result.ts";
import { count, formatDuration } from "../text.ts";
import { BootText, type Doubt, type Restart } from "./boot_text.ts";

/** This many that nobody asked for are a reboot loop. */
const LOOP = 3;
/** How long a boot that the firmware began must last, at least and at most, to be no loop. */
const [MIN_PROOF_MS, MAX_PROOF_MS] = [1200, 5000];
/** A breakpoint here asks for a boot. */
const START_UP = /^(main|_+start|reset(_?handler)?|SystemInit|z_cstart)$/i;

interface Seen extends Restart {
  /** As "in step 3". */
  when: string;
  /** How long the boot before it had lasted, at most. */
  lifeMs: number;
  /** What held the board just before. */
  crash?: string;
  /** The one that ran, if the restart was caught. */
  task?: string;
  claimedAt?: number;
  /** By a step that knows, and not by a port's text. */
  isSettled?: boolean;
}

export interface PortDoubt extends Doubt {
  port: Device<"uart">;
}

export interface Doubted extends Pick<Seen, "when" | "task"> {
  doubts: PortDoubt[];
}

/** As `in step 3, while task "shell" ran`. */
export function momentOf({ when, task }: Pick<Seen, "when" | "task">): string {
  return task === undefined ? when : `${when}, while task ${quoteTask(task)} ran`;
}

export class Restarts implements Disposable {
  /** Until when the present boot must be watched, before the board is taken to be in no loop. */
  watchUntil = 0;
  #seen: Seen[] = [];
  #bootedAt = wallClock.now();
  #stimulatedAt = 0;
  /** What a boot that hilt cut short had yet to prove. */
  #owedMs = 0;
  readonly #doubts = new Map<Seen, Doubted>();
  readonly #texts = new Map<PortSession, BootText>();
  readonly #listeners = new DisposableStack();

  get isLoop(): boolean {
    return this.#unasked.length >= LOOP;
  }

  /** The one that ran at the first restart that nobody asked for. */
  get task(): string | undefined {
    return this.#unasked.at(0)?.task;
  }

  /** Completes "The board ...". Undefined if every restart was asked for. */
  get complaint(): string | undefined {
    const [first, ...later] = this.#unasked;
    if (!first) return undefined;
    const cause = first.crash ? `, when it had crashed` : "";
    if (!this.isLoop) {
      const times = later.length ? " twice, first" : "";
      return `restarted by itself${times} ${momentOf(first)}${cause}`;
    }
    const period = formatDuration(Math.round((later.at(-1)!.by - first.by) / later.length));
    const times = count(later.length + 1, "time");
    // One look may have found them all.
    const pace = later.at(-1)!.after > first.after ? `, about ${period} apart` : "";
    return `is in a reboot loop: it restarted by itself ${times}${pace}, first ${
      momentOf(first)
    }${cause}`;
  }

  get hasDoubts(): boolean {
    return this.#doubts.size > 0;
  }

  mayDoubt(port: PortSession): boolean {
    return this.#texts.get(port)?.mayDoubt ?? false;
  }

  /** Of the line on which the port's latest claim was met. */
  seemsToBegin(port: PortSession): boolean {
    const { inbox } = port;
    return this.#texts.get(port)?.seemsToBegin(inbox.lineAt(inbox.cursor.at - 1)) ?? false;
  }

  /** The restarts that were taken for asked, by a claim that may have been on the old boot. */
  takeDoubts(): Doubted[] {
    const doubts = [...this.#doubts];
    for (const [seen] of doubts) seen.isSettled = true;
    this.#doubts.clear();
    return doubts.map(([, doubt]) => doubt);
  }

  add(restart: Pick<Seen, "after" | "by" | "when" | "crash" | "task">): void {
    const lifeMs = restart.by - this.#bootedAt;
    this.#bootedAt = restart.after;
    if (!this.isLoop) this.#seen.push({ ...restart, lifeMs });
  }

  listenTo(port: PortSession): void {
    if (this.#texts.has(port)) return;
    const { inbox, link } = port;
    const text = new BootText();
    const hear = (bytes: Uint8Array): void =>
      text.hear(inbox.end - bytes.length, bytes, wallClock.now());
    this.#texts.set(port, text);
    this.#listeners.use(
      link.listen({ data: (bytes) => hear(inbox.slice(inbox.end - bytes.length)) }),
    );
    hear(inbox.slice(inbox.cursor.at));
  }

  /** hilt has restarted the board, and has cut these ports. */
  booted(ports: PortSession[]): void {
    const proofMs = Math.max(0, ...this.#seen.map(proofMsOf), this.#owedMs);
    this.#owedMs = this.watchUntil > wallClock.now() ? proofMs : 0;
    this.#bootedAt = wallClock.now();
    this.watchUntil = this.#owedMs && this.#bootedAt + this.#owedMs;
    this.#seen = [];
    for (const port of ports) this.#texts.get(port)?.booted(port.written.at);
  }

  /** A step that began at `time` has written to `port`, or driven the board in another way. */
  stimulated(time: number, port?: PortSession): void {
    this.#stimulatedAt = time;
    for (const [each, text] of this.#texts) {
      text.wrote(each === port ? port.written.at : each.inbox.end, time);
    }
  }

  claimed({ matched_text, answer, comparator }: Result, port: PortSession): void {
    if (!matched_text || answer !== undefined && !comparator) return;
    this.#texts.get(port)?.met(port.inbox.cursor.at - 1, wallClock.now(), answer !== undefined);
  }

  /** A test framework has its own account of restarts, and a breakpoint may lie in start-up code. */
  static speaksForRestarts({ cases, breakpoint_id, stop }: Result): boolean {
    return !!cases || breakpoint_id !== undefined && START_UP.test(String(stop?.function));
  }

  /** Takes those since the latest stimulus for asked. */
  excuseLatest(): void {
    for (const seen of this.#seen.filter(({ by }) => by >= this.#stimulatedAt)) {
      Object.assign(seen, { claimedAt: wallClock.now(), isSettled: true });
      this.#doubts.delete(seen);
    }
  }

  /** Judges anew, since later text may show that a claim was on a heartbeat, or on the old boot. */
  review(): void {
    if (this.#seen.length === 0) return;
    const texts = [...this.#texts.values()];
    const open = this.#seen.filter((seen) =>
      !seen.isSettled && (!seen.claimedAt || texts.every((it) => it.remembers(seen)))
    );
    const claims = [...this.#texts].map(([port, text]) => ({ port, asked: text.claimsOn(open) }));
    for (const [index, seen] of open.entries()) {
      const all = claims.flatMap(({ port, asked }) =>
        asked[index] ? { port, ...asked[index] } : []
      );
      const sure = all.find(({ doubts }) => doubts.length === 0);
      seen.claimedAt = (sure ?? all.at(0))?.time;
      const doubts = all.flatMap(({ port, doubts }) =>
        doubts.map((doubt) => ({ ...doubt, port: port.device }))
      );
      if (sure || doubts.length === 0) this.#doubts.delete(seen);
      else this.#doubts.set(seen, { doubts, when: seen.when, task: seen.task });
    }
    const last = this.#seen.at(-1)!;
    this.watchUntil = (last.claimedAt ?? last.by) + proofMsOf(last);
    // A long `repeat` of reboots is not judged from its start each time.
    const isOld = ({ claimedAt = Infinity }: Seen, index: number): boolean =>
      claimedAt < wallClock.now() - MAX_PROOF_MS || claimedAt < Infinity &&
        index < this.#seen.length - 4 * LOOP;
    this.#seen = this.#seen.filter((seen, index) => !isOld(seen, index));
  }

  forget(): void {
    this.#seen = [];
    this.#doubts.clear();
    this.watchUntil = this.#owedMs = 0;
  }

  [Symbol.dispose](): void {
    this.#listeners.dispose();
  }

  get #unasked(): Seen[] {
    return this.#seen.filter(({ claimedAt }) => claimedAt === undefined);
  }
}

/** A board in a loop would restart again after as long a life as its last. */
function proofMsOf({ lifeMs }: Seen): number {
  return Math.min(Math.max(1.25 * lifeMs, MIN_PROOF_MS), MAX_PROOF_MS);
}
