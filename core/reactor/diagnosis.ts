/** Looks inside the firmware after a failure, before anything resets it. It changes no verdict. */
import { diagnose, diagnoseAndDump, diagnoseRestart } from "../actions/debug/diagnose.ts";
import { inWorkspace } from "../actions/debug/inspect.ts";
import { type Diagnosis, diagnosisSchema } from "../arch/diagnosis.ts";
import type { Device } from "../bench/bench.ts";
import { boardOf, findDevice } from "../bench/devices.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import { blockAddressIn, isRtt } from "../board/rtt/rtt.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { distinct } from "../gate/preflight.ts";
import { portAt } from "../port/session.ts";
import { blameFor, type Result } from "../result.ts";

/** As after a flash without a reset, or after a red plan's recovery. */
const WHEN_HALTED = "The core is halted, so it cannot answer. Start it first, with a reset.";

/** `suspects` are the devices that the failure may have come from. */
export async function diagnoseFailure(
  turn: Turn,
  failed: Result,
  suspects: Device[],
): Promise<Diagnosis | undefined> {
  const { bench } = turn.gate;
  if (!bench.file.debug.diagnose || turn.signal.aborted) return;
  // A port that vanishes may be a crash too, but a debugger that has failed is not asked again.
  const blame = blameFor(failed);
  if (blame === "request" || (blame === "bench" && suspects[0]?.kind === "debugger")) return;
  const named = failed.unhealthy
    ? [findDevice(bench, "debugger", failed.unhealthy)]
    : suspects.filter((it) => [failed.port_id, failed.bus_id].includes(it.name));
  const boards = distinct(
    (named.length ? named : suspects).flatMap((it) => boardOf(bench, it) ?? []),
  );
  const [board] = boards;
  if (boards.length !== 1 || board.kind !== "debugger") return;
  const told = await diagnosisOnConsole(turn, board);
  if (!typeOf(turn.gate.backends.drivers, board.config).capabilities.includes("diagnosis")) {
    return told && recorded(turn, board, told);
  }
  const action = turn.record.header.kind !== "plan"
    ? diagnose
    : failed.error_type === "unexpected_reset" || failed.restarted_in_task !== undefined
    ? diagnoseRestart(failed.restarted_in_task)
    : diagnoseAndDump;
  const result = await performBeside(turn, action, board, {});
  const { ok, summary, error_type, permission } = result;
  if (told) {
    // The core has the backtrace, unless the firmware has restarted since.
    const seen = ok ? diagnosisSchema.parse(result) : undefined;
    const isSame = seen?.condition === told.condition || seen?.state === "faulted";
    return recorded(turn, board, { ...isSame && seen, ...told });
  }
  // hilt does not know this kind of core.
  if (error_type === "not_supported") return;
  const found = ok ? result : { summary: `Not diagnosed. ${summary}`, error_type, permission };
  const diagnosis = diagnosisSchema.parse(found);
  if (blame === "firmware" && !failed.unhealthy && suspects[0].kind !== "debugger") {
    if (diagnosis.state === "halted") diagnosis.next_step ??= WHEN_HALTED;
    else if (named.length > 0) diagnosis.next_step ??= adviceOnRtt(turn, board, named[0]);
  }
  return recorded(turn, board, diagnosis);
}

/** For a port other than RTT that has never printed anything. */
function adviceOnRtt({ gate }: Turn, board: Device, port: Device): string | undefined {
  const session = portAt(gate.station(port));
  if (!session || session.inbox.end > 0 || isRtt(session.device)) return undefined;
  const image = gate.board(board).lastImage;
  if (!image || blockAddressIn(image) === undefined) return undefined;
  return "The port has printed nothing, and the firmware has an RTT buffer. If that is its " +
    `console, use a port with \`device: rtt://${board.name}\`, on a probe.`;
}

async function diagnosisOnConsole(turn: Turn, device: Device): Promise<Diagnosis | undefined> {
  const board = turn.gate.board(device);
  for (const { witness } of board.sessions()) {
    const diagnosis = await witness?.explain?.(board.lastImage, turn.signal).catch((error) => {
      if (!turn.signal.aborted) throw error;
    });
    if (diagnosis) return inWorkspace(turn.gate.bench, diagnosisSchema.parse(diagnosis));
  }
}

function recorded({ record }: Turn, { name }: Device, diagnosis: Diagnosis): Diagnosis {
  record.emit({ type: "diagnosis", device: name, diagnosis });
  return diagnosis;
}
