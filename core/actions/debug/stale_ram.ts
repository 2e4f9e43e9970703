/** RAM keeps its content over a flash and a reset, until the new boot's start-up code sets it. */
import { zeroFilled } from "../../arch/memory.ts";
import { architectureOf } from "../../arch/mod.ts";
import { wallClock } from "../../clock.ts";
import type { Facts } from "../../errors.ts";
import type { Image } from "../../firmware/image.ts";
import { type Program, programOf } from "../../firmware/program.ts";
import { Stages } from "../../firmware/stages.ts";
import { isSetAtStartUp, marksOf } from "../../firmware/start_up.ts";
import type { Context } from "../action.ts";
import { readIfPresent } from "./inspect.ts";
import { findRoute } from "./symbols.ts";

declare module "../../facts.ts" {
  interface Facts {
    /** The bytes are what RAM held before this boot. */
    stale?: true;
  }
}

/** Firmware may set up its clocks first, and a boot loader may run before it. */
const START_UP_MS = 2000;
const POLL_MS = 10;
const STAGES = new WeakMap<Program, Stages>();

/** A warning, unless these variables hold values of this boot, or are meant to outlast one. */
export async function staleRam(
  context: Context<"debugger">,
  image: Image,
  symbols: string[],
): Promise<Pick<Facts, "stale" | "warnings">> {
  const symbol = symbols.find((it) =>
    isSetAtStartUp(programOf(image), findRoute(context.bench, image, it)[0].selection.address)
  );
  const why = symbol && await whyNotStarted(context, image);
  return why ? { stale: true, warnings: [`${symbol} has no value from this boot: ${why}.`] } : {};
}

async function whyNotStarted(
  context: Context<"debugger">,
  image: Image,
): Promise<string | undefined> {
  const held = "the core is halted before its start-up code";
  if (await isAtReset(context)) return held;
  for (const end = wallClock.now() + START_UP_MS;;) {
    const hasMark = await isMarked(context, image);
    const stage = await stageOf(context, image);
    // A warm boot may leave the variables, and so the mark, as they were.
    if (hasMark ? stage === "main" : stage !== "start-up") return undefined;
    const isHalted = await context.board().probe.core?.state(context.signal) === "halted";
    // A breakpoint may lie in start-up code that comes after the variables are set.
    if (isHalted) return hasMark ? held : undefined;
    if (wallClock.now() > end) return "the firmware has not got through its start-up code";
    await wallClock.wait(POLL_MS, context.signal);
  }
}

async function stageOf(
  context: Context<"debugger">,
  image: Image,
): Promise<ReturnType<Stages["at"]>> {
  const program = programOf(image);
  const find = architectureOf(program.elf)?.findReferences;
  const pc = find && await context.board().probe.witness?.samplePc?.(context.signal);
  if (pc === undefined) return undefined;
  if (!STAGES.has(program)) STAGES.set(program, new Stages(program, find!));
  return STAGES.get(program)!.at(pc);
}

async function isMarked(context: Context<"debugger">, image: Image): Promise<boolean> {
  for (const { address, bytes } of marksOf(image)) {
    const held = await readIfPresent(context, address, bytes.length);
    if (held?.every((byte, at) => byte === bytes[at])) return true;
  }
  return false;
}

/** A halting reset leaves no marks, so that the old boot's variables can still be looked at. */
async function isAtReset(context: Context<"debugger">): Promise<boolean> {
  const { signal } = context;
  const { probe, isHeld } = context.board();
  const { core } = probe;
  if (!core || isHeld === false) return isHeld ?? false;
  if (await core.state(signal) !== "halted") return false;
  const arch = await core.architecture(signal);
  return await arch?.atResetVector({
    ...zeroFilled((address, size) => readIfPresent(context, address, size)),
    pc: async () => (await core.registers(signal)).pc,
  }) ?? false;
}
