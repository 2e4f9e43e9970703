import { isAbsolute, join, parse, relative, sep } from "node:path";
import { orUndefined } from "./attempt.ts";

/** A second, and the tick by which the kernel's file times may lag. */
const CTIME_STEP_MS = 1020;

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Resolves the links in an absolute path, whose last parts need not exist yet. */
export function realPath(path: string): string {
  const whole = existingPath(path);
  if (whole) return whole;
  // From the root down, so that the work is bounded by what exists and not by what was asked for.
  const { root } = parse(path);
  const names = path.slice(root.length).split(sep === "/" ? sep : /[\\/]/);
  let [real, depth] = [root || ".", 0];
  for (let next; depth < names.length && (next = existingPath(join(real, names[depth]))); depth++) {
    real = next;
  }
  return join(real, names.slice(depth).filter(Boolean).join(sep));
}

function existingPath(path: string): string | undefined {
  return orUndefined(() => Deno.realPathSync(path));
}

export function statOf(path: string): Deno.FileInfo | undefined {
  return orUndefined(() => Deno.statSync(path));
}

/** A write changes it, unless it keeps the size and the date and follows another within a second. */
export function stampOf(info: Deno.FileInfo | undefined): string {
  return [info?.ino, info?.size, Number(info?.mtime), Number(info?.ctime)].join();
}

/** Whether that second is not yet over. Deno gives `ctime` in whole seconds. */
export function mayChangeUnseen(info: Deno.FileInfo | undefined): boolean {
  return Math.abs(Date.now() - Number(info?.ctime)) < CTIME_STEP_MS;
}

/** While a write may leave the stamp as it is, no two keys are equal. */
export function cacheKeyOf(path: string, info: Deno.FileInfo | undefined = statOf(path)): string {
  return mayChangeUnseen(info) ? crypto.randomUUID() : stampOf(info);
}

export function isOlderThan(days: number, path: string): boolean {
  return Date.now() - Number(statOf(path)?.mtime ?? Date.now()) > days * 86_400_000;
}

/** The names in a folder, sorted. A missing folder has none. */
export function namesIn(folder: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  return Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();
}

/** A path as reports give it: from `folder`, with forward slashes. */
export function relativeTo(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}

export function exists(path: string): boolean {
  return statOf(path) !== undefined;
}

/** All but the folders below `root`, by their paths from it. Links are listed, never followed. */
export function entriesIn(root: string, below: string = ""): { path: string; isFile: boolean }[] {
  return [...Deno.readDirSync(join(root, below))].sort((a, b) => a.name < b.name ? -1 : 1)
    .flatMap(({ name, isDirectory, isFile }) =>
      isDirectory ? entriesIn(root, `${below}${name}/`) : { path: below + name, isFile }
    );
}

/** The regular files among those. A missing folder has none. */
export function filesIn(folder: string): string[] {
  const entries = statOf(folder)?.isDirectory ? entriesIn(folder) : [];
  return entries.flatMap(({ path, isFile }) => isFile ? path : []);
}
