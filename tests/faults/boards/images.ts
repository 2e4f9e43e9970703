import { readSources, rigFirmware, type Workspace } from "../../support/mod.ts";

export type Console = "uart" | "rtt" | "semihosting";

/** The firmware in tests/rigs/faults. All that it prints is also on USART2. */
export async function faultFirmware(
  console: Console,
  version: string,
  flags: string[] = [],
): Promise<string> {
  const all = { ...await readSources("tests/rigs/rtt"), ...await readSources("tests/rigs/faults") };
  const names = ["main.c", "console.h", "ring.h", `${console}.c`];
  const sources = Object.fromEntries(names.map((name) => [name, all[name]]));
  return await rigFirmware(sources, [`-DVERSION="${version}"`, ...flags]);
}

/** Puts two versions of it in the workspace. */
export async function addImages(
  ws: Workspace,
  console: Console,
  ...flags: string[]
): Promise<Record<number, string>> {
  const images = { 1: "build/v1.elf", 2: "build/v2.elf" };
  for (const [version, path] of Object.entries(images)) {
    await ws.copy(await faultFirmware(console, version, flags), path);
  }
  return images;
}
