/** Firmware to debug and diagnose, from tests/rigs/crashes and tests/rigs/variables. */
import { readSources, rigFirmware } from "./firmware.ts";
import { repoPath } from "./paths.ts";

type Rig = "crashes" | "variables";

export async function debugFirmware(rig: Rig, ...flags: string[]): Promise<string> {
  return rigFirmware(await readSources(`tests/rigs/${rig}`), flags);
}

/** "main.c:N" for the first line of the rig that holds `text`. */
export function lineOf(rig: Rig, text: string): string {
  const lines = Deno.readTextFileSync(repoPath("tests/rigs", rig, "main.c")).split("\n");
  return `main.c:${lines.findIndex((line) => line.includes(text)) + 1}`;
}
