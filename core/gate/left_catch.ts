/**
 * A catch of restarts that outlasted its hilt stops the board at its next reset. The silence that
 * follows would fail some claims and meet others, even in a plan that never uses the debugger.
 */
import type { Bench, Device } from "../bench/bench.ts";
import { boardOf, devicesOf } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import { withDeadline } from "../deadline.ts";
import { catchNoteOf } from "../devices/catch_note.ts";
import { asHiltError, type ErrorType, HiltError } from "../errors.ts";
import { exists } from "../paths.ts";
import type { Station } from "./station.ts";

/** Lets a boot that was caught get past its start-up text, which is no restart of this turn's. */
const BOOT_MS = 1000;
/** A chip that does not answer sleeps or is off. It does not stand at the catch. */
const NO_ANSWER: ErrorType[] = [
  "target_not_detected",
  "target_state_unconfirmed",
  "memory_read_failed",
];

/** Of the boards that these devices belong to. A simulator's catch ends with its process. */
export function boardsWithCatch(
  bench: Bench,
  devices: Device[],
  stationOf: (board: Device) => Station,
): Device<"debugger">[] {
  return devicesOf(bench, "debugger").filter((board) =>
    !board.config.simulated && devices.some((it) => boardOf(bench, it)?.name === board.name) &&
    exists(catchNoteOf(stationOf(board)))
  );
}

export async function takeBackCatch(
  { name, config }: Device<"debugger">,
  station: Station,
  signal: AbortSignal,
): Promise<void> {
  const { probe } = station;
  try {
    await withDeadline(config.timeout_s * 1000, "The debugger", signal, async (signal) => {
      const wasCaught = await probe.core?.state(signal) === "halted";
      await probe.catchRestart?.(false, signal);
      if (!wasCaught) return;
      station.emit({
        type: "note",
        text: "An earlier run had left the core halted. It runs again.",
      });
      await wallClock.wait(BOOT_MS, signal);
    });
  } catch (cause) {
    signal.throwIfAborted();
    const { type, message } = asHiltError(cause);
    if (NO_ANSWER.includes(type)) return;
    const summary = `An earlier run may have left "${name}" halted at a restart. ${message}`;
    const next_step = "Connect the probe. Or power the board off and on, and remove " +
      `${catchNoteOf(station)}.`;
    throw new HiltError(type, summary, { next_step }, { cause });
  }
}
