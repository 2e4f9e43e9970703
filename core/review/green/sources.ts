/** The files of a workspace that may have changed an image since it was built. */
import { basename, dirname, join, parse, resolve, sep } from "node:path";
import { orUndefined } from "../../attempt.ts";
import { digestOfFile, sha256 } from "../../digest.ts";
import { readIfThere, startOf } from "../../files.ts";
import { sourcesIn } from "../../firmware/stale.ts";
import { exists, isInside, relativeTo, statOf } from "../../paths.ts";
import { filesBelow } from "../../record/build_inputs.ts";
import { type Input, inputsOf, type Place, writtenMs } from "../../record/builds.ts";

const INCLUDE =
  /(?:#[ \t]*(?:include|embed)|\.(?:include|incbin)|include_(?:bytes|str)!\()[ \t]*\\?["<]([^">\\\n]+)/g;
const SIDE_FOLDER = /^(tests?|docs?)$/i;
const MAX_OTHER_IMAGES = 32;

/** All its paths are absolute. */
export class Sources {
  private readonly workspace: string;
  private readonly all: string[];
  readonly #byName: Map<string, string[]>;
  readonly #inputs: Map<string, Input>;

  /** None of the `images` is an input of another. */
  constructor(place: Place, images: string[]) {
    const workspace = this.workspace = place.workspace;
    this.all = filesBelow(workspace).map((path) => join(workspace, path));
    this.#byName = Map.groupBy(this.all, (path) => basename(path));
    this.#inputs = new Map([...inputsOf(place)].map(([path, it]) => [join(workspace, path), it]));
    for (const image of images) this.#inputs.delete(image);
  }

  /**
   * Debug information names no Makefile, no file that is new and none that was built without it.
   * So every input in the workspace counts, unless something shows that it is not this image's.
   */
  changedAfter(builtMs: number, image: string): string[] {
    const isNewer = (path: string): boolean =>
      (this.#inputs.get(path)?.changedMs ?? writtenMs(statOf(path))) > builtMs;
    const own = this.#ownOf(image);
    const aside = this.#foldersAside(own);
    const strays = [...this.#inputs.keys()].filter(isNewer)
      .filter((path) => !this.#inputs.get(path)!.role && !this.#isPlansTable(path))
      .filter((path) => !aside.some((folder) => isInside(folder, path)));
    const others = strays.length && own.length ? this.#otherPrograms(own) : [];
    const isOthers = (path: string): boolean =>
      others.some((theirs) =>
        theirs.includes(path) || holds(dirname(path), theirs) && !holds(dirname(path), own)
      );
    const settings = this.#named("CMakeCache.txt").filter((at) => isInside(dirname(at), image));
    return [
      ...new Set([...own, ...settings].filter(isNewer)).union(
        new Set(strays.filter((path) => !isOthers(path))),
      ),
    ];
  }

  /** The oldest file that the image may have been copied or converted from. */
  originalOf(image: string): { path: string; builtMs: number } | undefined {
    const linked = [elfOf(image), image].find(exists) ?? image;
    const [size, digest] = [statOf(linked)?.size, digestOfFile(linked)];
    // A linker finishes its map last, and a copy of the image has none.
    const isLinkedHere = modifiedMs(mapOf(linked)) >= modifiedMs(linked);
    const twins = this.all
      .filter((path) => statOf(path)?.size === size && digestOfFile(path) === digest)
      .filter((path) => !isLinkedHere || exists(mapOf(path)));
    return [linked, ...twins].filter((path) => path !== image)
      .map((path) => ({ path, builtMs: modifiedMs(path) }))
      .sort((a, b) => a.builtMs - b.builtMs)[0];
  }

  /** A link takes an object as it is, such as one in a library that has a build of its own. */
  uncompiledIn(image: string): { source: string; object: string } | undefined {
    for (const source of this.#namedBy(image)) {
      const { name, base } = parse(source);
      const objects = [`${name}.o`, `${base}.o`, `${base}.obj`].flatMap((it) => this.#named(it));
      const changedMs = Math.min(
        modifiedMs(source),
        this.#inputs.get(source)?.changedMs ?? Infinity,
      );
      if (objects.some((path) => modifiedMs(path) >= changedMs)) continue;
      const object = objects.find((path) => this.#sourcesIn(path).includes(source));
      if (object) return { source, object };
    }
  }

  #isPlansTable(path: string): boolean {
    return /\.[ct]sv$/i.test(path) &&
      this.#inputs.entries().some(([plan, { role }]) =>
        role === "plan" &&
        orUndefined(() => startOf(plan))?.includes(relativeTo(this.workspace, path))
      );
  }

  /** The files that its debug information names, and those that they include. */
  #ownOf(image: string): string[] {
    const found = new Set(this.#namedBy(image));
    for (const path of found) {
      const text = orUndefined(() => startOf(path)) ?? "";
      for (const [, name] of text.matchAll(INCLUDE)) {
        for (const header of this.#included(name, path, found)) found.add(header);
      }
    }
    return [...found];
  }

  #namedBy(image: string): string[] {
    const own = this.#sourcesIn(image);
    return own.length ? own : this.#sourcesIn(elfOf(image));
  }

  #sourcesIn(path: string): string[] {
    const bytes = readIfThere(path) ?? new Uint8Array();
    return sourcesIn({ bytes, sha256: sha256(bytes) }, this.workspace).filter(statOf);
  }

  /** Tests or docs of which the image has no part. */
  #foldersAside(own: string[]): string[] {
    const sides = [...new Set(this.#inputs.keys().map(dirname))].flatMap((folder) => {
      const names = relativeTo(this.workspace, folder).split("/");
      const at = names.findIndex((name) => SIDE_FOLDER.test(name));
      return at < 0 ? [] : join(this.workspace, ...names.slice(0, at + 1));
    });
    return [...new Set(own.length ? sides : [])].filter((folder) => !holds(folder, own));
  }

  /** An image that has all of `own` may be a later build of the same program. */
  #otherPrograms(own: string[]): string[][] {
    return this.all.filter((path) => /\.(elf|axf)$/i.test(path)).slice(0, MAX_OTHER_IMAGES)
      .map((path) => this.#ownOf(path))
      .filter((theirs) => !new Set(own).isSubsetOf(new Set(theirs)));
  }

  /** The include path is not known, so of several files of that name the nearest count. */
  #included(name: string, from: string, known: Set<string>): string[] {
    const ending = join(sep, name);
    const fitting = this.#named(basename(name)).filter((path) => path.endsWith(ending));
    const beside = resolve(dirname(from), name);
    if (fitting.includes(beside)) return [beside];
    if (fitting.some((path) => known.has(path))) return [];
    for (let folder = dirname(from); fitting.length; folder = dirname(folder)) {
      const near = fitting.filter((path) => isInside(folder, path));
      if (near.length) return near;
    }
    return [];
  }

  #named(name: string): string[] {
    return this.#byName.get(name) ?? [];
  }
}

function elfOf(image: string): string {
  return image.replace(/\.\w+$/, ".elf");
}

function mapOf(image: string): string {
  return image.replace(/(\.\w+)?$/, ".map");
}

function modifiedMs(path: string): number {
  return Number(statOf(path)?.mtime);
}

function holds(folder: string, paths: string[]): boolean {
  return paths.some((path) => isInside(folder, path));
}
