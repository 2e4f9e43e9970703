import { sha256 } from "../digest.ts";
import { cacheKeyOf, statOf } from "../paths.ts";
import { type Bench, DEVICE_KINDS } from "./bench.ts";
import { loadBench } from "./load.ts";
import {
  closedPermissions,
  closedPermissionsPath,
  permissionsOf,
  setPermission,
} from "./permissions.ts";
import type { DebuggerType } from "./schema/debugger.ts";
import type { BenchFile } from "./schema/file.ts";

/** The devices that a process started with, under the permissions that hold right now. */
export class LiveBench {
  /** Whether the file, when last read, was no longer the one that the process started with. */
  diverged = false;
  #current: Bench;
  #stamp = "";

  constructor(readonly initial: Bench, private readonly types: readonly DebuggerType[]) {
    this.#current = initial;
  }

  /** Throws while the bench file is missing or invalid: then nothing is granted. */
  get current(): Bench {
    const stamp = cacheKeyOf(this.initial.path) + cacheKeyOf(closedPermissionsPath(this.initial));
    if (stamp !== this.#stamp) {
      this.#current = this.#reload();
      this.#stamp = stamp;
    }
    return this.#current;
  }

  #reload(): Bench {
    const { initial } = this;
    const unchanged = statOf(initial.path) &&
      sha256(Deno.readFileSync(initial.path)) === initial.sha256;
    const latest = unchanged ? initial : loadBench(initial.path, initial.workspace, this.types);
    this.diverged = latest.sha256 !== initial.sha256;

    const file = structuredClone(initial.file);
    const closed = closedPermissions(initial);
    file.version = latest.file.version === 1 ? 1 : file.version;
    file.debug.allowed_symbols = latest.file.debug.allowed_symbols;
    for (const [name, config] of Object.entries(file.debuggers)) {
      const entry = latest.file.debuggers[name];
      config.allowed_peripherals = entry && entry.svd === config.svd
        ? entry.allowed_peripherals
        : [];
    }
    const now = new Map(permissionsOf({ ...latest.file, version: 1 }).map((at) => [at.key, at]));
    for (const { key, path, granted: before, isInterlock } of permissionsOf(file)) {
      const freeRead = latest.file.version > 1 && /^allow_(probe|read)$/.test(path.at(-1)!);
      const granted = now.has(key) && (freeRead || now.get(key)!.granted);
      // A new grant was meant for the entry as it stands now, which may be other hardware.
      const same = describe(initial.file, path) === describe(latest.file, path);
      const effective = isInterlock
        ? granted || (before && !same)
        : granted && (before || same) && !closed.includes(key);
      setPermission(file, path, effective);
    }
    return { ...initial, file };
  }
}

/** The entry that a permission belongs to, less its permissions. */
function describe(file: BenchFile, [section, name]: string[]): string {
  const kind = Object.values(DEVICE_KINDS).find((kind) => kind.section === section);
  return kind ? JSON.stringify({ ...file[kind.section][name], permissions: null }) : "";
}
