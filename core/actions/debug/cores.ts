/** The diagnosis of a chip that has several cores. */
import type { Diagnosis } from "../../arch/diagnosis.ts";
import { unlessUnreadable } from "../../arch/memory.ts";
import { diagnosisOf } from "../../arch/mod.ts";
import type { NamedCore } from "../../devices/probe.ts";
import { HiltError } from "../../errors.ts";
import type { Image } from "../../firmware/image.ts";
import { programOf } from "../../firmware/program.ts";
import type { Context } from "../action.ts";
import { inWorkspace, whileHalted } from "./inspect.ts";

/** Adds the other cores to the main one's diagnosis. One that has crashed leads, if that has not. */
export async function withOtherCores(
  context: Context<"debugger">,
  image: Image | undefined,
  main: Diagnosis,
): Promise<Diagnosis> {
  const [first, ...others] = await context.board().probe.cores?.(context.signal) ?? [];
  if (others.length === 0) return main;
  const all: (Diagnosis & { core: string })[] = [{ ...main, core: first.name }];
  for (const core of others) all.push({ ...await diagnose(context, image, core), core: core.name });
  const lead = all.find(hasCrashed) ?? all[0];
  const { values, core_dump } = main;
  const notes = [lead.note, lead !== all[0] && core_dump && `The core dump is of ${first.name}.`];
  return {
    ...lead,
    summary: `Core ${lead.core}: ${lead.summary}`,
    values,
    core_dump,
    note: notes.filter(Boolean).join(" ") || undefined,
    other_cores: all.filter((each) => each !== lead)
      .map(({ core, state, summary }) => ({ core, state, summary })),
  };
}

function hasCrashed({ state, condition }: Diagnosis): boolean {
  return state === "faulted" || state === "locked_up" || condition !== undefined;
}

async function diagnose(
  context: Context<"debugger">,
  image: Image | undefined,
  core: NamedCore,
): Promise<Diagnosis> {
  const { signal, bench } = context;
  const program = image && programOf(image);
  const read = (address: number, size: number) =>
    unlessUnreadable(core.read(address, size, signal));
  try {
    return await whileHalted(context, async (state) => {
      const [arch, registers] = [await core.architecture(signal), await core.registers(signal)];
      const explanation = await arch!.explain({ state, registers, read }, program);
      return inWorkspace(bench, diagnosisOf(explanation, program));
    }, core);
  } catch (error) {
    // Firmware may have stopped this core's clock, which says nothing against the others.
    if (signal.aborted || !(error instanceof HiltError)) throw error;
    return { summary: error.message };
  }
}
