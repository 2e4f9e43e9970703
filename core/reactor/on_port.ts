import type { Allowance } from "../actions/plan_state.ts";
import type { DefmtKey } from "../actions/uart/defmt_table.ts";
import { PORT, type PortSession, uartOpen } from "../actions/uart/mod.ts";
import { portAt } from "../port/session.ts";
import { diagnoseFailure } from "./diagnosis.ts";
import { judgeBehind, judgedBy, overruled, watchBehind } from "./behind.ts";
import { failure, type Result } from "../result.ts";
import { wallClock } from "../clock.ts";
import { type Act, type Caller, type CallOptions, untilFailure } from "../gate/caller.ts";
import type { Turn } from "../gate/gate.ts";
import type { Request } from "../gate/preflight.ts";
import { Health } from "../health/mod.ts";

/** How long after its answer a board is listened to. */
const AFTERMATH_MS = 100;

export interface PortOptions extends CallOptions {
  defmt?: DefmtKey;
  allow?: Allowance[];
}

/**
 * Performs requests that need a port, in one turn. The port is opened for them and closed after,
 * unless it was open already. The last result is the one that decides. It fails where the core has
 * crashed, and if it `isSilence`, also where the core is halted.
 */
export function onPort(
  caller: Caller,
  port: string | undefined,
  requests: Request[],
  options: PortOptions,
  isSilence: (last: Result) => boolean = () => false,
): Promise<Result[]> {
  return withPort(caller, port, requests, options, async (act, opened, { turn, session }) => {
    if (!opened.ok) return [opened];
    const work = (): Promise<Result[]> => untilFailure(act, requests);
    const { allow = [] } = options;
    const restarts = requests[0].effect === "restart";
    // Only a look before the write tells a restart after it from an earlier one.
    const looksFirst = !restarts && !allow.includes("reset") && !allow.includes("fault");
    await using watched = looksFirst ? await watchBehind(turn, requests[0].device) : undefined;
    if (watched?.lost) return [{ ...watched.lost, tool: requests[0].action.tool }];
    // A console that tells of crashes is heard too.
    const results = restarts || watched || session.witness
      ? await withHealth(turn, requests.concat(watched?.request ?? []), allow, work)
      : await work();
    let last = results.at(-1)!;
    const { device } = requests[results.length - 1];
    if (last.ok) {
      const isJudged = restarts || watched;
      const heardAt = wallClock.now() + (isJudged ? 0 : AFTERMATH_MS);
      const terms = { allow, isSilence: isSilence(last) };
      if (!isJudged) last = await judgeBehind(turn, device, last, terms);
      if (last.ok && !allow.includes("fault")) {
        await wallClock.wait(Math.max(heardAt - wallClock.now(), 0), turn.signal);
        last = await unlessFatal(session, last);
      }
      return results.with(-1, last);
    }
    // Firmware that gave a wrong answer is alive, and halting it would tell nothing.
    const diagnosis = last.answer ? undefined : await diagnoseFailure(turn, last, [device]);
    const next_step = diagnosis?.next_step ?? last.next_step;
    return results.with(-1, { ...last, next_step, diagnosis });
  });
}

/** Zephyr may end only a thread and run on, which no look at the core would show. */
async function unlessFatal(port: PortSession, result: Result): Promise<Result> {
  await port.link.drain();
  const fatal = port.objections.fatalErrorSince(port.written.at);
  return fatal ? overruled(result, failure(result.tool, fatal)) : result;
}

/** A boot that crashes just after it has said what was asked for is no success. */
async function withHealth(
  turn: Turn,
  requests: Request[],
  allowed: Allowance[],
  work: () => Promise<Result[]>,
): Promise<Result[]> {
  await using health = new Health(turn, requests);
  health.begin(requests, allowed);
  const results = await work();
  const last = results.at(-1)!;
  return last.ok ? results.with(-1, await judgedBy(health, last)) : results;
}

export function withPort<T>(
  caller: Caller,
  port: string | undefined,
  requests: Request[],
  { defmt, allow: _, ...options }: PortOptions,
  work: (act: Act, opened: Result, held: { turn: Turn; session: PortSession }) => Promise<T>,
): Promise<T> {
  const open = caller.request(uartOpen, port, { clear_buffer: false, defmt });
  for (const { flashes, device } of requests) if (flashes) open.plan.ports.addFlash(device.name);
  const station = caller.gate.station(open.device);
  return caller.during([open, ...requests], options, async (act, turn) => {
    const wasOpen = station.sessions.has(PORT);
    try {
      const opened = await act(open);
      return await work(act, opened, { turn, session: portAt(station)! });
    } finally {
      if (!wasOpen) await caller.gate.closeSession(PORT, open.device);
    }
  });
}
