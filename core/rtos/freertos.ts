// FreeRTOS keeps no list of all tasks: each is in the list of its state. Offsets come from the
// debug information, since they change with the configuration.

import type { TaskState } from "../arch/task_report.ts";
import { formatAddress } from "../bytes.ts";
import type { Type } from "../firmware/dwarf/types.ts";
import { glance } from "./freertos_glance.ts";
import {
  allVariables,
  type Kernel,
  type KernelTask,
  MAX_TASKS,
  type Scene,
  variableNamed,
  type Wait,
} from "./kernel.ts";
import { RamObject, textAt } from "./object.ts";

const STACK_FILL = 0xa5;
const WAITING_FOR_NOTIFICATION = 1;
const MAX_NAME_BYTES = 32;
/** Also those of CMSIS-RTOS, which wraps it. */
const HANDLE =
  /^(x?(Queue|Semaphore|EventGroup)Handle|os(Mutex|Semaphore|MessageQ(ueue)?|EventFlags)Id)(_t)?$/;

/** A task that is woken while the scheduler is suspended is in two of them. The first counts. */
const LISTS: [variable: string, state: TaskState][] = [
  ["xPendingReadyList", "ready"],
  ["pxReadyTasksLists", "ready"],
  ["xDelayedTaskList1", "delayed"],
  ["xDelayedTaskList2", "delayed"],
  ["xSuspendedTaskList", "suspended"],
  ["xTasksWaitingTermination", "ended"],
];

export const freertos: Kernel = {
  name: "FreeRTOS",
  sign: "pxCurrentTCB",
  clock: "xTickCount",
  toKnowAll: "Set INCLUDE_uxTaskGetStackHighWaterMark to 1 in FreeRTOSConfig.h.",

  glance: (scene) => glance(LISTS.map(([name]) => name), scene),

  async running(ram) {
    const type = ram.program.typeNamed("tskTaskControlBlock");
    const current = await variableNamed("pxCurrentTCB", ram)?.number();
    // Until the scheduler starts, it is the task that will run first.
    if (type && current && await variableNamed("xSchedulerRunning", ram)?.number() === 1) {
      return await new RamObject("", current, type, ram.memory).at("pcTaskName")?.text();
    }
  },

  async read(scene) {
    const type = scene.program.typeNamed("tskTaskControlBlock");
    const current = await variableNamed("pxCurrentTCB", scene)?.number();
    if (!type || current === undefined) return undefined;
    const reader = new Reader(scene, type);
    const states = await reader.states();
    const [found, total] = [states.size, await reader.number("uxCurrentNumberOfTasks")];
    // On its way to another list, it may be in none.
    if (current) states.set(current, "running");
    const tasks: KernelTask[] = [];
    for (const [address, state] of states) tasks.push(await reader.task(address, state));
    const gap =
      `The kernel's lists are damaged or being changed: they hold ${found} of ${total} tasks.`;
    return { tasks, ...states.size !== total && { gap } };
  },
};

class Reader {
  #names?: Promise<Map<number, string>>;
  readonly #isFilled: boolean;

  constructor(private readonly scene: Scene, private readonly taskType: Type) {
    // Each option that fills stacks also brings one of these. RAM may hold an older program's fill.
    this.#isFilled = ["prvTaskCheckFreeStackSpace", "ulCheckValue"]
      .some((name) => scene.program.mentions(name));
  }

  async number(variable: string): Promise<number | undefined> {
    return await variableNamed(variable, this.scene)?.number();
  }

  async states(): Promise<Map<number, TaskState>> {
    const states = new Map<number, TaskState>();
    for (const [name, state] of LISTS) {
      const variable = variableNamed(name, this.scene);
      for (const list of variable?.find(({ kind }) => kind === "record") ?? []) {
        for (const task of await this.#tasksIn(list)) states.set(task, states.get(task) ?? state);
      }
    }
    return states;
  }

  async task(address: number, listed: TaskState): Promise<KernelTask> {
    const { contexts, memory, program } = this.scene;
    const block = this.#object(address, this.taskType);
    const [top, start] = [await block.number("pxTopOfStack"), await block.number("pxStack")];
    const end = await block.number("pxEndOfStack");
    const name = await block.at("pcTaskName")?.text() ?? formatAddress(address);
    const mayWait = listed === "delayed" || listed === "suspended";
    const awaited = mayWait ? await this.#awaitedBy(block) : undefined;
    const idle = await this.number("xIdleTaskHandles") ?? await this.number("xIdleTaskHandle");
    return {
      address,
      name,
      state: awaited ? "blocked" : listed,
      priority: await block.number("uxPriority"),
      // The optimiser drops the handle where nothing reads it.
      isIdle: idle ? address === idle : name === "IDLE",
      wait: awaited && { ...awaited, isForever: listed === "suspended" },
      stack: start === undefined ? undefined : {
        start,
        // Its last word is aligned down to 8 bytes.
        size: end && Math.ceil((end + 4 - start) / 8) * 8,
        fill: this.#isFilled ? STACK_FILL : undefined,
      },
      saved: top ? await contexts.ofFreeRtosTask(top, memory, program) : undefined,
    };
  }

  /** Up to the first item that does not belong there. */
  async #tasksIn(list: RamObject): Promise<number[]> {
    const [end, sample] = [
      list.at("xListEnd")!,
      this.#object(0, this.taskType).at("xStateListItem")!,
    ];
    const tasks: number[] = [];
    let next = await end.number("pxNext");
    while (next && next !== end.address && tasks.length < MAX_TASKS) {
      const item = this.#object(next, sample.type);
      const owner = await item.number("pvOwner") ?? 0;
      const isInOwner = owner <= next && next < owner + this.taskType.size;
      if (!isInOwner || await listOf(item) !== list.address) break;
      tasks.push(owner);
      next = await item.number("pxNext");
    }
    return tasks;
  }

