/** Reads the stacks of a core that runs. What they hold is only a hint: it may be of calls long over. */
import { architectureOf } from "../arch/mod.ts";
import type { Vitals } from "../arch/vitals.ts";
import { INNER_BYTES, type Scene, type UsedStack } from "../rtos/kernel.ts";

/** For frames of unknown size: an interrupt's, and that of a call through a pointer. */
const SLACK_BYTES = 768;
const MAX_BYTES = 1 << 16;

/** The words that point into code. Once tasks run, only handlers use the first stack. */
export async function codeOnStacks(
  { registers, handler }: Vitals,
  tasks: UsedStack[],
  scene: Scene,
): Promise<number[]> {
  const top = scene.contexts.firstStack?.(scene.program) ?? 0;
  const words: number[] = [];
  if (registers) {
    const { sp, lr, ra } = registers;
    const end = Math.min(sp + 2 * INNER_BYTES, top >= sp ? top : Infinity);
    words.push(lr ?? ra, ...await between(sp, end, scene));
  } else if (top && (handler || tasks.length === 0)) {
    words.push(...await downFrom(top, top, scene));
  }
  for (const { sp, end, isRunning, saved = [] } of tasks) {
    const read = isRunning ? downFrom(end, sp, scene) : between(sp, end, scene);
    words.push(...saved, ...await read);
  }
  return [...new Set(words)].filter((word) => isCode(word, scene));
}

async function between(sp: number, end: number, { memory }: Scene): Promise<number[]> {
  const words: number[] = [];
  for (let at = sp; at < end; at += 4) {
    const word = await (at % 4 ? memory.stackWord(at) : memory.word(at));
    if (word === undefined) break;
    words.push(word);
  }
  return words;
}

/** Without a stack pointer, each return address tells how much deeper the stack may go. */
async function downFrom(end: number, lowest: number, scene: Scene): Promise<number[]> {
  const words: number[] = [];
  let floor = lowest - SLACK_BYTES;
  for (let at = end - end % 4 - 4; at >= floor && at > end - MAX_BYTES; at -= 4) {
    const word = await scene.memory.word(at);
    if (word === undefined || !isCode(word, scene)) continue;
    words.push(word);
    const call = scene.contexts.callBefore(word - word % 2, scene.program);
    if (call) floor = Math.min(floor, at - frameBytes(call.target, scene) - SLACK_BYTES);
  }
  return words;
}

/** How much stack a function has taken by its first call. */
function frameBytes(start: number | undefined, { program }: Scene): number {
  const symbol = start === undefined ? undefined : program.functionAt(start);
  const call = symbol &&
    architectureOf(program.elf)!.findReferences?.(start!, start! + symbol.size, program)
      .find(({ isCall }) => isCall);
  return call && program.frameRulesAt(call.at)?.offset || 0;
}

function isCode(word: number, { program }: Scene): boolean {
  return program.codeAt(word - word % 2 - 2, 2) !== undefined;
}
