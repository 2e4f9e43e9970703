/**
 * When an image was built, and when each input last changed. A file's times move with every touch,
 * and go with the file. So the first run of a build notes what the workspace holds, and until
 * the next build a date stands unless the content changes.
 */
import { dirname, join, resolve } from "node:path";
import { orUndefined } from "../attempt.ts";
import type { Bench } from "../bench/bench.ts";
import { digestOfFile, sha256 } from "../digest.ts";
import { type Mark, markOf, wasWritten } from "../file_marks.ts";
import { readJson, replaceFile } from "../files.ts";
import { statOf } from "../paths.ts";
import { FORMAT } from "../version.ts";
import { BuildInputs, roleOf } from "./build_inputs.ts";

/** On a client, the state is the client's own. */
export type Place = Pick<Bench, "workspace" | "stateDir">;

/**
 * So that a large workspace does not hold up a run. Past this, any write counts as a change, and
 * only the files of the last second are read, whose times would not show the next write.
 */
const MAX_HASHED_BYTES = 8 * 2 ** 20;
const BUILDS_KEPT = 32;

export interface Input {
  changedMs: number;
  /** Unset once the file is gone. */
  mark?: Mark;
  role?: ReturnType<typeof roleOf>;
}

interface Build {
  /** A linker makes a new file, while `touch` and `cp` reuse the old one. */
  file: string;
  sha256: string;
  builtMs: number;
}

interface Note<Item> {
  format: number;
  notedMs: number;
  items: Item[];
}

/** For a run that begins. It goes on if this fails, and `hilt green` then lacks the note. */
export function noteBuilds(place: Place, images: string[]): void {
  orUndefined(() => {
    const fresh = images.flatMap((image) => {
      const { build, noted } = buildOf(place, image);
      return build && !noted.includes(build) ? { image, builds: [build, ...noted] } : [];
    });
    if (fresh.length) write(place, "inputs", [...inputsOf(place, { isNewBuild: true })]);
    for (const { image, builds } of fresh) {
      write(place, sha256(image), builds.slice(0, BUILDS_KEPT));
    }
  });
}

/** The build that an image holds now. It is among the `noted` ones if a run has had it. */
export function buildOf(place: Place, image: string): { build?: Build; noted: Build[] } {
  const path = resolve(place.workspace, image);
  const noted = read<Build>(place, sha256(image))?.items ?? [];
  const [info, digest] = [statOf(path), digestOfFile(path)];
  if (!info || !digest) return { noted };
  const [modifiedMs, bornMs] = [Number(info.mtime), Number(info.birthtime) || Number(info.mtime)];
  const file = `${info.ino},${bornMs}`;
  const inPlace = noted.filter((build) => build.file === file);
  // Only other bytes show that a file was written after it was made.
  const builtMs = Math.min(modifiedMs, inPlace.length ? Date.now() : bornMs);
  const known = inPlace.find((build) => build.sha256 === digest);
  return { build: known ?? { file, sha256: digest, builtMs }, noted };
}

/**
 * By path from the workspace root, with those that an earlier run saw and that are gone. A new build
 * may be of what a file held in between, as in `git stash; make; git stash pop`.
 */
export function inputsOf(place: Place, { isNewBuild = false } = {}): Map<string, Input> {
  const { notedMs = 0, items = [] } = read<[string, Input]>(place, "inputs") ?? {};
  const [before, present] = [new Map(items), new BuildInputs(place.workspace)];
  let budget = MAX_HASHED_BYTES;

  function inputAt(path: string, was: Input | undefined): Input | undefined {
    const info = statOf(path);
    const dated = (ms: number): number => Math.max(Math.min(ms, Date.now()), notedMs + 1);
    if (!info?.isFile) {
      if (!was || was.role) return undefined;
      return was.mark ? { changedMs: dated(removedMs(path)) } : was;
    }
    const fits = info.size <= budget;
    const mark = markOf(path, was?.mark, (isYoung) => fits || (isYoung && isNewBuild), info);
    if (!wasWritten(was?.mark, mark)) return { ...was!, mark };
    if (fits) budget -= info.size;
    if (!isNewBuild && mark.sha256 && mark.sha256 === was?.mark?.sha256) return was;
    // The shell has made it for `--json > result.json`.
    const isAwaited = info.size === 0 && path.endsWith(".json") && (!was || was.role);
    const role = isAwaited ? "output" : roleOf(path);
    return { changedMs: dated(writtenMs(info)), mark, role };
  }

  const paths = new Set(present.paths);
  for (const path of before.keys()) if (!paths.has(path) && present.includes(path)) paths.add(path);
  return new Map(
    paths.values().flatMap((path): [string, Input][] => {
      const input = inputAt(join(place.workspace, path), before.get(path));
      return input ? [[path, input]] : [];
    }),
  );
}

/** A file that is moved or restored keeps its `mtime`. */
export function writtenMs(info: Deno.FileInfo | undefined): number {
  return Math.max(Number(info?.mtime), Number(info?.ctime));
}

/** At the latest. */
function removedMs(path: string): number {
  return statOf(dirname(path))?.mtime?.getTime() ?? removedMs(dirname(path));
}

function pathOf({ stateDir, workspace }: Place, name: string): string {
  return join(stateDir, "builds", sha256(workspace).slice(0, 16), `${name.slice(0, 16)}.json`);
}

function read<Item>(place: Place, name: string): Note<Item> | undefined {
  return orUndefined(() => readJson<Note<Item>>(pathOf(place, name)));
}

function write<Item>(place: Place, name: string, items: Item[]): void {
  const note: Note<Item> = { format: FORMAT, notedMs: Date.now(), items };
  replaceFile(pathOf(place, name), JSON.stringify(note));
}
