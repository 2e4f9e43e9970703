/** The files that a request names, read from the client's workspace. */
import { isAbsolute, resolve } from "node:path";
import { orUndefined } from "../attempt.ts";
import { resolveInWorkspace } from "../bench/workspace.ts";
import { sha256 } from "../digest.ts";
import { HiltError } from "../errors.ts";
import { readAt } from "../files.ts";
import { isOfKind, type TextKind } from "../bench/file_kinds.ts";
import { isElf } from "../firmware/elf.ts";
import { isFlashList, parseFlashList } from "../firmware/esp/flash_list.ts";
import { bootImageIn } from "../firmware/esp/header.ts";
import { elfBeside } from "../bench/esp_build.ts";
import { formatShownBy, noImage } from "../firmware/segments.ts";
import { staleBuildWarning } from "../firmware/stale.ts";
import { mayNameImage, readBounded } from "../bench/images.ts";
import { isInside, relativeTo, stampOf, statOf } from "../paths.ts";
import { plansIn } from "../reactor/discover.ts";
import { parsePlan } from "../reactor/plan.ts";
import type { ReadFile } from "../reactor/site.ts";
import { noteBuilds, type Place } from "../record/builds.ts";
import { headOf } from "../record/git.ts";
import { COMMIT_NOTE, sourcesNote, sourcesOf } from "../record/origin.ts";
import { isMapping } from "../yaml/document.ts";
import { type Limits, requireFewEnough, requireRoom, type Sized, USUAL_LIMITS } from "./limits.ts";
import { MAX_DATA_BYTES, MAX_FILES, staysInside } from "./protocol.ts";

/** No bench takes more. */
const MAX_IMAGE_BYTES = 2 ** 30;

/** A larger image is read only once the bench has told its limits. */
const SMALL_IMAGE_BYTES = 2 ** 20;
const HEAD_BYTES = 4096;

type Kind = TextKind | "image";

/** The keys of plans and tool calls that name a file. A table is the `path` of a `csv`. */
const INPUT_KEYS = new Map<string, Kind>([
  ["image_path", "image"],
  ["baseline_image_path", "image"],
  ["dbc", "dbc"],
  ["csv", "csv"],
]);
const OUTPUT_KEYS = ["output_path", "csv_path"];

/** What decides which files a plan names. `image` stands in for its images. */
export interface Terms {
  image?: string;
  vars?: Record<string, string>;
}

export interface LocalFile {
  bytes: Uint8Array;
  sha256: string;
  modifiedMs: number;
}

/** By path from the workspace root. Undefined stands for a file that does not exist, or is yet to be read. */
export type Files = Map<string, LocalFile | undefined>;

/** Parcels that share this get the same bytes, whatever a build does meanwhile. */
export interface Shared {
  read: Files;
  /** Takes note of the builds, once one of the parcels may read its large images. */
  pendingNote?: () => void;
}

export class Parcel {
  readonly files: Files = new Map();
  readonly outputs = new Set<string>();
  readonly #images = new Set<string>();
  readonly #unread = new Map<string, Sized & { real: string; stamp: string }>();

  constructor(readonly workspace: string, private readonly shared: Shared = { read: new Map() }) {}

