import { NEVER } from "../abort.ts";
import type { AnyAction } from "../actions/action.ts";
import { type Bench, type Device, DEVICE_KINDS, keyOf } from "../bench/bench.ts";
import { boardOf, isSimulated, onSameBoard } from "../bench/devices.ts";
import { timeOn } from "../clock.ts";
import { asHiltError, blameOf, type Facts, HiltError, messageOf } from "../errors.ts";
import { withLostEvidence } from "../record/combine.ts";
import { blameFor, failure, type Outcome, type Result, success } from "../result.ts";
import { watchCarrier } from "./carrier.ts";
import { type ActionContext, contextFor } from "./context.ts";
import { withDeadline } from "../deadline.ts";
import type { Boot } from "../devices/session.ts";
import type { Turn } from "./gate.ts";
import { requirePermission } from "./permit.ts";
import { checkRestart, prepare, type Request } from "./preflight.ts";
import { changesOf, requireRole } from "./role.ts";
import { isShutOut, wayBackIn } from "./shut_out.ts";

/** Checks permission, records the intent, runs the action and records its outcome. */
export async function perform(turn: Turn, request: Request): Promise<Result> {
  const { action, device, effect } = request;
  const startedAt = Date.now();
  const cyclesBefore = cyclesOf(turn, device);
  let intent: number | undefined;
  let result: Result;
  try {
    const context = await admit(turn, request);
    if (effect !== "none") intent = recordIntent(turn, request);
    result = success(action.tool, await runMarked(turn, request, context));
    if (!request.cannotFail && action.claims?.(request.input, result)) result.claimed = true;
  } catch (error) {
    result = failure(action.tool, error);
    if (isShutOut(request, result)) result.next_step = wayBackIn(request.device);
    if (Deno.env.get("HILT_DEBUG")) result.stack = (error as Error).stack;
  }

  if (device.kind === "debugger") addTiming(result, device, startedAt);
  else result[DEVICE_KINDS[device.kind].routeKey] ??= device.name;
  if (cyclesBefore !== undefined) result.cycles = cyclesOf(turn, device)! - cyclesBefore;
  if (request.warnings.length) result.warnings = [...request.warnings, ...result.warnings ?? []];
  if (effect === "none") return result;
  Object.assign(result, sideEffectOf(result, intent !== undefined));
  result.log_path ??= turn.record.logPathIfWritten(device);
  return intent === undefined ? result : recordOutcome(turn, intent, result);
}

/** Performs an action on a device that the turn may not have locked. */
export async function performBeside(
  turn: Turn,
  action: AnyAction,
  device: Device,
  input: unknown,
): Promise<Result> {
  const { gate, label, signal, record } = turn;
  try {
    const request = prepare(gate.scope(), action, device, input);
    await using _ = await gate.hold([device], { label, signal });
    gate.station(device).record = record;
    return await perform(turn, request);
  } catch (error) {
    return failure(action.tool, error);
  }
}

async function admit(turn: Turn, request: Request): Promise<ActionContext> {
  const { gate, signal, record } = turn;
  signal.throwIfAborted();
  const { action, input, effect } = request;
  requireRole(gate.role, effect === "restart" ? "board" : changesOf(action, input));
  const bench = gate.live.current;
  for (const [permission, device] of request.permissions) {
    requirePermission(bench, permission, device);
  }
  checkRestart(bench, request, gate.open);
  const context = contextFor(bench, turn, request);
  if (request.effect === "stimulus" || request.effect === "restart") {
    if (record.failure) throw new HiltError("audit_unavailable", record.failure.message);
    for (const session of context.sessions()) await session.beforeStimulus?.(signal);
    for (const session of context.sessions()) session.stimulated?.();
  }
  if (request.effect === "stimulus" || request.action.session?.use === "needs") {
    for (const { type, device } of gate.open) {
      if (isBeside(bench, device, request.device)) context.session(type, device)!.engage?.();
    }
  }
  return context;
}

/** Whether two devices may be wired to one board. */
function isBeside(bench: Bench, a: Device, b: Device): boolean {
  return keyOf(a) !== keyOf(b) && (!boardOf(bench, a) || onSameBoard(bench, a, b));
}

