import { zeroFilled } from "../../arch/memory.ts";
import { architectureOf } from "../../arch/mod.ts";
import { wallClock } from "../../clock.ts";
import type { Image } from "../../firmware/image.ts";
import { programOf } from "../../firmware/program.ts";
import type { Context } from "../action.ts";

const POLL_MS = 250;
/** A handler may recover or reboot, so a fault counts only once it has lasted. */
const STUCK_POLLS = 8;

/** Waits for `ms`, for `over`, or until the running core locks up or is stuck in a fault handler. */
export async function waitUnlessFaulted(
  context: Context<"debugger">,
  image: Image,
  ms: number,
  over: AbortSignal,
): Promise<void> {
  const end = wallClock.now() + ms;
  const { read } = zeroFilled((at, size) =>
    context.board().probe.readMemory!(at, size, context.signal)
  );
  const registers = () => context.board().probe.core!.registers(context.signal);
  let watched = architectureOf(programOf(image).elf);
  for (let faults = 0; faults < STUCK_POLLS;) {
    const left = end - wallClock.now();
    await wallClock.wait(watched ? Math.min(left, POLL_MS) : left, over);
    if (over.aborted || !watched || left <= POLL_MS) return;
    // If the debugger has failed, GDB says so too.
    const state = await context.board().probe.core?.state(context.signal).catch(() => undefined);
    if (state === "locked_up") return;
    const isFaulted = await watched.isFaulted({ read, registers }).catch(() => undefined);
    if (isFaulted === undefined) watched = undefined;
    faults = isFaulted ? faults + 1 : 0;
  }
}
