import { portBench, ptyBoard, workspace } from "./support/mod.ts";
import { playSerialCase, SERIAL_CASES } from "./support/serial_cases.ts";

for (const serialCase of SERIAL_CASES) {
  Deno.test(`on a pty, ${serialCase.name}`, async () => {
    await using board = await ptyBoard();
    const patient = { com_ports: { dut_uart: { settle_ms: 2000 } } };
    await using ws = await workspace(portBench(board.device, patient));
    await playSerialCase(ws, board, serialCase);
  });
}
