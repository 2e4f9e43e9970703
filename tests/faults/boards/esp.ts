/** The real esptool on the model of an ESP32-C3, which tells what it prints. */
import { EspBoard } from "../../rigs/esp/board.ts";
import type { Chip } from "../../rigs/esp/chip.ts";
import { espBench, espImage, quickEsptool } from "../../support/esp.ts";
import { merge, type Workspace } from "../../support/mod.ts";
import { type Board, cableTo } from "./board.ts";
import { answerTo } from "./scripted.ts";

const PANIC = "Guru Meditation Error: Core  0 panic'ed (Illegal instruction). " +
  "Exception was unhandled.\r\n\r\nRebooting...\r\n";

export async function esp(ws: Workspace): Promise<Board> {
  const images = { 1: "build/v1.bin", 2: "build/v2.bin" };
  for (const [version, path] of Object.entries(images)) {
    await ws.write(
      path,
      espImage([`SAY:boot: demo firmware v${version}`, `ON version:${version}`]),
    );
  }
  let [sent, executable] = ["", ""];
  const cable = await cableTo(async () => {
    const board = new EspBoard();
    board.chip.onPrint = (text) => sent += text;
    board.chip.onLine = (line) => answer(board.chip, line);
    // As many attempts as users have, since the model shares its thread with the other trials.
    executable = await quickEsptool(ws.outside, board, 7);
    return board;
  });
  return {
    ...cable,
    images,
    isWatched: true,
    bench: (timeout_s) =>
      merge(espBench(cable.end.url, executable, { timeout_s }), {
        com_ports: { dut_uart: { open_timeout_s: 1 } },
      }),
    sent: () => sent,
  };
}

function answer(chip: Chip, line: string): void {
  const [command, ...rest] = line.split(" ");
  if (rest.length > 0) chip.print(answerTo(line));
  if (command === "crash") chip.print(PANIC);
  if (command === "crash" || command === "reboot") chip.reset(false);
  if (command === "hang") chip.state = "held";
}
