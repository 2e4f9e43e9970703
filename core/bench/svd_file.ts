/** The SVD file that a debugger's entry names. */
import { basename, dirname, resolve } from "node:path";
import { HiltError, messageOf } from "../errors.ts";
import type { Svd } from "../firmware/svd/svd.ts";
import { cacheKeyOf } from "../paths.ts";
import type { Bench, Device } from "./bench.ts";
import { devicesOf } from "./devices.ts";
import { expandHome } from "./folders.ts";

const MAX_SVD_BYTES = 64 * 2 ** 20;

let parse: (bytes: Uint8Array, file: string) => Svd;
const parsed = new Map<string, { stamp: string; svd: Svd }>();

export function hasSvd(bench: Bench): boolean {
  return devicesOf(bench, "debugger").some(({ config }) => config.svd);
}

/** Preflight cannot wait for an import, and no other bench should pay for an XML parser. */
export async function prepareSvd(bench: Bench): Promise<void> {
  if (hasSvd(bench)) parse = (await import("../firmware/svd/parse.ts")).parseSvd;
}

export function svdPath(benchPath: string, svd: string): string {
  return resolve(dirname(benchPath), expandHome(svd));
}

export function svdOf(bench: Bench, { name, config }: Device<"debugger">): Svd {
  if (!config.svd) {
    throw new HiltError("not_supported", `The bench names no SVD file for "${name}".`, {
      next_step: `Have the operator set \`svd\` and \`allowed_peripherals\` for "${name}".`,
    });
  }
  const path = svdPath(bench.path, config.svd);
  try {
    const info = Deno.statSync(path);
    if (!info.isFile) throw new Error("it is not a regular file");
    if (info.size > MAX_SVD_BYTES) throw new Error(`it has over ${MAX_SVD_BYTES / 2 ** 20} MiB`);
    const stamp = cacheKeyOf(path, info);
    if (parsed.get(path)?.stamp !== stamp) {
      parsed.set(path, { stamp, svd: parse(Deno.readFileSync(path), basename(path)) });
    }
    return parsed.get(path)!.svd;
  } catch (error) {
    if (error instanceof HiltError) throw error;
    const cause = error instanceof Deno.errors.NotFound ? "it does not exist" : messageOf(error);
    throw new HiltError("config_invalid", `Cannot read the SVD file ${path}: ${cause}.`);
  }
}
