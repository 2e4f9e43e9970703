import { basename, dirname, join } from "node:path";
import type { Bench } from "../../core/bench/bench.ts";
import { devicesOf, isSimulator } from "../../core/bench/devices.ts";
import { benchesFolder } from "../../core/bench/folders.ts";
import { loadBench } from "../../core/bench/load.ts";
import { benchPath } from "../../core/bench/lookup.ts";
import { HiltError } from "../../core/errors.ts";
import { removeFile } from "../../core/files.ts";
import { isInside, realPath, statOf } from "../../core/paths.ts";
import type { Outcome } from "../../core/result.ts";
import { installedDebugger } from "../sandbox/operator_scopes.ts";
import { benchText, hardwareLines, type Simulator, simulatorLines } from "./bench_text.ts";
import { type Attached, discover } from "./discover.ts";
import { rewriteFile } from "./rewrite.ts";

export interface InitOptions {
  name?: string;
  sim?: Simulator;
  target?: string;
  force?: boolean;
  /** The bench that covers this folder so far. */
  existing?: Bench;
  signal: AbortSignal;
}

export async function initBench(options: InitOptions): Promise<Outcome & { bench: string }> {
  const { sim, target, force, existing, signal } = options;
  const workspace = realPath(Deno.cwd());
  if (isInside(workspace, realPath(benchesFolder()))) {
    throw new HiltError("invalid_argument", `${workspace} holds the bench files themselves.`, {
      next_step: "Run this in your project's folder.",
    });
  }
  const name = options.name ?? (sim ? "sim" : basename(workspace).replace(/[^\w-]+/g, "-"));
  const path = benchPath(name);
  const rival = existing?.path === realPath(path) || existing?.workspace !== workspace
    ? undefined
    : existing;
  const rivalIsReal = rival && !devicesOf(rival, "debugger").some(isSimulator);
  // Our own files are looked at before Agentic HIL's, so a new one takes over from those.
  const displaces = rival && dirname(rival.path) !== realPath(benchesFolder());
  const obstacle = statOf(path)
    ? path
    : rivalIsReal && (displaces || !(sim || options.name)) && rival.path;
  if (obstacle && !force) {
    throw new HiltError("invalid_argument", `The bench file ${obstacle} exists already.`, {
      next_step: "Pass --force to replace it, or --bench NAME to write one of another name.",
    });
  }

  const attached = sim ? undefined : await discover(signal);
  const devices = attached
    ? hardwareLines(requireAny(attached), target)
    : simulatorLines(sim!, installedDebugger(sim!));
  const text = benchText(workspace, devices, !sim && !rival?.file.default);
  const draft = join(benchesFolder(), `${name}.${Deno.pid}.draft`);
  rewriteFile(draft, text);
  let bench: Bench;
  try {
    bench = loadBench(draft, workspace);
  } finally {
    removeFile(draft);
  }
  rewriteFile(path, text);

  const names = devicesOf(bench).map(({ name }) => name);
  const yields = rival && !displaces && !bench.file.default;
  const warnings = [
    ...attached ? adviceFor(attached, target) : [],
    ...yields
      ? [`"${rival.name}" covers this folder too. Choose this one with --bench ${name}.`]
      : [],
  ];
  const summary = `Wrote ${path}, with ${names.join(", ")}.`;
  return { summary, bench: name, path, devices: names, ...warnings.length ? { warnings } : {} };
}

function requireAny(attached: Attached): Attached {
  if (attached.probes.length + attached.ports.length > 0) return attached;
  throw new HiltError("adapter_not_found", "No debug probe or USB serial port is attached.", {
    warnings: attached.warnings,
    next_step: "Plug in the board, or run `hilt init --sim` for a simulated one.",
  });
}

function adviceFor({ probes, warnings }: Attached, target: string | undefined): string[] {
  const types = new Set(probes.map(({ type }) => type));
  const advice = {
    "No probe was found, so this bench can talk to a board but not flash it.": types.size === 0,
    "The chip is assumed to be an STM32F4. If not, correct `target_cfg`.": types.has("openocd") &&
      !target,
    "Set `target_type` to your chip before you flash.": types.has("pyocd") && !target,
    "No debugger is installed. Install OpenOCD.": probes.some(({ executable }) => !executable),
  };
  return [
    ...warnings,
    ...Object.entries(advice).filter(([, holds]) => holds).map(([text]) => text),
  ];
}
