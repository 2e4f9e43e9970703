import { convertImage } from "./firmware.ts";
import { repoPath } from "./paths.ts";
import { type Process, spawn } from "./process.ts";
import { shimEnv } from "./shim.ts";
import { type TempFolder, tempFolder } from "./temp.ts";

/** The ways in which OpenOCD reaches the chip. `stlink` is its high-level driver, hla. */
export const ADAPTERS = ["stlink", "stlink-dap", "cmsis-dap", "jtag"] as const;
export type Adapter = typeof ADAPTERS[number];

export const STLINK_SERIAL = "0671FF565254554C53544C31";
export const CMSIS_DAP_SERIAL = "0240000056495254";

/** tests/rigs/probe/README.md says what each of these does. */
export interface ProbeOptions {
  /** What `openocd` and `interfaceCfg` are for; by default the ST-Link. The chip is behind all of its ports anyway. */
  adapter?: Adapter;
  /** Also offer the UART as a pseudo-terminal. */
  pty?: boolean;
  uartDelayMs?: number;
  /** Address of a flash byte that cannot be programmed. */
  badFlashByte?: number;
  /** An ELF file that is in the flash at power-up. */
  firmware?: string;
  /** An ELF file for a second core. OpenOCD's `stlink` cannot reach that one. */
  secondCore?: string;
  sleeps?: boolean;
  noSleepClock?: boolean;
  noIdInReset?: boolean;
  /** The ST-Link has no chip behind it. */
  noTarget?: boolean;
  /** Has a Black Magic Probe's host drive each SWD bit. */
  rawSwd?: boolean;
  /** Runs it in a session of its own, since Linux may share out processor time by session. */
  detached?: boolean;
}

interface Ports {
  jtagPort: number;
  pyocdPort: number;
  stlinkPort: number;
  cmsisDapPort: number;
  /** A Black Magic Probe, which probe-rs knows as `1d50:6018:127.0.0.1:PORT`. */
  bmpPort: number;
  uartPort: number;
  secondUartPort?: number;
  pty?: string;
}

export interface Probe extends Ports, AsyncDisposable {
  /** The UART as a bench file names it. */
  uartUrl: string;
  /** An OpenOCD interface script for this probe. */
  interfaceCfg: string;
  /** The bench keys that lead OpenOCD to this chip. */
  openocd: { interface_cfg: string; target_cfg: string; executable?: string };
  /** Killing it is like pulling the cable. */
  process: Process;
}

const rigFile = (name: string): string => repoPath("tests/rigs/probe", name);

/** Starts the virtual STM32F405 and its debug probe. Its flash is blank, unless it has `firmware`. */
export async function startProbe(options: ProbeOptions = {}): Promise<Probe> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await tempFolder());
  const binary = async (name: string, elf?: string) =>
    elf && await folder.write(name, await convertImage(elf, "bin"));
  const flags = Object.entries({
    "pty": options.pty && folder.path("tty"),
    "uart-delay-ms": options.uartDelayMs,
    "bad-flash-byte": options.badFlashByte,
    "firmware": await binary("firmware.bin", options.firmware),
    "second-core": await binary("second.bin", options.secondCore),
    "sleeps": options.sleeps,
    "no-sleep-clock": options.noSleepClock,
    "no-id-in-reset": options.noIdInReset,
    "stlink-no-target": options.noTarget,
    "bmp-raw-swd": options.rawSwd,
  }).flatMap(([name, value]) => !value ? [] : value === true ? `--${name}` : `--${name}=${value}`);
  const { detached } = options;
  const [program, ...args] = [
    // Ctrl-C would no longer reach it.
    ...detached ? ["setpriv", "--pdeathsig", "KILL"] : [],
    ...[Deno.execPath(), "run", "-A", "--no-config", rigFile("main.ts"), ...flags],
  ];
  const process = stack.use(spawn(program, args, { detached }));
  await process.waitFor(/"jtagPort".*\n/);
  const ports: Ports = JSON.parse(process.stdout.split("\n")[0]);
  const openocd = {
    ...await adapterKeys(
      options.adapter ?? (options.secondCore ? "stlink-dap" : "stlink"),
      ports,
      folder,
    ),
    target_cfg: options.secondCore ? rigFile("two-cores.cfg") : "target/stm32f4x.cfg",
  };
  const owned = stack.move();
  return {
    ...ports,
    uartUrl: `socket://127.0.0.1:${ports.uartPort}`,
    interfaceCfg: openocd.interface_cfg,
    openocd,
    process,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** hilt gives OpenOCD a clean environment, so the port has to be in a script. */
async function adapterKeys(adapter: Adapter, ports: Ports, folder: TempFolder) {
  if (adapter === "cmsis-dap") {
    const shim = await shimEnv("tests/rigs/probe/hid_shim.c");
    const env = Object.entries({ ...shim, VIRTUAL_PROBE_PORT: ports.cmsisDapPort })
      .map(([name, value]) => `${name}='${value}'`).join(" ");
    const executable = await folder.write("openocd", `#!/bin/sh\n${env} exec openocd "$@"\n`);
    await Deno.chmod(executable, 0o755);
    return { executable, interface_cfg: "interface/cmsis-dap.cfg" };
  }
  const [name, port] = adapter === "jtag"
    ? ["virtual-probe.cfg", ports.jtagPort]
    : [`virtual-${adapter}.cfg`, ports.stlinkPort];
  const script = await Deno.readTextFile(rigFile(name));
  return {
    interface_cfg: await folder.write(
      name,
      script.replace("$::env(VIRTUAL_PROBE_PORT)", `${port}`),
    ),
  };
}
