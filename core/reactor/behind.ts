/** How the board behind a port is doing, outside a plan. A core that is well is not halted for it. */
import { DEBUG_SESSION } from "../actions/debug/session.ts";
import type { Allowance } from "../actions/plan_state.ts";
import { vitals } from "../actions/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { boardOf, carrierOf } from "../bench/devices.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { prepare, type Request } from "../gate/preflight.ts";
import { Health } from "../health/mod.ts";
import { withWarnings } from "../record/combine.ts";
import { healthGaps } from "../record/health.ts";
import { failure, type Result } from "../result.ts";
import { diagnoseFailure } from "./diagnosis.ts";

export interface Look {
  /** Unset for a core that runs or sleeps. */
  trouble?: Result;
  /** What the witness saw. Unset for a core that is only halted. */
  crash?: string;
  restarts: number;
}

/** The debugger of a port's board, and its first look. That fails if it is busy or forbidden. */
interface Borrowed extends AsyncDisposable {
  board: Device<"debugger">;
  seen: Result;
}

/** Why a port says nothing, if the debugger can tell. `known` trouble is diagnosed only once. */
export async function lookBehind(
  turn: Turn,
  port: Device,
  known?: Look,
): Promise<Look | undefined> {
  await using borrowed = await borrowDebugger(turn, port);
  if (!borrowed?.seen.ok) return undefined;
  const { crash, self_restarts: restarts = 0 } = borrowed.seen;
  const trouble = troubleIn(borrowed.seen);
  if (!trouble) return { restarts };
  if (known?.trouble && known.crash === crash) return { ...known, restarts };
  return { restarts, crash, trouble: await diagnosed(turn, port, trouble) };
}

/** Has a `request` to add to a command's own, or else the look that `lost` the port's carrier. */
type Watched = AsyncDisposable & { request?: Request; lost?: Result };

/** Holds the debugger, so that a command is watched from before its write. */
export async function watchBehind(turn: Turn, port: Device): Promise<Watched | undefined> {
  const borrowed = await borrowDebugger(turn, port);
  if (!borrowed) return undefined;
  // A debugger that does not answer is ended.
  const isLost = borrowed.seen.error_type === "timeout" && carrierOf(port);
  if (isLost) return { ...borrowed, lost: borrowed.seen };
  const request = watchRequest(turn, borrowed);
  if (request) return { ...borrowed, request };
  await borrowed[Symbol.asyncDispose]();
}

/** Fails a result if the board has crashed behind it, as a plan would. */
export async function judgeBehind(
  turn: Turn,
  port: Device,
  result: Result,
  { allow = [], isSilence }: { allow?: Allowance[]; isSilence?: boolean },
): Promise<Result> {
  await using borrowed = allow.includes("fault") ? undefined : await borrowDebugger(turn, port);
  if (!borrowed) return result;
  const { board, seen } = borrowed;
  if (!seen.ok) {
    if (turn.signal.aborted) return overruled(result, seen);
    const unseen = { device: board.name, status: "not_checked", reason: seen.summary } as const;
    return withWarnings(result, healthGaps([unseen]));
  }
  const trouble = isSilence && troubleIn(seen);
  if (trouble) return await diagnosed(turn, port, { ...result, ...trouble, tool: result.tool });
  const request = watchRequest(turn, borrowed);
  if (!request) return result;
  await using health = new Health(turn, [request]);
  health.begin([request], allow);
  await health.joinRunning();
  return await diagnosed(turn, port, await judgedBy(health, result));
}

/** The result of a command that has passed so far, once its board has been judged too. */
export async function judgedBy(health: Health, result: Result): Promise<Result> {
  await health.awaitLogs();
  const unwell = await health.conclude();
  return unwell ? overruled(result, unwell) : withWarnings(result, health.suspicions);
}

export function overruled(passed: Result, failed: Result): Result {
  return { ...passed, ...failed, tool: passed.tool, claimed: undefined, answer: undefined };
}

function watchRequest({ gate }: Turn, { board, seen }: Borrowed): Request | undefined {
  // Whoever debugs it halts it at will, and sees its faults.
  if (!seen.ok || gate.station(board).sessions.has(DEBUG_SESSION)) return undefined;
  return prepare(gate.scope(), vitals, board, {});
}

/** Undefined where the bench has no debugger that is to tell. */
async function borrowDebugger(turn: Turn, port: Device): Promise<Borrowed | undefined> {
  const { gate, label, signal } = turn;
  const board = boardOf(gate.bench, port);
  if (board?.kind !== "debugger" || !gate.bench.file.debug.diagnose) return undefined;
  const { capabilities, haltsToAttach } = typeOf(gate.backends.drivers, board.config);
  if (!capabilities.includes("diagnosis")) return undefined;
  const stack = new AsyncDisposableStack();
  const borrow = async (): Promise<Result> => {
    if (haltsToAttach && !carrierOf(port) && !board.config.permissions.allow_debug_execution) {
      const summary = "Its debugger halts the core to attach, which needs `allow_debug_execution`.";
      throw new HiltError("permission_denied", summary);
    }
    // It is soon over, so whoever wants the debugger had better wait than fail.
    stack.use(await gate.hold([board], { label, signal, yields: true }));
    return await performBeside(turn, vitals, board, {});
  };
  const seen = await borrow().catch((error) => failure(vitals.tool, error));
  return { board, seen, [Symbol.asyncDispose]: () => stack.disposeAsync() };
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
