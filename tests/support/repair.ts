/** The example on QEMU, with a plan that is red at once on the defective image. */
import { dirname, join } from "node:path";
import { qemuBench } from "./benches.ts";
import { exampleFirmware } from "./firmware.ts";
import { type Workspace, workspace } from "./workspace.ts";

export const FIXED = ["--image", "build/fixed.elf"];

export const BOOT_STEPS = [
  { action: "flash", image_path: "build/example.elf" },
  { action: "uart_open" },
  { action: "reset" },
  { action: "uart_expect", text: "boot", timeout_s: 60 },
];

export const DIAG_PLAN = {
  fail_on: ["READY"],
  steps: [
    ...BOOT_STEPS,
    { action: "uart_write", text: "DIAG ON\n" },
    { action: "uart_expect", text: "E_SELF_TEST", timeout_s: 60 },
  ],
};

/** Has tests/boot.yaml, which is always green, and tests/diag.yaml, which needs `FIXED`. */
export async function repairWorkspace(): Promise<Workspace> {
  const ws = await workspace(qemuBench());
  await ws.addExample("defective");
  await ws.copy(exampleFirmware("fixed"), "build/fixed.elf");
  await ws.writePlan("tests/boot.yaml", BOOT_STEPS);
  await ws.writePlan("tests/diag.yaml", DIAG_PLAN);
  return ws;
}

/** Runs one plan. `dir` is the folder of its run. */
export async function runOne(ws: Workspace, ...args: string[]) {
  const { json } = await ws.hilt("run", ...args, "--json");
  const dir = dirname(json.canonical_report_path);
  return { ...json, dir, stateDir: join(dir, "../..") };
}

/** Edits a file until the result is disposed. */
export function edited(path: string, from: string | RegExp, to: string): Disposable {
  const text = Deno.readTextFileSync(path);
  if (text.replace(from, to) === text) throw new Error(`${path} has no ${from}`);
  Deno.writeTextFileSync(path, text.replace(from, to));
  return { [Symbol.dispose]: () => Deno.writeTextFileSync(path, text) };
}
