/** How the board behind a port is doing, outside a plan. A core that is well is not halted for it. */
import { DEBUG_SESSION } from "../actions/debug/session.ts";
import { vitals } from "../actions/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { boardOf } from "../bench/devices.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { prepare } from "../gate/preflight.ts";
import { Health } from "../health/mod.ts";
import { failure, type Result } from "../result.ts";
import { diagnoseFailure } from "./diagnosis.ts";

export interface Look {
  /** Unset for a core that runs or sleeps. */
  trouble?: Result;
  /** What the witness saw. Unset for a core that is only halted. */
  crash?: string;
  restarts: number;
}

/** Why a port says nothing. `known` trouble is diagnosed only once. */
export function lookBehind(turn: Turn, port: Device, known?: Look): Promise<Look | undefined> {
  return withDebugger(turn, port, async (seen) => {
    const { crash, self_restarts: restarts = 0 } = seen;
    const trouble = troubleIn(seen);
    if (!trouble) return { restarts };
    if (known?.trouble && known.crash === crash) return { ...known, restarts };
    return { restarts, crash, trouble: await diagnosed(turn, port, trouble) };
  });
}

/**
 * Fails a result if the board has crashed behind it, as a plan would. A restart is no failure, since
 * a command may ask for one.
 */
export async function judgeBehind(
  turn: Turn,
  port: Device,
  result: Result,
  isSilence = false,
): Promise<Result> {
  const trouble = await withDebugger(turn, port, async (seen, board) => {
    const found = isSilence && troubleIn(seen) || await healthOf(turn, board);
    return found && await diagnosed(turn, port, found);
  });
  return trouble ? { ...result, ...trouble, tool: result.tool, claimed: undefined } : result;
}

/** Undefined where the debugger cannot tell, or is busy. */
async function withDebugger<T>(
  turn: Turn,
  port: Device,
  work: (seen: Result, board: Device<"debugger">) => Promise<T>,
): Promise<T | undefined> {
  const { gate, label, signal } = turn;
  const board = boardOf(gate.bench, port);
  if (board?.kind !== "debugger" || !gate.bench.file.debug.diagnose) return;
  if (!typeOf(gate.backends.drivers, board.config).capabilities.includes("diagnosis")) return;
  // It is soon over, so whoever wants the debugger had better wait than fail.
  await using hold = await gate.hold([board], { label, signal, yields: true }).catch(() => null);
  const seen = hold && await performBeside(turn, vitals, board, {});
  return seen?.ok ? await work(seen, board) : undefined;
}

async function healthOf(turn: Turn, board: Device): Promise<Result | undefined> {
  // Whoever debugs it halts it at will, and sees its faults.
  if (turn.gate.station(board).sessions.has(DEBUG_SESSION)) return;
  const requests = [prepare(turn.gate.scope(), vitals, board, {})];
  await using health = new Health(turn, requests);
  health.begin(requests, ["reset"]);
  await health.joinRunning();
  return await health.conclude();
}

function troubleIn({ crash, core_state }: Result): Result | undefined {
  const error = crash
    ? new HiltError("target_exception", `The board ${crash}.`, {
      next_step: "Mend the fault. `hilt reset` starts the firmware again.",
    })
    : core_state === "halted" && new HiltError("uart_expect_timeout", "The core is halted.", {
      next_step: "Run `hilt reset`. A red plan or a plain flash leaves it halted.",
    });
  return error ? failure(vitals.tool, error) : undefined;
}

async function diagnosed(turn: Turn, port: Device, trouble: Result): Promise<Result> {
  if (trouble.error_type !== "target_exception") return trouble;
  const diagnosis = await diagnoseFailure(turn, trouble, [port]);
  return { ...trouble, diagnosis, next_step: diagnosis?.next_step ?? trouble.next_step };
}
