/** Why a port says nothing. A core that is well is not halted to find that out. */
import { vitals } from "../actions/vitals.ts";
import type { Device } from "../bench/bench.ts";
import { boardOf } from "../bench/devices.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { failure, type Result } from "../result.ts";
import { diagnoseFailure } from "./diagnosis.ts";

export interface Look {
  /** Unset for a core that runs or sleeps. */
  trouble?: Result;
  /** What the witness saw. Unset for a core that is only halted. */
  crash?: string;
  restarts: number;
}

/** Undefined where the debugger cannot tell, or is busy. `known` trouble is diagnosed only once. */
export async function lookBehind(
  turn: Turn,
  port: Device<"uart">,
  known?: Look,
): Promise<Look | undefined> {
  const { gate, label, signal } = turn;
  const board = boardOf(gate.bench, port);
  if (board?.kind !== "debugger" || !gate.bench.file.debug.diagnose) return;
  if (!typeOf(gate.backends.drivers, board.config).capabilities.includes("diagnosis")) return;
  // It is soon over, so whoever wants the debugger had better wait than fail.
  await using hold = await gate.hold([board], { label, signal, yields: true }).catch(() => null);
  const seen = hold && await performBeside(turn, vitals, board, {});
  if (!seen?.ok) return;

  const { crash, self_restarts: restarts = 0 } = seen;
  const error = crash
    ? new HiltError("target_exception", `The board ${crash}.`, {
      next_step: "Mend the fault. `hilt reset` starts the firmware again.",
    })
    : seen.core_state === "halted" && new HiltError("uart_expect_timeout", "The core is halted.", {
      next_step: "Run `hilt reset`. A red plan or a plain flash leaves it halted.",
    });
  if (!error) return { restarts };
  if (known?.trouble && known.crash === crash) return { ...known, restarts };
  const trouble = failure(vitals.tool, error);
  const diagnosis = crash ? await diagnoseFailure(turn, trouble, [port]) : undefined;
  const next_step = diagnosis?.next_step ?? trouble.next_step;
  return { restarts, crash, trouble: { ...trouble, diagnosis, next_step } };
}
