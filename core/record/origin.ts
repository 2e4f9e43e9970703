/** Where a run's firmware came from: the commit, and the sources that its images name. */
import { join, resolve } from "node:path";
import * as z from "zod";
import { orUndefined } from "../attempt.ts";
import type { Bench } from "../bench/bench.ts";
import { digestOfFile, sha256 } from "../digest.ts";
import { readJson } from "../files.ts";
import type { Image } from "../firmware/image.ts";
import { sourcesIn } from "../firmware/stale.ts";
import { cacheKeyOf, relativeTo, statOf } from "../paths.ts";
import type { InputFile, Origin, Source } from "./events.ts";
import { COMMIT, headOf } from "./git.ts";

type Place = Pick<Bench, "workspace" | "declaredWorkspace">;
type Built = Pick<Image, "bytes" | "sha256" | "modifiedMs">;

/** A remote bench has no checkout. Its client sends notes, as files of these names. */
export const COMMIT_NOTE = ".hilt-origin/commit.json";
export const sourcesNote = (image: string): string => `.hilt-origin/${image}.json`;

/** A suite asks about the same files for each plan. Any write changes a file's stamp. */
const digests = new Map<string, { stamp: string; sha256?: string }>();
const builds = new Map<string, { sha256: string; modifiedMs: number; paths: string[] }>();

export function originOf(place: Place, images: InputFile[]): Origin {
  const sources = images.flatMap((image) =>
    isClients(place) ? notedSources(place, image) : sourcesOnDisk(place.workspace, image)
  );
  const distinct = [...new Map(sources.map((source) => [source.path, source])).values()];
  return { commit: commitOf(place), sources: distinct.length ? distinct : undefined };
}

export function commitOf(place: Place): string | undefined {
  if (!isClients(place)) return headOf(place.workspace);
  return noteIn(place, COMMIT_NOTE, z.string().regex(COMMIT));
}

export function sourcesOf(workspace: string, image: Built): Source[] {
  return digested(workspace, sourcesIn(image, workspace), image.modifiedMs);
}

function sourcesOnDisk(workspace: string, image: InputFile): Source[] {
  const path = resolve(workspace, image.path);
  // Once a build has replaced the file under a suite, only what was read before still holds.
  if (digestOf(path) === image.sha256) {
    const known = builds.get(path);
    const bytes = known?.sha256 === image.sha256
      ? undefined
      : orUndefined(() => Deno.readFileSync(path));
    const paths = bytes ? sourcesIn({ bytes, sha256: sha256(bytes) }, workspace) : known?.paths;
    const modifiedMs = Number(statOf(path)?.mtime);
    if (paths) builds.set(path, { sha256: image.sha256, modifiedMs, paths });
  }
  const build = builds.get(path);
  return build?.sha256 === image.sha256 ? digested(workspace, build.paths, build.modifiedMs) : [];
}

function digested(workspace: string, paths: string[], builtMs: number): Source[] {
  return paths.toSorted().flatMap((path) => {
    const sha256 = digestOf(path);
    const newer = Number(statOf(path)?.mtime) > builtMs || undefined;
    return sha256 ? { path: relativeTo(workspace, path), sha256, newer } : [];
  });
}

function digestOf(path: string): string | undefined {
  const stamp = cacheKeyOf(path);
  if (digests.get(path)?.stamp !== stamp) {
    digests.set(path, { stamp, sha256: orUndefined(() => digestOfFile(path)) });
  }
  return digests.get(path)!.sha256;
}

function isClients({ workspace, declaredWorkspace = workspace }: Place): boolean {
  return workspace !== declaredWorkspace;
}

function notedSources(place: Place, image: InputFile): Source[] {
  const source = z.object({
    path: z.string().max(1024),
    sha256: z.string().regex(/^[0-9a-f]{64}$/),
    newer: z.literal(true).optional(),
  });
  return noteIn(place, sourcesNote(image.sha256), z.array(source)) ?? [];
}

function noteIn<T>({ workspace }: Place, name: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(orUndefined(() => readJson(join(workspace, name)))).data;
}
