/** Firmware images for tests. Each function gives the path of a file that must not be changed. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { repoPath } from "./paths.ts";
import { sh } from "./process.ts";
import { TempFolder } from "./temp.ts";

const FLAGS = "-mcpu=cortex-m4 -mthumb -Og -g -ffreestanding -nostdlib -T link.ld".split(" ");

/** File names and their text. */
export type Sources = Record<string, string>;

/** The C files, headers and linker scripts in a folder of the checkout. */
export async function readSources(folder: string): Promise<Sources> {
  const sources: Sources = {};
  for await (const { name } of Deno.readDir(repoPath(folder))) {
    if (/\.(c|h|S|ld)$/.test(name)) sources[name] = await Deno.readTextFile(repoPath(folder, name));
  }
  return sources;
}

/**
 * Compiles for a Cortex-M4, once for each content. `sources` needs a `link.ld`, and stays beside
 * the ELF file for debuggers to find.
 */
export async function buildFirmware(sources: Sources, flags: string[] = []): Promise<string> {
  const files = Object.entries(sources).sort();
  const key = createHash("sha256").update(JSON.stringify([files, FLAGS, flags])).digest("hex");
  const folder = new TempFolder(repoPath(".tools/cache/firmware", key.slice(0, 20)));
  const image = folder.path("firmware.elf");
  if (existsSync(image)) return image;
  // Tests run in parallel, so every file appears whole or not at all.
  const draft = crypto.randomUUID();
  for (const [name, text] of files) {
    await Deno.rename(await folder.write(`${name}.${draft}`, text), folder.path(name));
  }
  const units = files.map(([name]) => name).filter((name) => /\.[cS]$/.test(name));
  await sh("arm-none-eabi-gcc", [...FLAGS, ...units, ...flags, "-o", draft], { cwd: folder.root });
  await Deno.rename(folder.path(draft), image);
  return image;
}

/** The firmware in tests/rigs/firmware, with some of its files replaced. */
export async function rigFirmware(changes: Sources = {}, flags?: string[]): Promise<string> {
  return buildFirmware({ ...await readSources("tests/rigs/firmware"), ...changes }, flags);
}

/** The example of plans/, with or without its planted defect. */
export function exampleFirmware(build: "defective" | "fixed"): string {
  return repoPath("plans/firmware/prebuilt", `${build}.elf`);
}

/** An ELF file's content as Intel HEX or as a raw binary. */
export async function convertImage(elf: string, format: "hex" | "bin"): Promise<Uint8Array> {
  const output = await Deno.makeTempFile();
  try {
    await sh("arm-none-eabi-objcopy", ["-O", format === "hex" ? "ihex" : "binary", elf, output]);
    return await Deno.readFile(output);
  } finally {
    await Deno.remove(output);
  }
}
