import { zeroFilled } from "../../core/arch/memory.ts";
import { LOCKED_UP } from "../../core/arch/vitals.ts";
import type { Witness } from "../../core/devices/witness.ts";
import type { Turns } from "../debugger/turns.ts";
import type { Board } from "./board.ts";
import { peekMemory, peekRegisters, readRegisters } from "./inspect.ts";

/** QEMU announces each restart, and has no debug unit. A look never switches the board on. */
export function witnessOf(turns: Turns, boardOf: () => Board): Witness {
  return {
    begin(since) {
      return turns.take(() => Promise.resolve(void (since === "now" && takeRestarts(boardOf()))));
    },
    samplePc: (signal) =>
      turns.take(async () => {
        const { qemu, flash } = boardOf();
        return qemu && (await peekRegisters(qemu, flash.machine.cpu, signal)).pc;
      }),
    sampleRegisters: (signal) =>
      turns.take(async () => {
        const { qemu, flash } = boardOf();
        return qemu && await readRegisters(qemu, flash.machine.cpu, signal);
      }),
    look: (kind, signal, isLively) =>
      turns.take(async () => {
        const board = boardOf();
        const { qemu } = board;
        if (!qemu) return undefined;
        if (isLively && !qemu.lockedUp) return { restarts: takeRestarts(board) };
        const { cpu } = board.flash.machine;
        const { read } = zeroFilled((address, size) => peekMemory(qemu, address, size, signal));
        const registers = () => peekRegisters(qemu, cpu, signal);
        const [firmware, kept] = await Promise.all([
          cpu.architecture.vitals.ofFirmware({ read, registers }),
          kind === "often" ? undefined : registers(),
        ]);
        const restarts = takeRestarts(board);
        return qemu.lockedUp
          ? { restarts, crash: LOCKED_UP }
          : { ...firmware, restarts, isHalted: !qemu.wasRunning, pc: kept?.pc, registers: kept };
      }),
  };
}

function takeRestarts({ qemu }: Board): number {
  if (!qemu) return 0;
  const { restarts } = qemu;
  qemu.restarts = 0;
  return restarts;
}
