/** All code that has given up: that which the core runs, and that of the tasks that wait. */
import type { Architecture } from "../arch/arch.ts";
import { signsBeyond } from "./cut_backtraces.ts";
import type { DeadEnd } from "./dead_ends.ts";
import { type Fatal, findBusyAssert, findFatal } from "./fatal.ts";
import type { Hold, Look } from "./hold.ts";
import type { Scene } from "./kernel.ts";
import { type Ended, findParked, isOnSameStack, type Parked, type Search } from "./parked.ts";
import type { Task, Tasks } from "./tasks.ts";

export interface Endings {
  /** Of the code that the core runs. */
  fatal?: Fatal;
  /** In a handler that sleeps or that other tasks preempt. */
  waiting: (Ended & Pick<Task, "name">)[];
  parked?: Parked;
  all: Ended[];
  /** Another stack has signs of a handler, and its backtrace does not settle them. */
  isSuspected: boolean;
}

export function hasCrashed({ state }: Look): boolean {
  return state === "faulted" || state === "locked_up";
}

export async function findEndings(
  arch: Architecture,
  { look, tasks, lacksTypes, scene }: Tasks & { look: Look; scene: Scene },
  { end, hold }: { end?: DeadEnd; hold?: Hold },
  search: Search,
): Promise<Endings> {
  const [{ core, frames }, { contexts, program }] = [look, scene];
  const own = findFatal(core.registers, frames, contexts, program) ?? end?.fatal ??
    (hold?.isMasked ? findBusyAssert(frames, contexts, program, true) : undefined);
  const parked = hasCrashed(look)
    ? undefined
    : await findParked(arch, look, program, search, lacksTypes);
  // A backtrace from within a kernel's assembly ends early, where the task's saved one does not.
  const isBetterSaved = own?.callers.length === 0 &&
    parked?.tasks.some((it) => isOnSameStack(frames, it.frames));
  const fatal = isBetterSaved ? undefined : own;
  const waiting = tasks.flatMap(({ name, registers, frames }) => {
    const fatal = registers && frames.length > 0 && findFatal(registers, frames, contexts, program);
    return fatal ? { name, frames, fatal } : [];
  });
  const all = [...fatal ? [{ fatal, frames }] : [], ...waiting, ...parked?.tasks ?? []];
  const unsettled = [...parked?.unsettled ?? []];
  for (const it of [look, ...tasks]) unsettled.push(...await signsBeyond(it, arch, scene));
  const isSuspected = unsettled.some((sp) => !all.some((it) => isOnSameStack([{ sp }], it.frames)));
  return { fatal, waiting, parked, all, isSuspected };
}
