import { HiltError } from "../../core/errors.ts";
import type { Segment } from "../../core/firmware/image.ts";
import type { FlashFile } from "./flash_file.ts";
import { gated } from "./gate.ts";
import type { QemuDevice } from "./keys.ts";
import type { Machine } from "./machines.ts";
import { Qemu } from "./process.ts";
import type { Uart } from "./uart.ts";

export interface Launched {
  qemu: Qemu;
  /** Resolves once QEMU has ended and all of its UART output is delivered. */
  silent: Promise<unknown>;
}

/**
 * Starts QEMU with the core stopped at its reset vector. QEMU listens nowhere: it connects each
 * UART to a port of ours, which takes that one connection and closes.
 */
export async function launch(
  device: QemuDevice,
  flash: FlashFile,
  uarts: Uart[],
  marks: Segment[],
  signal: AbortSignal,
): Promise<Launched> {
  using stack = new DisposableStack();
  const args = ["-machine", device.config.machine, "-S", "-nodefaults", "-display", "none"];
  args.push(...flash.machine.arguments ?? []);
  args.push("-device", flash.loader());
  // QMP cannot write to memory. A loader does so at each reset.
  for (const { address, bytes } of marks) {
    args.push("-device", `loader,addr=${address},data=${bytes[0]},data-len=1`);
  }
  const servers = uarts.map(() => stack.use(Deno.listen({ hostname: "127.0.0.1", port: 0 })));
  for (let number = 1; uarts.some((uart) => uart.number >= number); number++) {
    const port = servers[uarts.findIndex((uart) => uart.number === number)]?.addr.port;
    const kind = port ? `socket,host=127.0.0.1,port=${port},nodelay=on` : "null";
    args.push("-chardev", `${kind},id=uart${number}`, "-serial", `chardev:uart${number}`);
  }

  const qemu = gated((gate) => new Qemu(device, flash.host, [...gate, ...args]));
  try {
    await qemu.ask("qmp_capabilities", {}, signal);
    await requireTarget(qemu, device, flash.machine, signal);
    const chardevs = await qemu.chardevs(signal);
    const wires: Promise<void>[] = [];
    for (const [index, uart] of uarts.entries()) {
      const port = chardevs.get(`uart${uart.number}`)?.match(/^tcp:[\d.]+:(\d+)/)?.[1];
      if (!port) throw qemu.failure(`QEMU did not connect UART ${uart.number}.`);
      wires.push(uart.carry(await acceptFrom(servers[index], Number(port))));
    }
    return { qemu, silent: Promise.all([qemu.ended, ...wires]) };
  } catch (error) {
    await qemu.close();
    throw error;
  }
}

/** QEMU has a program for each kind of core, and several of them have a machine named `virt`. */
async function requireTarget(
  qemu: Qemu,
  { config }: QemuDevice,
  { cpu }: Machine,
  signal: AbortSignal,
): Promise<void> {
  const target = await qemu.ask<{ arch: string }>("query-target", {}, signal);
  if (!target || cpu.targets.includes(target.arch)) return;
  const summary = `${config.executable} simulates ${target.arch}, which ${config.machine} is not.`;
  const next_step = `Set \`executable\` to qemu-system-${cpu.targets[0]}, or remove that key.`;
  throw new HiltError("config_invalid", summary, { next_step });
}

/** Turns away any other local process that got there first. */
export async function acceptFrom(server: Deno.TcpListener, port: number): Promise<Deno.TcpConn> {
  while (true) {
    const socket = await server.accept();
    const peer = socket.remoteAddr;
    if (peer.hostname === "127.0.0.1" && peer.port === port) return socket;
    socket.close();
  }
}
