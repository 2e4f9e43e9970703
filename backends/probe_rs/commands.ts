/** The short calls of probe-rs, none of which touches a board. */
import type { Device } from "../../core/bench/bench.ts";
import type { Host } from "../../core/devices/host.ts";
import { HiltError } from "../../core/errors.ts";
import { classify } from "../debugger/output.ts";
import { runDebugger } from "../debugger/program.ts";
import type { ChildOptions } from "../process/child.ts";
import { RULES } from "./failures.ts";
import { INSTALL, VERSION } from "./keys.ts";

export interface Call {
  device: Device<"debugger">;
  host: Host;
  signal: AbortSignal;
}

export interface Listed {
  /** `VID:PID:SERIAL`, by which probe-rs opens it. */
  selector: string;
  serial?: string;
}

/**
 * probe-rs takes options, such as leave to erase a whole chip, from its variables and from a
 * `.probe-rs.toml` in the current or the home folder. It gets none of them.
 */
export function optionsFor(host: Host, log = "warn"): ChildOptions & { host: Host } {
  const env = { HOME: host.folder(), NO_COLOR: "1", RUST_LOG: log };
  return { host, env, withheld: /^(PROBE_RS_|RUST_)/i };
}

async function call({ device, host, signal }: Call, ...args: string[]): Promise<string[]> {
  const options = { ...optionsFor(host, "error"), signal };
  const { code, lines } = await runDebugger("probe-rs", device, args, options);
  if (code === 0) return lines;
  throw classify(lines, RULES, new HiltError("debugger_error", `\`probe-rs ${args[0]}\` failed.`));
}

export async function versionOf(how: Call): Promise<string> {
  return (await call(how, "--version")).join("\n").match(/^probe-rs (\d\S*)/m)?.[1] ?? "unknown";
}

/** hilt leans on this version's log, its description of a chip, and how it keeps an interrupt. */
export function requireKnown(version: string): void {
  if (version === VERSION) return;
  const summary = `hilt works only with probe-rs ${VERSION}, and this one is ${version}.`;
  throw new HiltError("not_supported", summary, {
    next_step: `Run \`${INSTALL} --root FOLDER\`, and set \`executable\` to FOLDER/bin/probe-rs.`,
  });
}

export async function listProbes(how: Call): Promise<Listed[]> {
  return (await call(how, "list")).flatMap((line) => {
    const [, ids, serial] = line.match(/^\[\d+\]: .* -- (\w{4}:\w{4}(?:-\d+)?):(.*?) \(/) ?? [];
    return ids ? { selector: `${ids}:${serial}`, serial: serial || undefined } : [];
  });
}

/** probe-rs cannot open a probe by its serial number alone. */
export async function selectorOf(how: Call, id: string): Promise<string> {
  if (/^[\da-f]{4}:[\da-f]{4}(-\d+)?(:|$)/i.test(id)) return id;
  const probes = await listProbes(how);
  const found = probes.find(({ serial }) => serial?.toLowerCase() === id.toLowerCase());
  if (found) return found.selector;
  const others = probes.flatMap(({ serial }) => serial ?? []).join(", ") || "none";
  throw new HiltError("adapter_not_found", `probe-rs finds no probe ${id}. It lists ${others}.`);
}

/** probe-rs's word for the chip's first core. Throws unless that is a Cortex-M. */
export async function coreTypeOf(how: Call, chip: string): Promise<string> {
  const info = (await call(how, "chip", "info", chip)).join("\n");
  const type = info.match(/^- .* \((\w+)\)$/m)?.[1] ?? "unknown";
  if (/^Armv\de?m$/.test(type)) return type;
  // On the others, its GDB server tells whether a core runs only by halting it.
  const summary = `hilt drives only Cortex-M chips through probe-rs, and ${chip} is ${type}.`;
  throw new HiltError("not_supported", summary, { next_step: "Choose another `type` for it." });
}
