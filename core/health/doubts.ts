/** Time cannot tell a boot's last words from the next one's first. Hearing one more boot can. */
import { reset } from "../actions/reset.ts";
import { uartOpen } from "../actions/uart/open.ts";
import type { Device } from "../bench/bench.ts";
import { wallClock } from "../clock.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { PORT, portAt, type PortSession } from "../port/session.ts";
import { isOfNewBoot, shapesIn } from "./boot_text.ts";
import type { Doubted, PortDoubt } from "./restarts.ts";
import type { Watch } from "./watch.ts";

const LISTEN_MS = 1200;
/** A boot that seems silent fails the plan, so it gets this many such times to speak. */
const MAX_LISTENS = 4;
/** A line that comes this soon after a restart shows no delay of its port or its boot. */
const PROMPT_MS = 100;
/** An answer that comes this soon is far more likely from before a restart than from after it. */
const ANSWER_MS = 1000;

/** A restart for which a claim seemed to ask, though it was on the old boot's text. */
export async function findUnasked(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
): Promise<Doubted | undefined> {
  const restarts = watch.restarts.takeDoubts();
  if (restarts.length === 0) return undefined;
  const boot = await hearBoot(turn, board, watch, restarts.flatMap(({ doubts }) => doubts));
  const { unasked, unknown } = weigh(restarts, boot);
  for (const { when } of unknown) {
    watch.lacks(`It is unknown whether the plan asks for the restart ${when}.`);
  }
  return unasked;
}

/** Judges by the lines that each port has heard of another boot. One claim speaks for one restart. */
export function weigh(
  restarts: Doubted[],
  boot?: Map<string, string[]>,
): { unasked?: Doubted; unknown: Doubted[] } {
  const isAsking = (doubt: PortDoubt): boolean | undefined => {
    const lines = boot?.get(doubt.port.name);
    const seemsOld = doubt.isAnswer && doubt.lateMs < ANSWER_MS && !lines?.includes(doubt.line);
    return (lines && isOfNewBoot(doubt, lines)) ?? (seemsOld ? false : undefined);
  };
  const used: PortDoubt[] = [];
  const unknown: Doubted[] = [];
  for (const restart of restarts) {
    const open = restart.doubts
      .filter(({ port, at }) => !used.some((it) => it.port.name === port.name && it.at === at));
    const claim = open.find(isAsking) ?? open.find((doubt) => isAsking(doubt) === undefined);
    if (!claim) return { unasked: restart, unknown };
    used.push(claim);
    if (!isAsking(claim)) unknown.push(restart);
  }
  return { unknown };
}

/** Resets the board, where the bench lets hilt do so unasked. Gives the lines of each port. */
async function hearBoot(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
  doubts: PortDoubt[],
): Promise<Map<string, string[]> | undefined> {
  const { gate, signal } = turn;
  if ((gate.bench.file.recovery.auto_recover ?? "reset_halt") !== "reset_halt") return undefined;
  await using stack = new AsyncDisposableStack();
  const ports: PortSession[] = [];
  for (const device of new Set(doubts.map(({ port }) => port))) {
    const station = gate.station(device);
    if (!portAt(station)) {
      if (!(await performBeside(turn, uartOpen, device, { clear_buffer: true })).ok) {
        return undefined;
      }
      stack.defer(async () => void await gate.closeSession(PORT, device));
    }
    ports.push(portAt(station)!);
  }
  const { isOn } = watch;
  watch.stop();
  const lateMs = Math.max(...doubts.map(({ lateMs }) => lateMs));
  if (lateMs > PROMPT_MS) {
    // What is still on its way would pass for the start-up text.
    await performBeside(turn, reset, board, { mode: "halt" });
    await wallClock.wait(lateMs + LISTEN_MS, signal);
  }
  const { ok } = await performBeside(turn, reset, board, { mode: "run" });
  if (isOn) await watch.start(ok ? "boot" : "now");
  if (!ok) return undefined;
  gate.station(board).emit({ type: "note", text: "It was reset, to learn its start-up text." });
  watch.restarts.booted(ports);
  const heard = ({ inbox }: PortSession): string[] => shapesIn(inbox.slice(inbox.cursor.at));
  await wallClock.wait(lateMs, signal);
  for (let listens = 0; listens < MAX_LISTENS; listens++) {
    await wallClock.wait(LISTEN_MS, signal);
    if (ports.every((port) => heard(port).length > 0)) break;
  }
  const boot = new Map<string, string[]>();
  for (const port of ports) {
    boot.set(port.name, heard(port));
    await port.dropUnread("it came after a reset that the plan did not make", signal);
  }
  return boot;
}
