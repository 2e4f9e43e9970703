/** The firmware in tests/rigs/freertos, on the real kernel that scripts/install fetches. */
import { existsSync } from "node:fs";
import { buildFirmware, readSources, type Sources } from "./firmware.ts";
import { repoPath } from "./paths.ts";

export const FREERTOS_BANNER = "boot: freertos";
/** With these flags it is built on the port for an FPU, and otherwise on that for a Cortex-M3. */
export const WITH_FPU = ["-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"];

/** At -O2, unless `flags` say otherwise. Its main.c lists the commands that start its defects. */
export function freertosFirmware(...flags: string[]): Promise<string> {
  return freertosWith({}, ...flags);
}

/** The same, with some of its files replaced. */
export async function freertosWith(changes: Sources, ...flags: string[]): Promise<string> {
  if (!existsSync(repoPath(".tools/freertos"))) {
    throw new Error("The FreeRTOS kernel is missing: run scripts/install");
  }
  const kernel = Deno.realPathSync(repoPath(".tools/freertos"));
  const port = `portable/GCC/${flags.includes(WITH_FPU[0]) ? "ARM_CM4F" : "ARM_CM3"}`;
  const units = ["tasks.c", "queue.c", "list.c", "portable/MemMang/heap_4.c", `${port}/port.c`];
  const { "link.ld": script } = await readSources("tests/rigs/firmware");
  const sources = { ...await readSources("tests/rigs/freertos"), "link.ld": script, ...changes };
  return buildFirmware(sources, [
    ...["-O2", "-I.", `-I${kernel}/include`, `-I${kernel}/${port}`],
    ...["-ffunction-sections", "-Wl,--gc-sections"],
    // Only the port's assembly calls this, which link-time optimisation does not see.
    "-Wl,--undefined=vTaskSwitchContext",
    ...units.map((unit) => `${kernel}/${unit}`),
    ...flags,
  ]);
}
