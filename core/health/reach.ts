/** How a search for a panic gets at a board, beside the plan's own steps. */
import type { AnyAction } from "../actions/action.ts";
import { type ReadMemory, unlessUnreadable } from "../arch/memory.ts";
import type { Device } from "../bench/bench.ts";
import { semihostPortsOf } from "../bench/devices.ts";
import { withDeadline } from "../deadline.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { failure, type Result } from "../result.ts";
import type { Watch } from "./watch.ts";

/** Semihosting halts the core for each call, and for good at `exit`. */
export function haltsByItself({ gate }: Turn, { name }: Device): boolean {
  return semihostPortsOf(gate.bench, name).length > 0;
}

/** Performs an action that halts the core, unless the bench forbids that. */
export async function haltFor(
  action: AnyAction,
  turn: Turn,
  board: Device<"debugger">,
): Promise<Result> {
  return turn.gate.bench.file.debug.diagnose
    ? await performBeside(turn, action, board, {})
    : failure(action.tool, new HiltError("permission_denied", "`debug.diagnose` is off."));
}

/** Asks before each of some pauses, after which it looks anew. */
export async function staysSo(
  watch: Watch,
  pauses: number[],
  isSo: () => boolean | Promise<boolean>,
): Promise<boolean> {
  for (const ms of pauses) {
    if (!await isSo()) return false;
    await watch.relook(ms);
  }
  return true;
}

export function readerOf(turn: Turn, board: Device<"debugger">): ReadMemory {
  const { probe } = turn.gate.board(board);
  return (address, size) =>
    forLook(turn, board, (signal) => unlessUnreadable(probe.readMemory!(address, size, signal)));
}

export function forLook<T>(
  { signal }: Turn,
  { name, config }: Device<"debugger">,
  task: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withDeadline(config.timeout_s * 1000, `A look at "${name}"`, signal, task);
}
