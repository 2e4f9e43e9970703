/** `--watch`: does something again whenever a file that it read has changed. */
import { resolve } from "node:path";
import { orUndefined } from "../core/attempt.ts";
import type { Bench } from "../core/bench/bench.ts";
import { mayNameImage, readImageFile } from "../core/bench/images.ts";
import { wallClock } from "../core/clock.ts";
import { messageOf } from "../core/errors.ts";
import { type Mark, markOf, wasWritten } from "../core/file_marks.ts";
import { parseSegments } from "../core/firmware/segments.ts";
import { relativeTo, stampOf, statOf } from "../core/paths.ts";
import { failure } from "../core/result.ts";
import { count, printable } from "../core/text.ts";
import type { Cli } from "./cli.ts";
import { bold, dim, printLines } from "./render/terminal.ts";

/** Polled, since a build may remove the folder that a watcher sits on, and shares send no events. */
const POLL_MS = 100;
/** A BIN file or a plan does not show whether it is whole, except by being left alone. */
const QUIET_MS = 400;

/** The files of one round, each as it was just before it was read. */
export class Watched {
  readonly #marks = new Map<string, Mark>();
  readonly #images = new Set<string>();

  /** `listed` gives files that may come and go, as the plans of a folder do. */
  constructor(private readonly bench: Bench, private readonly listed: () => string[]) {
    for (const path of this.#list()) this.note(path);
  }

  readonly note = (given: string, isImage: boolean = false): void => {
    const path = resolve(this.bench.workspace, given);
    this.#marks.getOrInsertComputed(path, () => markOf(path));
    if (isImage && mayNameImage(path)) this.#images.add(path);
  };

  get size(): number {
    return this.#marks.size;
  }

  changed(): string[] {
    return [...new Set([...this.#marks.keys(), ...this.#list()])].filter((path) => {
      const last = this.#marks.get(path);
      // The mark of a file that has changed is not kept, so it needs no digest.
      const now = markOf(path, last, () => false);
      if (wasWritten(last, now)) return true;
      this.#marks.set(path, now);
      return false;
    });
  }

  /** Why a file cannot be used yet. */
  flawOf(path: string): string | undefined {
    if (!this.#images.has(path)) return undefined;
    try {
      const { bytes, format } = readImageFile(this.bench, path);
      parseSegments(bytes, format, 0);
    } catch (error) {
      return messageOf(error);
    }
  }

  #list(): string[] {
    return orUndefined(this.listed) ?? [];
  }
}

/** Ends at Ctrl-C, with the exit code of the last round. Each round lets go of its devices. */
export async function watch(
  cli: Cli,
  round: (files: Watched) => Promise<void>,
  listed: () => string[] = () => [],
): Promise<void> {
  const { bench, signal } = cli;
  while (!signal.aborted) {
    const files = new Watched(bench, listed);
    await round(files).catch((error) => cli.report(failure(cli.tool, error)));
    if (signal.aborted) return;
    tell(dim(`Watching ${count(files.size, "file")}. Ctrl-C ends it.`));
    const names = (await nextChange(files, signal))
      .map((path) => printable(relativeTo(bench.workspace, path)));
    const more = names.length > 1 ? ` and ${count(names.length - 1, "other file")}` : "";
    const time = new Date().toTimeString().slice(0, 8);
    if (names.length) tell("", bold(`${time} ${names[0]}${more} changed.`));
  }
}

export function tell(...lines: string[]): void {
  printLines(lines, Deno.stderr);
}

async function nextChange(files: Watched, signal: AbortSignal): Promise<string[]> {
  let [seen, since, told] = ["", 0, ""];
  for (; !signal.aborted; await wallClock.wait(POLL_MS, signal)) {
    const changed = files.changed();
    const state = changed.map((path) => path + stampOf(statOf(path))).join();
    if (state !== seen) [seen, since] = [state, wallClock.now()];
    if (changed.length === 0 || wallClock.now() - since < QUIET_MS) continue;
    const flaw = changed.map((path) => files.flawOf(path)).find(Boolean);
    if (!flaw) return changed;
    if (flaw !== told) tell(dim(`Waiting for a whole image. ${printable(told = flaw)}`));
    since = Infinity;
  }
  return [];
}
