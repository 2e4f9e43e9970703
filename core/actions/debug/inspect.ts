import { resolve } from "node:path";
import type { CoreState, HaltedCore } from "../../arch/arch.ts";
import type { Diagnosis } from "../../arch/diagnosis.ts";
import { unlessUnreadable } from "../../arch/memory.ts";
import type { Bench } from "../../bench/bench.ts";
import { wallClock } from "../../clock.ts";
import { withDeadline } from "../../deadline.ts";
import type { CoreAccess } from "../../devices/probe.ts";
import { HiltError } from "../../errors.ts";
import type { Image } from "../../firmware/image.ts";
import { type Place, programOf } from "../../firmware/program.ts";
import { isInside, relativeTo } from "../../paths.ts";
import type { Examined } from "../../rtos/mod.ts";
import type { Context } from "../action.ts";
import { DEBUG_SESSION } from "./session.ts";

const RESUME_MS = 10_000;

/** Halts the core for `work`, which is told its state until then. */
export async function whileHalted<T>(
  context: Context,
  work: (before: CoreState) => Promise<T>,
  core: CoreAccess = context.board().probe.core!,
): Promise<T> {
  const state = await core.state(context.signal);
  const wasRunning = state === "running" || state === "sleeping";
  const board = context.board();
  try {
    board.isPaused ||= wasRunning;
    await core.halt(context.signal);
    return await work(state);
  } finally {
    // A core that was running runs again however this ends, even past the deadline.
    if (wasRunning) {
      await withDeadline(RESUME_MS, "Resuming the core", undefined, (own) => core.resume(own))
        .finally(() => board.isPaused = false);
    }
  }
}

/** Diagnoses a core that is halted now. `before` is its state until then, if it was another. */
export async function inspectCore(
  context: Context<"debugger">,
  image: Image | undefined,
  before?: CoreState,
): Promise<Diagnosis> {
  return (await examineCore(context, image, before)).diagnosis;
}

/** The same, with what the diagnosis was made from. A core that was running may run on a little. */
export async function examineCore(
  context: Context<"debugger">,
  image: Image | undefined,
  before?: CoreState,
): Promise<Examined> {
  const { signal, bench } = context;
  const core = context.board().probe.core!;
  const arch = await core.architecture(signal);
  if (!arch) throw new HiltError("not_supported", "hilt cannot diagnose this kind of core.");
  const halted = async (state: CoreState): Promise<HaltedCore> => ({
    state,
    registers: await core.registers(signal),
    read: (address, size) => readIfPresent(context, address, size),
  });
  async function again(ms: number, goal?: number): Promise<HaltedCore> {
    await using _ = goal === undefined ? undefined : await breakpointAt(goal, context, core);
    await core.resume(signal);
    await wallClock.wait(ms, signal);
    const state = await core.state(signal);
    await core.halt(signal);
    const now = await halted(state);
    return state === "halted" && now.registers.pc === goal ? { ...now, state: "running" } : now;
  }
  const { diagnoseFirmware } = await import("../../rtos/mod.ts");
  const { diagnosis, ...sources } = await diagnoseFirmware(
    arch,
    await halted(before ?? await core.state(signal)),
    image && programOf(image),
    before === "running" || before === "sleeping" ? again : undefined,
    { swept: context.board().swept.ranges, onRead: context.renewDeadline },
  );
  const tasks = diagnosis.tasks?.map((task) => inWorkspace(bench, task));
  return { diagnosis: { ...inWorkspace(bench, diagnosis), ...tasks && { tasks } }, ...sources };
}

/** It is cleared however the work ends, even past the deadline. A session's are GDB's alone. */
async function breakpointAt(
  address: number,
  context: Context,
  core: CoreAccess,
): Promise<AsyncDisposable | undefined> {
  if (context.session(DEBUG_SESSION) || !await core.setBreakpoint(address, context.signal)) {
    return undefined;
  }
  return {
    [Symbol.asyncDispose]: () =>
      withDeadline(RESUME_MS, "Clearing a breakpoint", undefined, async (own) => {
        await core.halt(own);
        await core.clearBreakpoint(address, own);
      }),
  };
}

/** Halts the core only where its memory cannot be read otherwise. */
export async function readBoard(
  context: Context,
  address: number,
  size: number,
): Promise<Uint8Array> {
  const { probe } = context.board();
  const read = (): Promise<Uint8Array> => probe.readMemory!(address, size, context.signal);
  try {
    return await read();
  } catch (error) {
    const isAsleep = error instanceof HiltError && error.type === "target_asleep";
    if (!isAsleep || !probe.core || !context.mayHalt) throw error;
    context.host().emit({ type: "note", text: "The sleeping core was halted for a read." });
    return await whileHalted(context, read);
  }
}

export function readIfPresent(
  context: Context<"debugger">,
  address: number,
  size: number,
): Promise<Uint8Array | undefined> {
  return unlessUnreadable(readBoard(context, address, size));
}

/** Gives a source file that lies in the workspace by its path from there. */
export function inWorkspace<T extends Place>({ workspace }: Bench, place: T): T {
  const path = place.file && resolve(workspace, place.file);
  return path && isInside(workspace, path)
    ? { ...place, file: relativeTo(workspace, path) }
    : place;
}
