/** Zephyr's log holds a message back for up to a second, and with it an error that a port would show. */
import type { Device } from "../bench/bench.ts";
import { wordAt } from "../bytes.ts";
import { wallClock } from "../clock.ts";
import type { HiltError } from "../errors.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { logCounterOf } from "../rtos/zephyr.ts";
import { count } from "../text.ts";
import { readerOf } from "./panic.ts";
import type { Watch } from "./watch.ts";

const [POLL_MS, PATIENCE_MS] = [25, 3000];
/** For the messages that follow the first, and for the shell's thread, which may have to print them. */
const [REST_MS, PRINT_MS] = [200, 50];

/** Fails where the log stays stuck, and `isGuarded` by a `fail_on` that its messages may meet. */
export async function awaitLog(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
  isGuarded: boolean,
): Promise<HiltError | undefined> {
  const stuck = await countStuck(turn, board, watch);
  if (!stuck) return undefined;
  const what = `does not print ${count(stuck, "message")} that Zephyr's log holds`;
  if (!isGuarded || watch.allows("spin")) return void watch.lacks(`It ${what}.`);
  return watch.failure("target_exception", `${what}, so \`fail_on\` cannot be judged`, "spin");
}

/** Waits for the messages that the log holds. Resolves to their number if none of them comes. */
async function countStuck(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
): Promise<number | undefined> {
  const { lastImage } = turn.gate.board(board);
  const address = lastImage?.format === "elf" ? logCounterOf(programOf(lastImage)) : undefined;
  if (address === undefined) return undefined;
  const read = readerOf(turn, board);
  const countHeld = async (): Promise<number> => {
    const bytes = await read(address, 4).catch(() => undefined);
    return bytes ? wordAt(bytes) : 0;
  };
  let [held, until, hasMoved] = [await countHeld(), wallClock.now() + PATIENCE_MS, false];
  if (held === 0) return undefined;
  // The latest look may have fallen into a step's halt.
  await watch.look("often");
  while (held > 0 && wallClock.now() < until) {
    if (watch.vitals.crash || watch.vitals.isHalted) return undefined;
    await wallClock.wait(POLL_MS, turn.signal);
    const before = held;
    held = await countHeld();
    // A busy log is never empty.
    if (held < before && !hasMoved) [until, hasMoved] = [wallClock.now() + REST_MS, true];
  }
  if (!hasMoved) return held;
  await wallClock.wait(PRINT_MS, turn.signal);
}
