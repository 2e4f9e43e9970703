/** A diagnosis, as it is stored and as every view lays it out. A new part is added here alone. */
import * as z from "zod";
import type { ErrorType } from "../errors.ts";
import type { Value } from "../firmware/values.ts";
import { describeTasks, taskSchema } from "./task_report.ts";

declare module "../facts.ts" {
  interface Facts {
    diagnosis?: Diagnosis;
  }
}

const conditionSchema = z.enum([
  "deadlock",
  "stack_overflow",
  "assert",
  "panic",
  "masked_spin",
  "interrupt_storm",
  "stuck_handler",
]);

export type Condition = z.output<typeof conditionSchema>;

const stateSchema = z.enum(["running", "sleeping", "halted", "locked_up", "faulted"]);

/** It also picks a diagnosis out of the result of `diagnose`. */
export const diagnosisSchema = z.object({
  summary: z.string(),
  state: stateSchema,
  /** On a chip with several: the core that this is about, and a word on each of the others. */
  core: z.string(),
  other_cores: z.array(
    z.object({ core: z.string(), state: stateSchema.optional(), summary: z.string() }),
  ),
  /** What has stopped the firmware, where more is known than its `state`. */
  condition: conditionSchema,
  /** That spin or handler is not merely slow: its loop has no way out. */
  endless: z.boolean(),
  /** The interrupt whose handler keeps the core. */
  handler: z.string(),
  /** The task that the summary names. */
  task: z.string(),
  /** The core has nothing to do, so its backtrace says little. */
  idle: z.boolean(),
  /** The fault handler that is active. */
  exception: z.string(),
  function: z.string(),
  file: z.string(),
  line: z.number(),
  backtrace: z.array(z.string()),
  /** The core's or a task's may end early, at code that has no rules for unwinding. */
  backtrace_cut: z.boolean(),
  /** A stack has traces of a panic's handler, which may be of a call that is over. */
  panic_suspected: z.boolean(),
  /** Where a task gave up, if its stack may be of this boot or of an earlier one. */
  undated_panic: z.string(),
  /** The status registers in hex, and under `causes` each flag that is set, in words. */
  fault: z.record(z.string(), z.string().or(z.array(z.string()))),
  values: z.record(z.string(), z.custom<Value>()),
  tasks: z.array(taskSchema),
  core_dump: z.object({
    /** In the run's folder, as is `elf`. */
    file: z.string(),
    elf: z.string(),
    /** What GDB's threads are, in their order. */
    threads: z.array(z.string()),
    /** Its limits of time or size have left memory out. */
    partial: z.boolean().optional(),
  }),
  /** Why it says less than it might. */
  note: z.string(),
  /** Where mending the firmware would not help. */
  next_step: z.string(),
  /** Why there is only a summary. */
  error_type: z.custom<ErrorType>(),
  permission: z.string(),
}).partial().required({ summary: true });

export type Diagnosis = z.output<typeof diagnosisSchema>;

/** What stands under its summary. A part may have no lines. A `terse` one has no fine print. */
export function detailsOf(
  { backtrace = [], fault, values = {}, tasks = [], other_cores = [], note }: Omit<
    Diagnosis,
    "summary"
  >,
  { terse = false } = {},
): [label: string, lines: string[]][] {
  const { causes = [], ...registers } = fault ?? {};
  const hex = Object.entries(registers).map(([name, value]) => `${name.toUpperCase()} ${value}`);
  const finePrint = (line?: string): string[] => line && !terse ? [line] : [];
  return [
    ["backtrace", backtrace],
    ["fault", [causes, finePrint(hex.join(", "))].flat()],
    ["tasks", describeTasks(tasks)],
    ["cores", other_cores.map(({ core, summary }) => `${core}: ${summary}`)],
    ["values", Object.entries(values).map(([name, value]) => `${name} = ${value}`)],
    ["note", finePrint(note)],
  ];
}
