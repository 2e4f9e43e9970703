/** What the actions on a symbol share. They work with a debug session and without one. */
import * as z from "zod";
import type { Image } from "../../firmware/image.ts";
import type { Selection } from "../../firmware/selection.ts";
import type { Context, Permission, Preflight } from "../action.ts";
import { readBoard } from "./inspect.ts";
import { DEBUG_SESSION } from "./session.ts";
import { checkElf, elfPathSchema, heldElf, requireElf } from "./symbol_source.ts";
import { findRoute, requireSymbol, selectorSchema } from "./symbols.ts";
import { Variables } from "./variables.ts";

export const READS = {
  kind: "debugger",
  effect: "none",
  permissions: (): Permission[] => ["read"],
} as const;

export const symbolInput = z.strictObject({
  symbol: selectorSchema,
  image_path: elfPathSchema.optional()
    .describe("The ELF file. Default: the debug session's, or else the one last flashed."),
});

export interface Wanted {
  symbol: string;
  image?: Image;
  /** What the symbol is, where preflight already knows the ELF file. */
  expected?: Selection;
}

export function checkSymbol(
  { symbol, image_path }: z.output<typeof symbolInput>,
  check: Preflight<"debugger">,
): Wanted {
  check.require("read_memory", check.device);
  requireSymbol(check.bench, symbol);
  const image = image_path === undefined ? undefined : checkElf(check, image_path);
  const source = image ?? check.plannedImage(check.device);
  const route = source && findRoute(check.bench, requireElf(source), symbol);
  return { symbol, image, expected: route?.at(-1)?.selection };
}

/** The board's variables, by the names in the ELF file that it holds. */
export async function variablesOf(context: Context<"debugger">, named?: Image): Promise<Variables> {
  const image = (!named && context.session(DEBUG_SESSION)?.image) || await heldElf(context, named);
  return new Variables(
    context.bench,
    image,
    (address, size) => readBoard(context, address, size),
  );
}