  /** Returns the path that the bench knows the file by. Throws if it lies outside the workspace. */
  addFile(given: string, kind: Kind = "image"): string {
    const real = resolveInWorkspace(this, given, "invalid_argument");
    const path = this.#nameOf(given, real);
    const large = kind === "image" && !this.shared.read.has(path)
      ? peekAtLarge(real, path)
      : undefined;
    if (large) {
      this.#unread.getOrInsert(path, {
        path,
        real,
        size: large.size,
        stamp: stampOf(statOf(real)),
      });
    } else if (!this.shared.read.has(path)) this.shared.read.set(path, readFile(real, path, kind));
    this.files.set(path, this.shared.read.get(path));
    this.#refuseTooMany();
    if (kind !== "image") return path;
    this.#images.add(path);
    this.#addEspBuild(path, large?.head ?? this.files.get(path)?.bytes);
    return path;
  }

  /** Throws if a bench would refuse the large images, which are yet to be read. */
  requireRoom(limits: Limits): void {
    if (this.#unread.size === 0) return;
    const taken = this.files.values().reduce((sum, file) => sum + (file?.bytes.length ?? 0), 0);
    requireRoom([...this.#unread.values()], limits, taken);
  }

  /** Keeps the large images from a later build, if they fit. `withOrigin` tells of any fault. */
  readAhead(limits: Limits): void {
    orUndefined(() => {
      this.requireRoom(limits);
      this.#readRest();
    });
  }

  #readRest(): void {
    this.shared.pendingNote?.();
    this.shared.pendingNote = undefined;
    for (const { path, real, stamp } of this.#unread.values()) {
      if (!this.shared.read.has(path)) this.shared.read.set(path, readUnchanged(real, path, stamp));
      this.files.set(path, this.shared.read.get(path));
      this.#unread.delete(path);
    }
  }

  addOutput(given: string): string {
    const path = this.#nameOf(given, resolveInWorkspace(this, given, "output_validation_failed"));
    this.outputs.add(path);
    this.#refuseTooMany();
    return path;
  }

  /** Adds a plan and all that it names. */
  async addPlan(given: string, terms: Terms = {}): Promise<string> {
    const path = this.addFile(given, "plan");
    if (terms.image) this.addFile(terms.image);
    await this.addNamedIn(new TextDecoder().decode(this.files.get(path)?.bytes), terms, path);
    return path;
  }

  /** Adds a plan or a folder of them. A folder keeps its name: a proof asks what is gone from it. */
  async addPlans(given: string, terms?: Terms): Promise<string> {
    const added: string[] = [];
    for (const path of plansToSend([given])) added.push(await this.addPlan(path, terms));
    if (!statOf(given)?.isDirectory) return added[0];
    const real = resolveInWorkspace(this, given, "invalid_argument");
    return real === this.workspace ? "." : this.#nameOf(given, real);
  }

  /** Adds a step list or a table, and gives it to the plan that names it. */
  readonly readNamed: ReadFile = (given, kind) => {
    const path = this.addFile(given, kind);
    const bytes = this.files.get(path)?.bytes;
    if (bytes) return { path, bytes };
    throw new HiltError("test_config_not_found", `${path} does not exist.`);
  };

  /** A plan that is wrong, or names a path that is, is left to the bench, which gives the line. */
  async addNamedIn(text: string, { image, vars }: Terms = {}, name = "plan"): Promise<void> {
    const plan = await parsePlan(name, text, { read: this.readNamed, vars }).catch((error) => {
      if (!(error instanceof HiltError)) throw error;
    });
    for (const [key, path, isLeading] of plan?.site.shared.mentions.flatMap(textsIn) ?? []) {
      if (isAbsolute(path) || !isInside(this.workspace, resolve(this.workspace, path))) continue;
      const kind = INPUT_KEYS.get(key);
      if (kind && (!image || isLeading || kind !== "image")) this.addFile(path, kind);
      if (OUTPUT_KEYS.includes(key)) this.addOutput(path);
    }
  }

  /** The bench has no sources, so only the client can tell that an image is older than they are. */
  staleWarnings(): string[] {
    return [...this.files.keys()].flatMap((path) => {
      const file = this.shared.read.get(path);
      if (!file || !isElf(file.bytes)) return [];
      const image = { ...file, path, format: "elf" as const, segments: [] };
      return staleBuildWarning(image, this.workspace, (at) => statOf(at)?.mtime?.getTime()) ?? [];
    });
  }

  /** For a run that begins, since the bench has no workspace to take note of. */
  noteBuilds(client: Place): void {
    const note = (): void => noteBuilds(client, [...this.#images]);
    // A note reads every image, so those that a bench is likely to refuse wait until one takes them.
    if (orUndefined(() => (this.requireRoom(USUAL_LIMITS), true))) note();
    else this.shared.pendingNote = note;
  }

  /** Its files and, since the bench has no checkout, notes on where they came from. */
  withOrigin(): Files {
    const noteOf = (value: unknown): LocalFile => {
      const bytes = new TextEncoder().encode(JSON.stringify(value));
      return { bytes, sha256: sha256(bytes), modifiedMs: 0 };
    };
    this.#readRest();
    const commit = headOf(this.workspace);
    const all: Files = new Map([...this.files, [COMMIT_NOTE, commit ? noteOf(commit) : undefined]]);
    for (const file of this.files.values()) {
      if (!file || !isElf(file.bytes)) continue;
      const sources = sourcesOf(this.workspace, file);
      all.set(sourcesNote(file.sha256), sources.length ? noteOf(sources) : undefined);
    }
    return all;
  }

  /** Adds the files that a list names, and the ELF file that an application was made from. */
  #addEspBuild(path: string, bytes?: Uint8Array): void {
    if (!bytes) return;
    if (isFlashList(path)) {
      return parseFlashList(path, bytes).forEach((part) => void this.addFile(part.path));
    }
    const digest = bootImageIn({ address: 0, bytes })?.elfSha256;
    const elf = digest && elfBeside(this.workspace, path, digest, (path) => {
      const file = readFile(resolveInWorkspace(this, path, "invalid_argument"), path, "image");
      return file && { ...file, path };
    });
    if (elf) this.addFile(elf.path);
  }

  #refuseTooMany(): void {
    requireFewEnough(this.files.size + this.outputs.size);
  }

  /** A link keeps its own name, since that is the one that the plan gives the bench. */
  #nameOf(given: string, real: string): string {
    const named = resolve(this.workspace, given);
    const path = relativeTo(this.workspace, isInside(this.workspace, named) ? named : real);
    if (staysInside(path)) return path;
    throw new HiltError("invalid_argument", `"${given}" is not a name that a file can travel by.`);
  }
}

