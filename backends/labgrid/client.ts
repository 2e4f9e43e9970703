/** `labgrid-client`, and what it prints. Each call is a Python start-up, so calls are few. */
import { onAbort } from "../../core/abort.ts";
import { HiltError } from "../../core/errors.ts";
import { Child } from "../process/child.ts";

const TIMEOUT_MS = 60_000;

/** These would make it act on the places of an environment file, or change a board's state. */
const NEUTRAL = { LG_ENV: "", LG_PLACE: "", LG_STATE: "", LG_INITIAL_STATE: "", LG_TOKEN: "" };

export interface Place {
  name: string;
  tags: Map<string, string>;
  /** As `HOST/USER`. */
  holder?: string;
}

export interface Reservation {
  token: string;
  owner: string;
  /** Set once the coordinator has allocated one. */
  place?: string;
}

export class LabgridClient {
  /** `owner` is the `HOST/USER` under which we reserve and lock. */
  constructor(
    private readonly program: string,
    readonly coordinator: string,
    readonly owner: string,
  ) {}

  async places(signal?: AbortSignal): Promise<Place[]> {
    return parsePlaces(await this.#call(["-v", "places"], signal));
  }

  async reservations(): Promise<Reservation[]> {
    return parseReservations(await this.#call(["reservations"]));
  }

  async reserve(tags: string[]): Promise<Reservation> {
    const text = await this.#call(["reserve", "--", ...tags]);
    const [reservation] = parseReservations(text);
    if (reservation) return reservation;
    throw new HiltError("labgrid_failed", "labgrid-client gave no token.", { transcript: text });
  }

  /** Resolves to the place, once there is one. Waiting also keeps the reservation from expiring. */
  async wait(token: string, signal: AbortSignal): Promise<string> {
    const text = await this.#call(["wait", token], signal, Infinity);
    const place = allocationIn(text);
    if (place) return place;
    throw new HiltError("labgrid_failed", `The reservation ${token} ended without a place.`);
  }

  async acquire(place: string): Promise<void> {
    await this.#call([`--place=${place}`, "acquire"]);
  }

  /** Does nothing if another holds the place, and is content if nobody does. */
  async release(place: string, owner: string): Promise<void> {
    await this.#call([`--place=${place}`, "release-from", owner]).catch(unless("is not acquired"));
  }

  async cancel(token: string): Promise<void> {
    await this.#call(["cancel-reservation", token]).catch(unless("does not exist"));
  }

  async #call(
    args: string[],
    signal?: AbortSignal,
    timeoutMs: number = TIMEOUT_MS,
  ): Promise<string> {
    signal?.throwIfAborted();
    const [LG_HOSTNAME, LG_USERNAME] = this.owner.split("/");
    const env = { ...NEUTRAL, LG_HOSTNAME, LG_USERNAME };
    await using child = new Child(this.program, [`--coordinator=${this.coordinator}`, ...args], {
      env,
    });
    child.endInput();
    const kill = (): void => child.kill();
    const timer = timeoutMs === Infinity ? undefined : setTimeout(kill, timeoutMs);
    const texts = [child.stdout, child.stderr].map((stream) => new Response(stream).text());
    const ended = Promise.all([child.status, ...texts]);
    const [status, stdout, stderr] = await onAbort(signal, kill, ended);
    clearTimeout(timer);
    if (status.success) return stdout;
    signal?.throwIfAborted();
    const cause = status.signal ? "no answer came." : stderr.trim().split("\n").at(-1);
    const verb = args.find((arg) => !arg.startsWith("-"));
    const summary = `labgrid-client ${verb} failed at ${this.coordinator}: ${cause}`;
    throw new HiltError("labgrid_failed", summary, {}, { cause });
  }
}

function unless(harmless: string): (error: Error) => void {
  return (error) => {
    if (!String(error.cause).includes(harmless)) throw error;
  };
}

function parsePlaces(text: string): Place[] {
  return blocksOf(text, "Place").map(([name, block]) => {
    const pairs = fieldOf(block, "tags")?.split(", ").map((pair) => pair.split("=")) ?? [];
    const holder = fieldOf(block, "acquired");
    const tags = new Map(pairs.map(([key, value]) => [key, value]));
    return { name, tags, holder: holder === "None" ? undefined : holder };
  });
}

function parseReservations(text: string): Reservation[] {
  return blocksOf(text, "Reservation").map(([token, block]) => (
    { token, owner: fieldOf(block, "owner") ?? "", place: allocationIn(block) }
  ));
}

function blocksOf(text: string, title: string): [name: string, block: string][] {
  const pattern = new RegExp(`^${title} '(.*)':\\r?\\n((?: .*\\r?\\n)*)`, "gm");
  return [...text.matchAll(pattern)].map(([, name, block]) => [name, block]);
}

function fieldOf(block: string, key: string): string | undefined {
  return block.match(new RegExp(`^  ${key}: (.*)$`, "m"))?.[1];
}

function allocationIn(text: string): string | undefined {
  return text.match(/^ *allocations:\r?\n +main: (.+)$/m)?.[1];
}
