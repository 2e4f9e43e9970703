import * as z from "zod";
import { quoteTask, type TaskReport } from "../../arch/task_report.ts";
import { HiltError } from "../../errors.ts";
import type { Image } from "../../firmware/image.ts";
import type { Outcome } from "../../result.ts";
import { findStandstill } from "../../rtos/locks.ts";
import { count } from "../../text.ts";
import { type Context, defineAction } from "../action.ts";
import { examineCore, whileHalted } from "./inspect.ts";
import { DEBUG_SESSION } from "./session.ts";
import { checkElf, elfPathSchema, heldElf } from "./symbol_source.ts";

declare module "../../facts.ts" {
  interface Facts {
    tasks?: TaskReport[];
  }
}

/** The kernel may be starting, or moving a task from one list to another. */
const RETRY_PAUSES_MS = [10, 40, 150, 300];
/** A task that was halted as it began to wait may not have its timeout yet. */
const CONFIRM_MS = 10;

interface Listing {
  tasks: TaskReport[];
  /** Why there may be more of them. */
  gap?: string;
  toKnowAll: string;
  /** Names a cycle of waits that no timeout ends. */
  deadlock?: string;
}

export const readTasks = defineAction({
  name: "read_tasks",
  description:
    "Lists the tasks of FreeRTOS or Zephyr, and checks for a deadlock and for stack headroom.",
  kind: "debugger",
  input: z.strictObject({
    min_headroom_bytes: z.int().min(1).optional()
      .describe("The bytes of its stack that every task must have left unused so far."),
    image_path: elfPathSchema.optional().describe("The ELF file. Default: the one last flashed."),
  }),
  effect: "open",
  requires: "diagnosis",
  permissions: () => ["allow_debug_execution"],
  claims: ({ min_headroom_bytes }) => min_headroom_bytes !== undefined,
  label: ({ min_headroom_bytes: min }) => min ? `headroom of ${count(min, "byte")} or more` : "",
  preflight: ({ min_headroom_bytes: min, image_path }, check) => ({
    min,
    named: image_path === undefined ? undefined : checkElf(check, image_path),
  }),
  async run({ min, named }, context) {
    const image = (!named && context.session(DEBUG_SESSION)?.image) ||
      await heldElf(context, named);
    let listing = await list(context, image);
    for (const ms of RETRY_PAUSES_MS) {
      if (!listing.gap) break;
      await context.clock().wait(ms, context.signal);
      listing = await list(context, image);
    }
    if (listing.deadlock) {
      await context.clock().wait(CONFIRM_MS, context.signal);
      const again = await list(context, image);
      if (again.deadlock === listing.deadlock) {
        throw new HiltError("tasks_deadlocked", `${again.deadlock}.`, { tasks: again.tasks });
      }
    }
    const { tasks, gap, toKnowAll } = listing;
    if (tasks.length === 0) throw new HiltError("tasks_unknown", gap ?? "No task was found.");
    const least = tasks.filter((it) => it.headroom_bytes !== undefined)
      .sort((a, b) => a.headroom_bytes! - b.headroom_bytes!);
    const outcome: Outcome = {
      summary: count(tasks.length, "task") +
        (least[0] ? `; the least headroom is ${describeHeadroom(least[0])}.` : "."),
      tasks,
      ...gap && { warnings: [gap] },
    };
    if (min === undefined) return outcome;

    const short = least.filter((it) => it.headroom_bytes! < min).map(describeHeadroom);
    if (short.length > 0) {
      throw new HiltError(
        "comparator_unmet",
        `A stack's headroom is only ${short.join(", and ")}.`,
        {
          tasks,
          expected: `a headroom of ${count(min, "byte")} or more in every task`,
          next_step: "Give the task a larger stack, or find what uses so much of it.",
        },
      );
    }
    const unknown = tasks.find((it) => it.headroom_bytes === undefined && it.state !== "ended");
    if (!unknown && !gap) return outcome;
    const summary = unknown
      ? `The headroom of task ${quoteTask(unknown.name)} is unknown.`
      : `Not every task is known. ${gap}`;
    throw new HiltError("tasks_unknown", summary, { tasks, next_step: toKnowAll });
  },
});

async function list(context: Context<"debugger">, image: Image): Promise<Listing> {
  const { diagnosis: { tasks = [] }, snapshot } = await whileHalted(
    context,
    () => examineCore(context, image),
  );
  if (snapshot?.kernel) {
    const standstill = findStandstill(snapshot.tasks);
    const deadlock = standstill?.isDeadlock ? standstill.summary : undefined;
    return { tasks, gap: snapshot.gap, toKnowAll: snapshot.kernel.toKnowAll, deadlock };
  }
  throw new HiltError(
    "not_supported",
    `${image.path} has the symbols of neither FreeRTOS nor Zephyr.`,
    {
      next_step: "Name the ELF file from before it was stripped, or leave out this step.",
    },
  );
}

function describeHeadroom({ name, headroom_bytes }: TaskReport): string {
  return `${count(headroom_bytes!, "byte")}, in task ${quoteTask(name)}`;
}
