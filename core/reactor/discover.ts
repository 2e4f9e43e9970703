import { join } from "node:path";
import { HiltError } from "../errors.ts";
import { statOf } from "../paths.ts";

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

function walk(folder: string): string[] {
  return [...Deno.readDirSync(folder)].filter(({ name }) => !name.startsWith("."))
    .sort((a, b) => a.name < b.name ? -1 : 1)
    .flatMap(({ name, isDirectory }) => {
      if (isDirectory) return walk(join(folder, name));
      return /\.ya?ml$/i.test(name) ? join(folder, name) : [];
    });
}
