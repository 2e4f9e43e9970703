/**
 * A task that has given up, under a kernel whose tasks cannot be listed. Any kernel keeps the stack
 * pointer of a task that does not run, so each pointer in RAM is tried as one.
 */
import type { Architecture } from "../arch/arch.ts";
import type { Frame } from "../arch/backtrace_text.ts";
import { Memory, type ReadMemory } from "../arch/memory.ts";
import type { Program } from "../firmware/program.ts";
import { covers, type Range } from "../firmware/ranges.ts";
import { Stages } from "../firmware/stages.ts";
import { busyHandlersOf, signsIn } from "./busy_handlers.ts";
import { mayLieBehind } from "./cut_backtraces.ts";
import { type Fatal, findFatal } from "./fatal.ts";
import { liesInHandler } from "./handlers.ts";
import type { Look } from "./hold.ts";
import type { Scene } from "./kernel.ts";
import { LiveRam, PAGE_BYTES } from "./live_ram.ts";
import { liesInSureRecord } from "./records.ts";
import { backtraceAt } from "./saved_stack.ts";
import { hasUnknownKernel } from "./tasks.ts";

/** How much stack a handler and its calls may take. */
const MAX_HANDLER_BYTES = 8192;
const PUSHED_BYTES = 64;

export interface Ended {
  fatal: Fatal;
  frames: Frame[];
}

export interface Search {
  /** It had no signs earlier in this boot. */
  swept: Range[];
  onRead?(): void;
}

export interface Parked {
  tasks: Ended[];
  /** Their stacks may have been left by an earlier boot, which would have written the same bytes. */
  undated: Ended[];
  /** Where stacks have signs that are of one, or of a call that has returned. */
  unsettled: number[];
}

/**
 * Most firmware has no such kernel, or no such handler, and then its RAM need not be read. A known
 * kernel that `lacksTypes` is one too.
 */
export function mayPark(
  arch: Architecture,
  program: Program,
  lacksTypes: boolean = false,
): boolean {
  return busyHandlersOf(arch, program).mayExist && (lacksTypes || hasUnknownKernel(program));
}

/** Whether a word could be the stack pointer of a task in a handler. */
export function mayLeadTo(top: number, signs: number[]): boolean {
  return top % 4 === 0 && signs.some((at) => top <= at && at < top + MAX_HANDLER_BYTES);
}

export async function findParked(
  arch: Architecture,
  { core, frames: running }: Look,
  program: Program,
  { swept, onRead }: Search,
  lacksTypes?: boolean,
): Promise<Parked> {
  const found: Parked = { tasks: [], undated: [], unsettled: [] };
  if (!mayPark(arch, program, lacksTypes) || !hasStarted(core.registers.pc, arch, program)) {
    return found;
  }
  const read: ReadMemory = (address, size) => core.read(address, size).finally(onRead);
  const memory = new Memory(read, arch.isMemory, PAGE_BYTES);
  const scene = { contexts: arch.contexts!, memory, program };
  const ram = await LiveRam.read(scene);
  const signs = signsIn(ram.words, arch, program).sort((a, b) => a - b);
  const pointers = ram.words.entries().filter(([, top]) => mayLeadTo(top, signs));
  for (const [top, holders] of Map.groupBy(pointers, ([, top]) => top)) {
    const { frames, end } = await backtraceAt(top, arch, scene) ?? {};
    if (!frames) continue;
    const fatal = findFatal({}, frames, scene.contexts, program);
    if (!fatal && end !== "cut") continue;
    const innermost = signs.find((at) => at >= top)!;
    const isWhole = !!fatal && end !== "broken";
    let isSaved = false;
    for (const [at] of holders) isSaved ||= await ram.isSaved(at);
    // An allocator or a buffer may also point at what an earlier boot has left on the heap.
    const isLive = isSaved || holders.some(([at]) => ram.isListed(at)) ||
      ram.isVariable(innermost) || isWhole && covers(swept, innermost);
    if (!isLive && liesInSureRecord(innermost, program)) continue;
    // Only of the task that runs is the kernel's saved stack pointer out of date.
    const runs = isOnSameStack(running, frames);
    const stays = !!fatal && staysInHandler(frames, scene);
    const isOpen = isWhole ||
      (fatal ? isLive && stays : mayLieBehind(ram.words.get(innermost)!, frames, arch, program));
    if (isWhole && (isSaved && !runs || stays)) {
      (isLive ? found.tasks : found.undated).push({ fatal, frames });
    } else if (isOpen && !runs) found.unsettled.push(innermost);
  }
  return found;
}

/** A task that runs may be a few pushes deeper than where it last left off. */
export function isOnSameStack(running: Pick<Frame, "sp">[], saved: Frame[]): boolean {
  const pointers = saved.flatMap(({ sp }) => sp ?? []);
  const stack = { start: Math.min(...pointers) - PUSHED_BYTES, end: Math.max(...pointers) + 1 };
  return running.some(({ sp }) => sp !== undefined && covers([stack], sp));
}

/** Until then, even the variables are those of an earlier boot. */
function hasStarted(pc: number, arch: Architecture, program: Program): boolean {
  return !!program.codeAt(pc, 2) && new Stages(program, arch.findReferences!).at(pc) !== "start-up";
}

/** A handler that returns leaves its frames behind. */
function staysInHandler(frames: Frame[], { contexts, program }: Scene): boolean {
  const outermost = frames.findLastIndex(({ address, isReturn }) =>
    liesInHandler(address - (isReturn ? 2 : 0), program)
  );
  // One that ends in a jump has no frame.
  const own = frames.slice(0, outermost < 0 ? -1 : outermost + 1);
  return own.some((frame) => !contexts.mayReturn(frame, program));
}
