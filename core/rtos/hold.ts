/** Watches a core that is in a handler or has interrupts masked, to see whether it gets free. */
import type { Architecture, Explanation, HaltedCore } from "../arch/arch.ts";
import { type Call, type Frame, ownCall } from "../arch/backtrace_text.ts";
import { Memory } from "../arch/memory.ts";
import { isLibrary } from "../firmware/libraries.ts";
import type { Program } from "../firmware/program.ts";
import { findFatal } from "./fatal.ts";
import type { Scene } from "./kernel.ts";
import { hasUnknownKernel, ticksOf } from "./tasks.ts";

/** A core that is in a handler, or has interrupts masked, at each of this many looks is held there. */
const LOOKS = 10;
/** Most handlers have ended by then, and the core needs no breakpoint. */
const PLAIN_LOOKS = 3;
/** The pauses between looks grow, so that they do not keep step with a timer. */
const [FIRST_PAUSE_MS, PAUSE_GROWTH] = [3, 1.5];

export interface Look extends Explanation {
  core: HaltedCore;
}

/** Lets a core that was running run for `ms` or up to a `goal`, and halts it again. */
export type Again = (ms: number, goal?: number) => Promise<HaltedCore>;

export interface Hold {
  looks: Look[];
  isMasked: boolean;
}

/** Gives the last look, and the hold if none has found the core free. */
export async function watchCore(
  arch: Architecture,
  look: Look,
  program: Program,
  again?: Again,
): Promise<{ look: Look; hold?: Hold }> {
  const contexts = arch.contexts!;
  const isBusy = (look: Look): boolean =>
    (look.state === "running" ||
      look.state === "sleeping" &&
        contexts.endlessLoopAt(look.frames[0].address, program) !== undefined) &&
    !findFatal(look.core.registers, look.frames, contexts, program);
  const ticksAt = ({ read }: HaltedCore) =>
    ticksOf({ program, memory: new Memory(read, arch.isMemory) });
  const looks: Look[] = [];
  let [inHandler, isMasked] = [true, true];
  let ticks: number | undefined;
  for (let pause = FIRST_PAUSE_MS; again; pause *= PAUSE_GROWTH) {
    const { core } = look;
    const isAtWork = isBusy(look) &&
      !(hasUnknownKernel(program) && await contexts.idlesInSwitch?.(core, program));
    inHandler &&= isAtWork && !!look.frames[0].handler;
    // Busy tasks are often seen in critical sections, but between those the kernel's clock moves.
    isMasked &&= isAtWork && (contexts.delaysInterrupt ?? contexts.isMasked)(core.registers) &&
      await ticksAt(core).then((now) => now === (ticks ??= now));
    if (!inHandler && !isMasked && !(isAtWork && look.frames[0].handler)) break;
    if (looks.push(look) === LOOKS) break;
    // Halts may well find a sound handler time after time, and those of a simulator on a busy host
    // come together with its timers. Only a breakpoint shows whether the code beneath gets to run.
    const beneath = look.frames.find(({ interruptedBy }) => interruptedBy);
    const next = await again(pause, looks.length > PLAIN_LOOKS ? beneath?.address : undefined);
    look = { ...await arch.explain(next, program), core: next };
  }
  const isHeld = looks.length === LOOKS && (inHandler || isMasked);
  return { look, ...isHeld && { hold: { looks, isMasked } } };
}

/** The handler that keeps the core, by never `ending` or by firing again at once. */
export function findHog(
  looks: Look[],
  { contexts, program }: Scene,
): { handler: string; call: Call; ending: boolean } | undefined {
  // A more urgent handler may be seen more often, but on top of the guilty one.
  const [[handler, stays]] = [...new Set(looks.map(({ frames }) => frames[0].handler!))]
    .map((handler) => [handler, staysIn(handler, looks)] as const)
    .sort(([, a], [, b]) => b.length - a.length);
  // A handler that is seen outside of any loop does end, and so must have been entered again.
  const endings = stays
    .filter((frames) => frames.every(({ address }) => !contexts.liesInLoop(address, program)));
  const ending = endings.length > 0;
  if (ending && (contexts.switchHandlers.includes(handler) || hasMoved(looks))) return undefined;
  const calls = (ending ? endings : stays).map((frames) => ownCall(frames, program)!);
  const call = calls.findLast(({ place }) => !isLibrary(place, program)) ?? calls.at(-1)!;
  return { handler, call, ending };
}

/** A handler's frames, at each look that has found it active. */
function staysIn(handler: string, looks: Look[]): Frame[][] {
  return looks.map(({ frames }) => frames.filter((it) => it.handler === handler))
    .filter((frames) => frames.length > 0);
}

/** Whether the code beneath the handlers has run between the looks. */
function hasMoved(looks: Look[]): boolean {
  const places = looks.flatMap(({ frames }) => frames.find((it) => !it.handler)?.address ?? []);
  return new Set(places).size > 1;
}
