import type { Context } from "../actions/action.ts";
import type { Session, SessionType } from "../devices/session.ts";
import { type Bench, keyOf } from "../bench/bench.ts";
import { boardOf, isSimulated, onSameBoard } from "../bench/devices.ts";
import { type Moment, wallClock } from "../clock.ts";
import { HiltError } from "../errors.ts";
import type { Turn } from "./gate.ts";
import type { Request } from "./preflight.ts";
import { mayChange } from "./role.ts";

/** What one performance of a request may use. */
export interface ActionContext extends Context {
  /** Sessions that the action opened. The gate gives each a hold on its devices. */
  readonly kept: Map<SessionType, Session>;
  signal: AbortSignal;
  /** What the action gave to `happened`. */
  moment?: Moment;
}

export function contextFor(bench: Bench, turn: Turn, request: Request): ActionContext {
  const [{ gate, signal }, { device: own, hasSequel = false }] = [turn, request];
  const kept = new Map<SessionType, Session>();
  function session<S extends Session>(type: SessionType<S>, device = own): S | undefined {
    const opened = keyOf(device) === keyOf(own) ? kept.get(type) : undefined;
    return (opened ?? gate.station(device).sessions.get(type)?.session) as S | undefined;
  }
  const context: ActionContext = {
    bench,
    device: own,
    hasSequel,
    endsAtFault: turn.supervisor?.endsAtFault ?? false,
    get mayHalt(): boolean {
      const board = boardOf(bench, own);
      return mayChange(gate.role, "board") && !!board &&
        bench.file.debuggers[board.name].permissions.allow_debug_execution === true;
    },
    signal,
    renewDeadline: () => {},
    kept,
    backends: gate.backends,
    runDir: turn.record.dir,
    timeline: turn.timeline,
    happened: (at) => void (context.moment = at),
    host: (device = own) => gate.station(device),
    clock: (device = own) =>
      isSimulated(bench, device) ? gate.board(device).probe.clock : wallClock,
    board: (device = own) => gate.board(device),
    session,
    requireSession(type, device = own) {
      const open = session(type, device);
      if (open) return open;
      const summary = `No ${type.noun} is open on "${device.name}".`;
      throw new HiltError("session_not_active", summary, { side_effect_status: "not_started" });
    },
    // A server's call names one device, but its stimulus concerns the whole board.
    sessions: () =>
      gate.sessionsWhere((device) =>
        turn.devices.some((it) => keyOf(it) === keyOf(device)) || onSameBoard(bench, device, own)
      ),
    keep: (type, opened) => void kept.set(type, opened),
    close(type) {
      const opened = kept.get(type);
      kept.delete(type);
      return opened?.close() ?? gate.closeSession(type, own);
    },
    progress: (text) => turn.progress?.(text),
  };
  return context;
}
