/** Firmware to debug and diagnose, from tests/rigs/crashes and tests/rigs/variables. */
import { FLASH_APP } from "./debug_bench.ts";
import { readSources, rigFirmware } from "./firmware.ts";
import { repoPath } from "./paths.ts";

type Rig = "crashes" | "variables";

/** The crashing firmware says "!" just before it goes wrong, and nothing after. */
export const FAILING_STEPS = [
  { action: "uart_open", device: "dut_uart" },
  FLASH_APP,
  { action: "uart_expect", device: "dut_uart", text: "!", timeout_s: 30 },
  { action: "uart_expect", device: "dut_uart", text: "never", timeout_s: 0.3 },
];

export async function debugFirmware(rig: Rig, ...flags: string[]): Promise<string> {
  return rigFirmware(await readSources(`tests/rigs/${rig}`), flags);
}

/** "main.c:N" for the first line of the rig that holds `text`. */
export function lineOf(rig: Rig, text: string): string {
  const lines = Deno.readTextFileSync(repoPath("tests/rigs", rig, "main.c")).split("\n");
  return `main.c:${lines.findIndex((line) => line.includes(text)) + 1}`;
}
