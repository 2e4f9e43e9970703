/** Zephyr's log holds a message back for up to a second, and with it an error that a port would show. */
import type { Device } from "../bench/bench.ts";
import { wordAt } from "../bytes.ts";
import { wallClock } from "../clock.ts";
import type { HiltError } from "../errors.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { logCounterOf, mayOutliveFatalError } from "../rtos/zephyr.ts";
import { count } from "../text.ts";
import { readerOf } from "./reach.ts";
import type { Watch } from "./watch.ts";

/** How long it may take for the first message, for each further one, and for all. */
const [FIRST_MS, NEXT_MS, ALL_MS] = [3000, 500, 30_000];
/** The shell's thread may have to print what the log has passed on. */
const [POLL_MS, PRINT_MS] = [25, 50];

const IF_STUCK = "If the log starts late, end the plan with a `delay`. " +
  "If a busy thread is meant to keep it from printing, give the plan `allow: [spin]`.";

/** Waits for a log whose messages may fail a plan. If it `isGuarded` by `fail_on`, they must come. */
export async function awaitLog(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
  isGuarded: boolean,
): Promise<HiltError | undefined> {
  const { lastImage } = turn.gate.board(board);
  const program = lastImage?.format === "elf" ? programOf(lastImage) : undefined;
  const address = program && logCounterOf(program);
  if (!address || !(isGuarded || mayOutliveFatalError(program))) return undefined;
  const read = readerOf(turn, board);
  const stuck = await drain(watch, turn.signal, async () => {
    const bytes = await read(address, 4).catch(() => undefined);
    return bytes ? wordAt(bytes) : 0;
  });
  if (!stuck) return undefined;
  const what = `does not print ${count(stuck, "message")} that Zephyr's log holds`;
  if (watch.allows("spin") || watch.allows("fault")) return void watch.lacks(`It ${what}.`);
  if (!isGuarded) return void watch.suspects(`It ${what}.`);
  return watch.failure("target_exception", `${what}, so \`fail_on\` cannot be judged`, "spin")
    .with({ next_step: IF_STUCK });
}

/** Resolves to the number of messages if none of them comes. A busy log is never empty. */
async function drain(
  watch: Watch,
  signal: AbortSignal,
  countHeld: () => Promise<number>,
): Promise<number | undefined> {
  const began = wallClock.now();
  let [held, until] = [await countHeld(), began + FIRST_MS];
  if (held === 0) return undefined;
  // The latest look may have fallen into a step's halt.
  await watch.look("often");
  let fewest = Infinity;
  while (held > 0 && wallClock.now() < until) {
    if (watch.vitals.crash || watch.vitals.isHalted) return undefined;
    await wallClock.wait(POLL_MS, signal);
    const before = held;
    held = await countHeld();
    if (held >= Math.min(before, fewest)) continue;
    [fewest, until] = [held, Math.min(wallClock.now() + NEXT_MS, began + ALL_MS)];
  }
  if (fewest === Infinity) return held;
  await wallClock.wait(PRINT_MS, signal);
}