/** Notes when a named step happened. A restart does so between its boot's record and its end. */
async function runMarked(turn: Turn, request: Request, context: ActionContext): Promise<Outcome> {
  const { name, plan, effect } = request;
  if (plan.isTimed) turn.timeline.watch();
  if (!plan.isTimed || name === undefined) return await run(turn, request, context);
  const clock = context.clock();
  let earliest = effect === "none" ? undefined : timeOn(clock);
  const outcome = await run(turn, request, context, () => {
    // While nothing listens, a probe may let the chip go sooner.
    if (context.board().sessions().length > 0) earliest = timeOn(clock);
  });
  const latest = timeOn(clock);
  turn.timeline.mark(name, clock, context.moment ?? { earliest: earliest ?? latest, latest });
  return outcome;
}

async function run(
  turn: Turn,
  request: Request,
  context: ActionContext,
  onBoot?: () => void,
): Promise<Outcome> {
  const { action, device, input, ready } = request;
  const ms = action.deadlineMs ? action.deadlineMs(input, device) : usualDeadlineMs(device);
  const act = (signal: AbortSignal, renew = context.renewDeadline): Promise<Outcome> => {
    [context.signal, context.renewDeadline] = [signal, renew];
    return action.run(ready, context);
  };
  const what = `${action.name} on "${device.name}"`;
  const work = (): Promise<Outcome> =>
    ms === undefined ? act(turn.signal) : withDeadline(ms, what, turn.signal, act);
  const requireCarrier = watchCarrier(turn, device);
  try {
    if (request.effect !== "restart") return await work();
    const record = (boot: Boot): void => {
      recordBoot(turn, device, boot);
      onBoot?.();
    };
    const renewDeadline = (): void => context.renewDeadline();
    return await context.board().during({ cause: action.name, record, renewDeadline }, work);
  } catch (error) {
    if (blameOf(asHiltError(error).type) === "firmware") await requireCarrier();
    throw error;
  } finally {
    for (const [type, session] of [...context.kept]) {
      context.kept.delete(type);
      const hold = await turn.gate.hold(request.devices, { label: turn.label, signal: NEVER });
      turn.gate.station(device).sessions.set(type, { session, hold });
    }
  }
}

/** The cycles that the device's board has run, where it is a simulator that counts them. */
function cyclesOf({ gate }: Turn, device: Device): number | undefined {
  if (!isSimulated(gate.bench, device)) return undefined;
  return gate.station(boardOf(gate.bench, device)!).probe.clock.cycles?.();
}

function usualDeadlineMs({ kind, config }: Device): number | undefined {
  return kind === "debugger" || kind === "power" ? config.timeout_s * 1000 : undefined;
}

function recordIntent({ gate, record }: Turn, request: Request): number {
  const { action, device, label, firmware, flashes, effect } = request;
  const entry = { run: record.id, action: action.name, device: keyOf(device), detail: label };
  const image = { sha256: firmware?.sha256, flashes };
  return gate.audit.append("intent", { ...entry, ...image }, { sync: effect === "restart" });
}

/** The chain has the intent of every restart already, and learns here what was programmed. */
function recordBoot({ gate, record }: Turn, acted: Device, boot: Boot): void {
  const device = boardOf(gate.bench, acted) ?? acted;
  record.emit({ type: "boot", device: device.name, ...boot });
  if (!boot.programmed) return;
  try {
    gate.audit.append("boot", { run: record.id, device: keyOf(device), ...boot });
  } catch (error) {
    record.failure ??= new HiltError("audit_failed", messageOf(error));
  }
}

function recordOutcome({ gate }: Turn, intent: number, result: Result): Result {
  try {
    gate.audit.append("outcome", { intent, ok: result.ok, error_type: result.error_type });
    return Object.assign(result, { audit_ok: true });
  } catch (error) {
    const cause = asHiltError(error).message;
    return withLostEvidence(result, new HiltError("audit_failed", `${result.summary} ${cause}`));
  }
}

function addTiming(result: Result, { config }: Device<"debugger">, startedAt: number): void {
  result.backend ??= config.type;
  result.started_at = new Date(startedAt).toISOString();
  result.finished_at = new Date().toISOString();
  result.elapsed_ms ??= Date.now() - startedAt;
}

function sideEffectOf(result: Result, began: boolean): Facts {
  const blame = blameFor(result);
  const presumed = !began || blame === "request"
    ? "not_started"
    : blame === "bench"
    ? "unknown"
    : "committed";
  const status = result.side_effect_status ?? presumed;
  return {
    side_effect_status: status,
    side_effect_committed: status === "committed" || status === "partial",
    retry_safe: result.retry_safe ?? status === "not_started",
  };
}
