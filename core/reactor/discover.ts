import { extname, join } from "node:path";
import { HiltError } from "../errors.ts";
import { namesIn, realPath, statOf } from "../paths.ts";

/** The plans that these paths name. A folder stands for the YAML files in and below it. */
export function plansIn(paths: string[]): string[] {
  const plans = paths.flatMap((path) => {
    if (!statOf(path)?.isDirectory) return path;
    const found = walk(path);
    if (found.length) return found;
    throw new HiltError("test_config_not_found", `${path} holds no .yaml or .yml file.`);
  });
  return [...new Set(plans)];
}

/** Follows links, since a plan that is passed over would leave the suite green. */
function walk(folder: string, seen: Set<string> = new Set()): string[] {
  if (seen.has(realPath(folder))) return [];
  seen.add(realPath(folder));
  return namesIn(folder).filter((name) => !name.startsWith(".")).flatMap((name) => {
    const path = join(folder, name);
    const info = statOf(path);
    if (info?.isDirectory) return walk(path, seen);
    // A broken link may have led to a folder of plans. As a plan it is refused, by name.
    return /\.ya?ml$/i.test(name) || !(info || extname(name)) ? path : [];
  });
}
