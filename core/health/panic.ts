/** Firmware that has given up, in an assert or a panic, is in no fault handler, and may keep busy. */
import { diagnose } from "../actions/debug/diagnose.ts";
import { unlessUnreadable } from "../actions/debug/inspect.ts";
import { type Condition, diagnosisSchema } from "../arch/diagnosis.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Device } from "../bench/bench.ts";
import { semihostPortsOf } from "../bench/devices.ts";
import { wallClock } from "../clock.ts";
import { withDeadline } from "../deadline.ts";
import { messageOf } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { performBeside } from "../gate/perform.ts";
import { missed, type Suspicion, Suspicions } from "./suspicion.ts";
import type { Watch } from "./watch.ts";

/** Between looks. A sound board's timer waits too, though seldom twice, so the first is no pause. */
const PAUSES_MS = [0, 10, 65];
/** Without a diagnosis, a busy interrupt and an idle loop must not pass for a stuck handler by chance. */
const STUCK_PAUSES_MS = [1, 2, 3, 5, 7, 11, 13, 17];
/** A look at a handler may take the PC of another that has preempted it, and so show nothing. */
const HANDLER_PAUSES_MS = [0, 0, 1, 2, 3, 5, 7];
const HOLD_PAUSE_MS = 3;

const WORDS: Partial<Record<Condition, string>> = {
  assert: "failed an assert",
  panic: "panicked",
  stack_overflow: "overflowed a stack",
};
/** A handler whose name hilt does not know looks so, but so does sound work, until it ends. */
const HOLDS: (Condition | undefined)[] = ["masked_spin", "stuck_handler", "interrupt_storm"];

export interface Panic {
  /**
   * It has called for a halt, has trapped, is in a handler's empty loop, or keeps other code from
   * running in a way that may be meant.
   */
  kind: "fatal" | "trap" | "loop" | "spin";
  /** Completes "The board ...". */
  what: string;
}

const TRAPPED: Panic = { kind: "trap", what: "is in its trap handler" };
const FROZEN: Panic = { kind: "spin", what: "spins for ever with interrupts masked" };
const HELD: Panic = { kind: "spin", what: "keeps its interrupts or its main program waiting" };

function stuckIn(handler: string): Panic {
  return { kind: "loop", what: `loops for ever in its ${handler} handler` };
}

/** Semihosting halts the core for each call, and for good at `exit`. */
export function haltsByItself({ gate }: Turn, { name }: Device): boolean {
  return semihostPortsOf(gate.bench, name).length > 0;
}

/**
 * The core is halted for a diagnosis only if it stays under suspicion. `debugged` is the image of a
 * debug session, which has halted it already.
 */
export async function findPanic(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
  patienceMs: number,
  debugged?: Image,
): Promise<Panic | undefined> {
  // Only a probe that reads the core tells whether it is halted. A console tells of panics itself.
  if (watch.closeVitals.isHalted === undefined) return undefined;
  const suspect = suspicionsOf(turn, board, watch, debugged ?? turn.gate.board(board).lastImage);
  let seen: Suspicion = {};
  const showsSign = async (): Promise<boolean> => {
    const { isStarved, mayBeFaulted } = watch.closeVitals;
    seen = await suspect();
    if (seen.gap) watch.lacks(seen.gap);
    seen.mayHideFault ||= mayBeFaulted;
    const { holdsBack, isStuck, isFrozen, mayHideFault, mayHavePanicked } = seen;
    return Boolean(
      isStarved || holdsBack || isStuck || isFrozen || mayHideFault || mayHavePanicked,
    );
  };
  const isSuspect = async (): Promise<boolean> => {
    for (const ms of HANDLER_PAUSES_MS) {
      if (await showsSign()) return true;
      if (!watch.closeVitals.handler || watch.closeVitals.isHalted) return false;
      await watch.relook(ms);
    }
    return await showsSign();
  };
  const staysHeld = async (): Promise<boolean> => {
    const until = wallClock.now() + patienceMs;
    do {
      await watch.relook(HOLD_PAUSE_MS);
      await showsSign();
      if (!seen.holdsBack && !watch.closeVitals.handler) return false;
    } while (wallClock.now() < until);
    return true;
  };
  if (!await isSuspect() && !debugged) return undefined;
  for (const ms of debugged ? [] : PAUSES_MS) {
    await watch.relook(ms);
    if (!await isSuspect()) return undefined;
  }
  const stuck = seen.isStuck
    ? stuckIn(watch.closeVitals.handler!)
    : seen.isFrozen
    ? FROZEN
    : undefined;
  const result = turn.gate.bench.file.debug.diagnose &&
    await performBeside(turn, diagnose, board, {});
  if (result && result.ok) {
    const { condition, state, endless, handler, backtrace_cut, summary } = diagnosisSchema.parse(
      result,
    );
    const what = condition && WORDS[condition];
    if (what) return { kind: "fatal", what };
    if (seen.mayHideFault && state === "faulted") return TRAPPED;
    if (endless) return handler ? stuckIn(handler) : FROZEN;
    if (seen.isUnhandled && (HOLDS.includes(condition) || state === "halted")) return stuck;
    if (HOLDS.includes(condition) && !watch.allows("spin")) {
      if (debugged) watch.suspects(`It may have panicked. ${summary}.`);
      else if (await staysHeld()) return HELD;
    }
    if (seen.mayHavePanicked && backtrace_cut) {
      watch.suspects("It may have panicked, but its backtrace ends early. Build all code with -g.");
    }
    return undefined;
  }
  for (const ms of stuck ? STUCK_PAUSES_MS : []) {
    await watch.relook(ms);
    if (!await showsSign()) return undefined;
    if (!seen.isStuck && !seen.isFrozen) break;
  }
  if (stuck && (seen.isStuck || seen.isFrozen)) return stuck;
  const why = result ? result.summary : "`debug.diagnose` is off.";
  watch.suspects(`It may have panicked, but was not diagnosed. ${why}`);
}

function suspicionsOf(
  turn: Turn,
  board: Device<"debugger">,
  watch: Watch,
  image: Image | undefined,
): () => Promise<Suspicion> {
  const { gate, signal } = turn;
  const { probe } = gate.board(board);
  const program = image?.format === "elf" ? programOf(image) : undefined;
  const arch = program && architectureOf(program.elf);
  if (!arch?.contexts || !program?.symbols.length) {
    const gap = missed("hilt has flashed no ELF file with symbols");
    return () => Promise.resolve({ gap });
  }
  const [ms, what] = [board.config.timeout_s * 1000, `A look at "${board.name}"`];
  const read = (address: number, size: number): Promise<Uint8Array | undefined> =>
    withDeadline(
      ms,
      what,
      signal,
      (own) => unlessUnreadable(probe.readMemory!(address, size, own)),
    );
  const suspicions = new Suspicions(arch, program, read);
  // A semihosting call may halt the core between two reads of one look.
  const halts = haltsByItself(turn, board) && { isHalted: true };
  return () =>
    suspicions.of({ ...watch.closeVitals, ...halts }).catch((error) => {
      signal.throwIfAborted();
      return { gap: `Its stacks could not be read. ${messageOf(error)}` };
    });
}
