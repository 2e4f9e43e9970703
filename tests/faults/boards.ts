/** The boards of a fault run. Each has a witness that owes nothing to hilt: all that it sent. */
import { existsSync } from "node:fs";
import {
  type Bench,
  eventually,
  openocdBench,
  portBench,
  qemuBench,
  rigFirmware,
  startProbe,
  type Workspace,
} from "../support/mod.ts";

export interface Board extends AsyncDisposable {
  /** Whether a plan flashes it. */
  hasDebugger: boolean;
  bench(timeoutS: number): Bench;
  /** Everything that the board has sent. Its answer to `echo TEXT` is the text. */
  sent(): string;
  /** Pulls the cable of its port, and of its probe if it has one. */
  unplug?(): Promise<void>;
  /** Plugs it in again, if it was unplugged. */
  replug?(): Promise<void>;
  /** The process that plays its probe. */
  probePid?(): number;
}

export const BOARDS = { pty, socket, qemu, openocd };
export type BoardName = keyof typeof BOARDS;

/** Answers each line as the firmware does, a little late, until the line is cut. */
async function answer(
  { readable, writable }: { readable: ReadableStream<BufferSource>; writable: WritableStream },
  onSent: (text: string) => void,
): Promise<void> {
  const writer = writable.getWriter();
  let partial = "";
  for await (const text of readable.pipeThrough(new TextDecoderStream())) {
    const lines = (partial + text).split("\n");
    partial = lines.pop()!;
    for (const line of lines) {
      await new Promise((resolve) => setTimeout(resolve, 3));
      const reply = `${line.replace(/^echo /, "")}\r\n`;
      onSent(reply);
      await writer.write(new TextEncoder().encode(reply));
    }
  }
}

/** A board on a bare port. `plug` connects it, and resolves to what disconnects it. */
async function onPort(
  device: () => string,
  plug: (onSent: (text: string) => void) => Promise<() => Promise<unknown>>,
): Promise<Board> {
  let sent = "";
  let cut: (() => Promise<unknown>) | undefined;
  const replug = async (): Promise<void> => void (cut ??= await plug((text) => sent += text));
  async function unplug(): Promise<void> {
    await cut?.();
    cut = undefined;
  }
  await replug();
  return {
    hasDebugger: false,
    bench: () => portBench(device(), { com_ports: { dut_uart: { open_timeout_s: 0.2 } } }),
    sent: () => sent,
    unplug,
    replug,
    [Symbol.asyncDispose]: unplug,
  };
}

function pty(ws: Workspace): Promise<Board> {
  const link = ws.outside.path("tty");
  return onPort(() => link, async (onSent) => {
    const args = [`PTY,link=${link},raw,echo=0`, "STDIO"];
    const socat = new Deno.Command("socat", { args, stdin: "piped", stdout: "piped" }).spawn();
    answer({ readable: socat.stdout, writable: socat.stdin }, onSent).catch(() => {});
    await eventually(() => existsSync(link));
    return () => {
      socat.kill();
      return socat.status;
    };
  });
}

/** It lets any number of clients in, so nothing but hilt's lock keeps two owners apart. */
function socket(): Promise<Board> {
  let port = 0;
  return onPort(() => `socket://127.0.0.1:${port}`, (onSent) => {
    const server = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    port = server.addr.port;
    const clients: Deno.Conn[] = [];
    const served = (async () => {
      for await (const client of server) {
        clients.push(client);
        answer(client, onSent).catch(() => {});
      }
    })();
    return Promise.resolve(async () => {
      server.close();
      await served;
      await Promise.allSettled(clients.map((client) => Promise.try(() => client.close())));
    });
  });
}

/** QEMU itself logs its UART. */
async function qemu(ws: Workspace): Promise<Board> {
  await addImages(ws);
  const log = await ws.outside.write("uart.log", "");
  const logged = `"\${@/nodelay=on/nodelay=on,logappend=on,logfile=${log}}"`;
  const script = `#!/bin/bash\nexec qemu-system-arm ${logged}\n`;
  const executable = await ws.outside.write("qemu-system-arm", script, 0o755);
  return {
    hasDebugger: true,
    bench: (timeout_s) => qemuBench({ debuggers: { dut: { executable, timeout_s } } }),
    sent: () => Deno.readTextFileSync(log),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** A second client of the virtual probe's UART hears all that the firmware sends. */
async function openocd(ws: Workspace): Promise<Board> {
  await addImages(ws);
  let sent = "";
  let isPlugged = false;
  let probe = await plug();
  async function plug(): ReturnType<typeof startProbe> {
    const started = await startProbe();
    const tap = await Deno.connect({ hostname: "127.0.0.1", port: started.uartPort });
    tap.readable.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (sent += text) })).catch(() => {});
    isPlugged = true;
    return started;
  }
  async function unplug(): Promise<void> {
    isPlugged = false;
    await probe.process[Symbol.asyncDispose]();
  }
  return {
    hasDebugger: true,
    bench: (timeout_s) =>
      openocdBench(probe, {
        debuggers: { dut: { timeout_s, skip_identical: true } },
        com_ports: { dut_uart: { open_timeout_s: 0.2 } },
      }),
    sent: () => sent,
    unplug,
    async replug(): Promise<void> {
      if (isPlugged) return;
      await probe[Symbol.asyncDispose]();
      probe = await plug();
    },
    probePid: () => probe.process.pid,
    [Symbol.asyncDispose]: async () => await probe[Symbol.asyncDispose](),
  };
}

async function addImages(ws: Workspace): Promise<void> {
  for (const version of [1, 2]) {
    await ws.copy(await rigFirmware({}, [`-DVERSION="${version}"`]), `build/v${version}.elf`);
  }
}
