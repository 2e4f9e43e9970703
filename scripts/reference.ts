/** Writes the reference pages that are made from the definitions. `deno fmt` then wraps them. */
import { errorReference, stepReference } from "../core/reactor/reference.ts";

export const PAGES: Record<string, () => string> = {
  "docs/steps.md": stepReference,
  "docs/errors.md": errorReference,
};

if (import.meta.main) {
  for (const [path, make] of Object.entries(PAGES)) {
    Deno.writeTextFileSync(new URL(`../${path}`, import.meta.url), make());
  }
}
