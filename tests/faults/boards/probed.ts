/** Real firmware on the virtual chip. A second client of its UART hears all that it sends. */
import {
  type Adapter,
  type Bench,
  boardBench,
  type Probe,
  startProbe,
  venvProgram,
  type Workspace,
} from "../../support/mod.ts";
import { probeRsEntry } from "../../support/probe_rs.ts";
import { type Board, cableTo } from "./board.ts";
import { addImages, type Console } from "./images.ts";

const ENTRIES = {
  "openocd": (probe) => ({ type: "openocd", ...probe.openocd }),
  "pyocd": ({ pyocdPort }) => ({
    type: "pyocd",
    executable: venvProgram("pyocd"),
    probe_id: `remote:127.0.0.1:${pyocdPort}`,
    target_type: "stm32f412xg",
  }),
  "probe-rs": probeRsEntry,
} satisfies Record<string, (probe: Probe) => Bench>;

export async function probed(
  ws: Workspace,
  program: keyof typeof ENTRIES,
  console: Console,
  adapter?: Adapter,
): Promise<Board> {
  const images = await addImages(ws, console);
  let sent = "";
  // A probe's scripts stay when its cable is pulled.
  const probes = new AsyncDisposableStack();
  const cable = await cableTo(async () => {
    // Starved by the other trials, the chip would miss the 100 ms that probe-rs gives it for a page.
    const probe = probes.use(await startProbe({ adapter, detached: program === "probe-rs" }));
    const tap = await Deno.connect({ hostname: "127.0.0.1", port: probe.uartPort });
    tap.readable.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (sent += text) })).catch(() => {});
    return { ...probe, [Symbol.asyncDispose]: () => probe.process[Symbol.asyncDispose]() };
  });
  return {
    ...cable,
    images,
    isWatched: true,
    bench: (timeout_s) =>
      boardBench(
        { ...ENTRIES[program](cable.end), timeout_s, skip_identical: true },
        { uart: cable.end.uartUrl, rtt: "rtt://dut", semihosting: "semihost://dut" }[console],
        console === "uart" ? { com_ports: { dut_uart: { open_timeout_s: 0.2 } } } : {},
      ),
    sent: () => sent,
    probePid: () => cable.end.process.pid,
    [Symbol.asyncDispose]: () => probes.disposeAsync(),
  };
}
