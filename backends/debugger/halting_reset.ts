/** Debuggers report a reset once they have asked for it, even over a line that is not wired. */
import { HiltError } from "../../core/errors.ts";
import type { Memory } from "../rtt/control_block.ts";
import { wordAt } from "./cortex_m.ts";

const [VTOR, SCR] = [0xe000ed08, 0xe000ed10];
const [SLEEPONEXIT, SEVONPEND] = [1 << 1, 1 << 4];

/** A Cortex-M that a reset was asked to halt. */
export interface HeldCore extends Pick<Memory, "read" | "write"> {
  pc(): Promise<number>;
}

export async function atResetVector(core: HeldCore): Promise<boolean> {
  const table = wordAt(await core.read(VTOR, 4));
  const vector = await core.read(table + 4, 4).catch(() => undefined);
  return vector !== undefined && wordAt(vector) === await core.pc() + 1;
}

/**
 * Throws unless the reset happened. Some chips halt only in their boot ROM or later, so a core that
 * stands elsewhere is reset again, with a mark in a register that every reset clears.
 */
export async function confirmReset(core: HeldCore, again: () => Promise<unknown>): Promise<void> {
  if (await atResetVector(core)) return;
  const before = await core.read(SCR, 4);
  const mark = before.with(0, before[0] ^ SLEEPONEXIT | SEVONPEND);
  await core.write(SCR, mark);
  await again();
  if ((await core.read(SCR, 4))[0] !== mark[0]) return;
  await core.write(SCR, before);
  throw new HiltError("reset_failed", "The debugger halted the core, but the chip did not reset.", {
    next_step: "Wire the reset line, or have the debugger reset by software (`reset_config none`).",
  });
}