  async #awaitedBy(block: RamObject): Promise<Omit<Wait, "isForever"> | undefined> {
    const list = await listOf(block.at("xEventListItem")!);
    if (list) return await this.#queueWith(list) ?? await this.#eventGroupWith(list);
    for (const state of block.at("ucNotifyState")?.find(({ kind }) => kind !== "array") ?? []) {
      if (await state.number() === WAITING_FOR_NOTIFICATION) return { object: "a notification" };
    }
  }

  /** Nothing says what a list is part of, so the queue around it has to look like one. */
  async #queueWith(list: number): Promise<Omit<Wait, "isForever"> | undefined> {
    const type = this.scene.program.typeNamed("QueueDefinition");
    for (const side of type ? ["xTasksWaitingToReceive", "xTasksWaitingToSend"] : []) {
      const queue = this.#object(list - this.#object(0, type!).at(side)!.address, type!);
      const areLists = await this.#isList(queue.at("xTasksWaitingToSend")!) &&
        await this.#isList(queue.at("xTasksWaitingToReceive")!);
      if (!areLists) continue;
      const isMutex = await queue.number("pcHead") === 0;
      const kind = isMutex ? "mutex" : await queue.number("uxItemSize") ? "queue" : "semaphore";
      const name = await this.#nameOf(queue.address, kind);
      if (!isMutex) return { object: side === "xTasksWaitingToSend" ? `room in ${name}` : name };
      // Before V10.1 the holder lay in another member.
      const holder = await queue.number("u.xSemaphore.xMutexHolder") ??
        await queue.number("pcTail");
      return { object: name, holder: holder || undefined };
    }
  }

  async #eventGroupWith(list: number): Promise<Omit<Wait, "isForever">> {
    const type = this.scene.program.typeNamed("EventGroupDef_t");
    const offset = type && this.#object(0, type).at("xTasksWaitingForBits")?.address;
    if (offset === undefined) return { object: `an unknown object at ${formatAddress(list)}` };
    return { object: await this.#nameOf(list - offset, "event group") };
  }

  /** A list's end has the greatest value, and the item after it points back. */
  async #isList(list: RamObject): Promise<boolean> {
    const end = list.at("xListEnd")!;
    const value = end.at("xItemValue")!;
    const first = this.#object(await end.number("pxNext") ?? 0, end.type);
    return await value.number() === 256 ** value.type.size - 1 &&
      await first.number("pxPrevious") === end.address;
  }

  async #nameOf(address: number, kind: string): Promise<string> {
    const names = await (this.#names ??= this.#readNames());
    return names.get(address) ?? `the ${kind} at ${formatAddress(address)}`;
  }

  /** The registry's name comes first, then that of a handle, then that of the object's memory. */
  async #readNames(): Promise<Map<number, string>> {
    const variables = allVariables(this.scene);
    const names = new Map<number, string>();
    const isStorage = ({ name }: Type): boolean =>
      /^Static(Queue|Semaphore|EventGroup)_t$/.test(name);
    for (const it of variables.flatMap((it) => it.find(isStorage))) names.set(it.address, it.name);
    const handles = variables.filter(({ name }) => name !== "xQueueRegistry")
      .flatMap((it) => it.find(({ name }) => HANDLE.test(name)));
    // CMSIS-RTOS marks a recursive mutex in the lowest bit.
    for (const it of handles) names.set((await it.number() ?? 0) >>> 1 << 1 >>> 0, it.name);
    for (const entry of variableNamed("xQueueRegistry", this.scene)?.parts() ?? []) {
      const at = await entry.number("pcQueueName");
      const name = at && await textAt(at, MAX_NAME_BYTES, this.scene.memory);
      if (name) names.set(await entry.number("xHandle") ?? 0, name);
    }
    return names;
  }

  #object(address: number, type: Type): RamObject {
    return new RamObject("", address, type, this.scene.memory);
  }
}

async function listOf(item: RamObject): Promise<number | undefined> {
  return await item.number("pxContainer") ?? await item.number("pvContainer");
}
