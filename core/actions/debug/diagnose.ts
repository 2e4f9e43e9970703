import * as z from "zod";
import type { Diagnosis } from "../../arch/diagnosis.ts";
import { wallClock } from "../../clock.ts";
import { HiltError } from "../../errors.ts";
import { type Image, unlessDamaged } from "../../firmware/image.ts";
import { programOf } from "../../firmware/program.ts";
import { SYMBOL } from "../../firmware/selection.ts";
import { decode, type Value } from "../../firmware/values.ts";
import type { Outcome } from "../../result.ts";
import type { Ended } from "../../rtos/parked.ts";
import { type Context, defineAction } from "../action.ts";
import { saveCoreDump } from "./core_dump.ts";
import { withOtherCores } from "./cores.ts";
import { examineCore, readIfPresent, whileHalted } from "./inspect.ts";
import { withTaskOfRestart } from "./next_restart.ts";
import { DEBUG_SESSION } from "./session.ts";
import { checkElf, elfPathSchema, heldElf } from "./symbol_source.ts";
import { findSymbol } from "./symbols.ts";

declare module "../../facts.ts" {
  interface Facts {
    /** Where and on which stack each task has given up, for telling an old panic from a new one. */
    panic_places?: string[];
    /** What holds the core besides those, which a diagnosis leaves out. */
    core_hold?: Pick<Diagnosis, "condition" | "endless" | "handler">;
  }
}

const MAX_MS = 20_000;
const MAX_VALUES = 6;

export const diagnose = defineAction({
  name: "diagnose",
  tool: "diagnose_target",
  description: "Says where the firmware is, and why it crashed. Leaves the core as it was.",
  kind: "debugger",
  input: z.strictObject({
    image_path: elfPathSchema.optional().describe("The ELF file. Default: the one last flashed."),
  }),
  effect: "open",
  requires: "diagnosis",
  permissions: () => ["allow_debug_execution"],
  // An image that is named is compared with the board in full, which may take long.
  deadlineMs: ({ image_path }, { config }) =>
    Math.min(config.timeout_s * 1000, image_path ? Infinity : MAX_MS),
  preflight({ image_path }, check) {
    return image_path === undefined ? undefined : checkElf(check, image_path);
  },
  run: (named, context) => look(context, named),
});

/** As a red plan's diagnosis. The dump is of the same halt, so the two agree. */
export const diagnoseAndDump: typeof diagnose = {
  ...diagnose,
  run: (named, context) => look(context, named, { dumps: true }),
};

/** For a board's health, which also goes by the registers of the last halt, and by every panic. */
export const diagnoseSuspect: typeof diagnose = {
  ...diagnose,
  run: (named, context) => look(context, named, { tellsAll: true }),
};

/** As a red plan's, where the board has restarted by itself. `task` ran then, if that is known. */
export function diagnoseRestart(task?: string): typeof diagnose {
  return {
    ...diagnose,
    async run(named, context): Promise<Outcome> {
      const now = await look(context, named, { dumps: true, awaitsRestart: task === undefined });
      const known = { ...now, summary: `In the new boot: ${now.summary}`, task };
      return task === undefined ? now : known;
    },
  };
}

async function look(
  context: Context<"debugger">,
  named?: Image,
  { dumps = false, awaitsRestart = false, tellsAll = false } = {},
): Promise<Outcome> {
  const deadline = wallClock.now() + Math.min(context.device.config.timeout_s * 1000, MAX_MS);
  const { image, note: unnamed } = await findImage(context, named);
  const main = await whileHalted(context, async (state) => {
    const { diagnosis, snapshot, ended = [], held } = await examineCore(context, image, state);
    const values = image && await allowedValues(context, image);
    const dump = dumps && snapshot ? await saveCoreDump(context, image!, snapshot, deadline) : {};
    const note = [unnamed, diagnosis.note, dump.note].filter(Boolean).join(" ") || undefined;
    // An overflow may show in its stack alone.
    const overflow = diagnosis.condition === "stack_overflow" ? [`${diagnosis.task}`] : [];
    const more = tellsAll && {
      core_registers: snapshot?.look.core.registers,
      panic_places: [...ended.map(placeOf), ...overflow],
      core_hold: held,
    };
    return { ...diagnosis, ...values && { values }, ...dump, ...more, note };
  });
  const found = awaitsRestart && image
    ? await withTaskOfRestart(context, image, main, deadline)
    : main;
  return await withOtherCores(context, image, found);
}

/** The frames within a handler come and go, but that of its caller stays. */
function placeOf({ fatal: { callers: [caller] }, frames }: Ended): string {
  return `${caller?.place.function}:${caller?.place.line}@${(caller?.frame ?? frames.at(-1)!).sp}`;
}

/** Names from another build would mislead, so without the right ELF file there are only addresses. */
async function findImage(
  context: Context<"debugger">,
  named?: Image,
): Promise<{ image?: Image; note?: string }> {
  try {
    const image = (!named && context.session(DEBUG_SESSION)?.image) ||
      await heldElf(context, named, { quick: true });
    if (programOf(image).symbols.length > 0) return { image };
    return { image, note: `Addresses only: ${image.path} is stripped.` };
  } catch (error) {
    if (!(error instanceof HiltError && /^(symbol_source|artifact|memory)_/.test(error.type))) {
      throw error;
    }
    return { note: `Addresses only. ${error.message}` };
  }
}

/** The first few small variables that the bench lists by name. */
async function allowedValues(
  context: Context<"debugger">,
  image: Image,
): Promise<Record<string, Value> | undefined> {
  const { bench } = context;
  const { allowed_symbols, max_dump_size_bytes } = bench.file.debug;
  const { littleEndian } = programOf(image).elf;
  const values: [string, Value][] = [];
  for (const name of allowed_symbols.filter((it) => SYMBOL.test(it))) {
    if (values.length === MAX_VALUES) break;
    const found = unlessDamaged(() => findSymbol(bench, image, name), undefined);
    if (!found || ["opaque", "record", "array"].includes(found.type.kind)) continue;
    const bytes = found.size <= max_dump_size_bytes &&
      await readIfPresent(context, found.address, found.size);
    if (bytes) values.push([name, decode({ ...found, bytes, littleEndian })]);
  }
  return values.length > 0 ? Object.fromEntries(values) : undefined;
}
