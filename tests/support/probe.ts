import { repoPath } from "./paths.ts";
import { type Process, spawn } from "./process.ts";
import { tempFolder } from "./temp.ts";

export interface ProbeOptions {
  /** Also offer the UART as a pseudo-terminal. */
  pty?: boolean;
  /** Address of a flash byte that cannot be programmed. */
  badFlashByte?: number;
}

export interface Probe extends AsyncDisposable {
  jtagPort: number;
  pyocdPort: number;
  uartPort: number;
  /** The UART as a bench file names it. */
  uartUrl: string;
  pty?: string;
  /** An OpenOCD interface script with this probe's port in it. */
  interfaceCfg: string;
  /** Killing it is like pulling the cable. */
  process: Process;
}

/** Starts the virtual STM32F405 and its debug probe, with blank flash. */
export async function startProbe({ pty, badFlashByte }: ProbeOptions = {}): Promise<Probe> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await tempFolder());
  const process = stack.use(spawn(Deno.execPath(), [
    ...["run", "-A", "--no-config", repoPath("tests/rigs/probe/main.ts")],
    ...pty ? ["--pty", folder.path("tty")] : [],
    ...badFlashByte === undefined ? [] : ["--bad-flash-byte", String(badFlashByte)],
  ]));
  await process.waitFor(/"jtagPort".*\n/);
  const ports = JSON.parse(process.stdout.split("\n")[0]);
  // hilt gives OpenOCD a clean environment, so the port has to be in the script.
  const script = await Deno.readTextFile(repoPath("tests/rigs/probe/virtual-probe.cfg"));
  const interfaceCfg = await folder.write(
    "virtual-probe.cfg",
    script.replace("$::env(VIRTUAL_PROBE_PORT)", ports.jtagPort),
  );
  const owned = stack.move();
  return {
    ...ports,
    uartUrl: `socket://127.0.0.1:${ports.uartPort}`,
    interfaceCfg,
    process,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