/** The plans that these paths name. More than a connection takes are refused before any is parsed. */
export function plansToSend(paths: string[]): string[] {
  const plans = plansIn(paths, MAX_FILES + 1);
  requireFewEnough(plans.length);
  return plans;
}

/** Undefined for a small image, and for a file that `readFile` may have to refuse. */
function peekAtLarge(real: string, path: string): { size: number; head: Uint8Array } | undefined {
  const info = statOf(real);
  if (!info?.isFile || info.size <= SMALL_IMAGE_BYTES || isFlashList(path)) return undefined;
  const head = orUndefined(() => {
    using file = Deno.openSync(real);
    return readAt(file, 0, HEAD_BYTES);
  });
  return head && isImage(real, head) ? { size: info.size, head } : undefined;
}

/** An image of a later build would not go with the files that were read at once. */
function readUnchanged(real: string, path: string, stamp: string): LocalFile | undefined {
  const file = stampOf(statOf(real)) === stamp ? readFile(real, path, "image") : undefined;
  if (stampOf(statOf(real)) === stamp) return file;
  throw new HiltError("invalid_argument", `${path} changed while hilt waited for a bench.`, {
    next_step: "Let the build finish, and run again.",
  });
}

function isImage(real: string, bytes: Uint8Array): boolean {
  return /\.bin$/i.test(real) || !!formatShownBy(bytes);
}

/** A text of the wrong kind travels as an empty file, which the bench refuses in its own words. */
function readFile(real: string, path: string, kind: Kind): LocalFile | undefined {
  if (!statOf(real)) return undefined;
  const file = readBounded(real, path, mayNameImage(path) ? MAX_IMAGE_BYTES : MAX_DATA_BYTES, {
    missing: "artifact_not_found",
    large: "artifact_too_large",
    other: "invalid_argument",
  });
  if (kind === "image" && isFlashList(path)) parseFlashList(path, file.bytes);
  else if (kind === "image" && !isImage(real, file.bytes)) throw noImage(path);
  const bytes = kind === "image" || isOfKind(kind, real, file.bytes)
    ? file.bytes
    : new Uint8Array();
  return { ...file, bytes, sha256: sha256(bytes) };
}

/** `--image` stands in for the last of several files, so those that lead it still travel. */
type Text = [key: string, text: string, isLeading?: boolean];

/** Each text in a step or at the top of a plan, with its key. What a claim expects of the board names no file. */
function textsIn(value: unknown): Text[] {
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, part]): Text[] => {
    if (typeof part === "string") return part ? [[key, part]] : [];
    if (key === "image_path" && Array.isArray(part)) {
      return part.flatMap((path, at): Text[] =>
        path && typeof path === "string" ? [[key, path, at < part.length - 1]] : []
      );
    }
    if (key === "defmt") return textsIn(part);
    const isFile = (key === "csv" || key === "dbc") && isMapping(part);
    return isFile ? textsIn({ [key]: part.path }) : [];
  });
}
