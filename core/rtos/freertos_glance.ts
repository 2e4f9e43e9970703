// A green plan cannot afford the debug information. These offsets are the same in every usual
// configuration, and in any other no task is found.

import type { ElfSymbol } from "../firmware/elf_symbols.ts";
import { plainName } from "./handlers.ts";
import { type Glance, INNER_BYTES, MAX_TASKS, type Scene } from "./kernel.ts";

const [LIST_BYTES, LIST_END] = [20, 8];
const [NEXT, OWNER] = [4, 12];
/** The settings of an MPU come before a task's first item. */
const MAX_ITEM_OFFSET = 1024;
/** The lists change while they are read. */
const MAX_TRIES = 5;
/** From a task's first item, past its second and its priority. */
const STACK_START = 44;
/** How much of the handlers' stack a fault's handler may use. */
const HANDLER_BYTES = 4096;

export async function glance(lists: string[], scene: Scene): Promise<Glance> {
  const { contexts, memory, program } = scene;
  const variables = program.symbols.filter((it) => it.size > 0 && !it.isFunction);
  const named = new Map(variables.map((it) => [plainName(it), it]));
  const valueOf = async (name: string): Promise<number> =>
    named.has(name) && await memory.word(named.get(name)!.address) || 0;
  // The optimiser may have dropped it.
  if (named.has("xSchedulerRunning") && !await valueOf("xSchedulerRunning")) return { stacks: [] };

  const tasks = new Map<number, number>();
  const total = await valueOf("uxCurrentNumberOfTasks");
  for (let tries = 0; tries < MAX_TRIES && tasks.size < Math.max(total, 1); tries++) {
    if (tries > 0) memory.forget();
    await findTasks(tasks, lists.flatMap((it) => named.get(it) ?? []), scene);
  }
  const [current, handlersTop] = [await valueOf("pxCurrentTCB"), await valueOf("xISRStackTop")];
  const found: Glance = { stacks: [], isPartial: tasks.size < total };
  for (const [task, item] of tasks) {
    const [sp, start] = [await memory.word(task), await memory.word(item + STACK_START)];
    if (!sp || !start) continue;
    // A stack from the heap is followed by its task's control block.
    const holder = holderOf(start, variables);
    const end = Math.min(
      task > start ? task : Infinity,
      holder ? holder.address + holder.size : Infinity,
    );
    const isOwn = start <= sp && sp < end;
    if (!isOwn && handlersTop - HANDLER_BYTES < sp && sp < handlersTop) found.trapped = task;
    // A port for an MPU may keep something else in the place of the stack pointer.
    else if (!isOwn) found.isPartial = true;
    found.stacks.push({ sp, end: Math.min(end, sp + INNER_BYTES), isRunning: task === current });
  }

  // The first counts each task that is made or deleted.
  if (handlersTop && await valueOf("uxTaskNumber") > total) {
    for (let at = handlersTop - 4; at >= handlersTop - INNER_BYTES / 2; at -= 4) {
      found.mayHaveTrapped ||= contexts.followsYield?.(await memory.word(at) ?? 0, program);
    }
  }
  return found;
}

/** Adds the address of each task, and of its item. One that has moved leads on in its new list. */
async function findTasks(
  tasks: Map<number, number>,
  lists: ElfSymbol[],
  { memory }: Scene,
): Promise<void> {
  const passed = new Set<number>();
  for (const { address, size } of lists) {
    for (let list = address; list < address + size; list += LIST_BYTES) {
      let item = await memory.word(list + LIST_END + NEXT);
      while (item && !holderOf(item, lists) && !passed.has(item) && passed.size < MAX_TASKS) {
        const task = await memory.word(item + OWNER) ?? 0;
        if (item <= task || item > task + MAX_ITEM_OFFSET) break;
        passed.add(item);
        tasks.set(task, item);
        item = await memory.word(item + NEXT);
      }
    }
  }
}

function holderOf(at: number, variables: ElfSymbol[]): ElfSymbol | undefined {
  return variables.find(({ address, size }) => address <= at && at < address + size);
}
