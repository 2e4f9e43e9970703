/** Says why firmware has stopped, from what its core, its kernel and its tasks show. */
import type { Architecture, HaltedCore } from "../arch/arch.ts";
import {
  type Call,
  describeCall,
  describeFrames,
  describeSource,
  type Frame,
  ownCall,
} from "../arch/backtrace_text.ts";
import type { Diagnosis } from "../arch/diagnosis.ts";
import { Memory } from "../arch/memory.ts";
import { diagnosisOf } from "../arch/mod.ts";
import { quoteTask } from "../arch/task_report.ts";
import { isLibrary } from "../firmware/libraries.ts";
import type { Program } from "../firmware/program.ts";
import { isCut } from "./cut_backtraces.ts";
import { type DeadEnd, findDeadEnd } from "./dead_ends.ts";
import { type Endings, findEndings, hasCrashed } from "./endings.ts";
import type { Fatal } from "./fatal.ts";
import { type Again, findHog, type Hold, type Look, watchCore } from "./hold.ts";
import type { Scene } from "./kernel.ts";
import { findStandstill } from "./locks.ts";
import type { Ended, Search } from "./parked.ts";
import { readTasks, reportOf, type Task, type Tasks } from "./tasks.ts";

const CALL_BYTES = 4;

/** What a diagnosis was made from. It holds for as long as the core stays halted. */
export interface Snapshot extends Tasks {
  look: Look;
  scene: Scene;
}

export interface Examined {
  diagnosis: Diagnosis;
  snapshot?: Snapshot;
  /** Every task that has given up, of which the diagnosis names one. */
  ended?: Ended[];
  /** What holds the core besides those. */
  held?: Found;
}

type Found = Partial<Diagnosis> & Pick<Diagnosis, "summary">;

export async function diagnoseFirmware(
  arch: Architecture,
  first: HaltedCore,
  program?: Program,
  again?: Again,
  search: Search = { swept: [] },
): Promise<Examined> {
  const { contexts } = arch;
  const initial: Look = { ...await arch.explain(first, program), core: first };
  if (!contexts || !program) {
    const idle = initial.state === "sleeping" && { idle: true };
    return { diagnosis: { ...diagnosisOf(initial, program), ...idle } };
  }

  const { look, hold } = await watchCore(arch, initial, program, again);
  const { core } = look;
  const scene = { contexts, program, memory: new Memory(core.read, arch.isMemory) };
  const snapshot = { ...await readTasks(core.registers, look.frames, scene), look, scene };
  const { tasks, gap } = snapshot;
  const plain = diagnosisOf({ ...look, frames: throughSwitch(snapshot) }, program);
  const end = hasCrashed(look)
    ? undefined
    : await findDeadEnd(core, look.frames, contexts, program);
  const { fatal, waiting, parked, all: ended, isSuspected } = await findEndings(
    arch,
    snapshot,
    { end, hold },
    search,
  );
  const holding = end ? explainDeadEnd(snapshot, end) : hold && explainHold(snapshot, hold);
  // Code that has given up holds the core too, and only an interrupt's handler can come on top of it.
  const held = !fatal || holding?.handler && !fatal.callers[0]?.frame.handler ? holding : undefined;
  const found = await explainTrapped(snapshot) ?? explainOverflow(snapshot, plain, fatal) ??
    (fatal || hasCrashed(look) ? explainEnd(snapshot, plain, fatal) : undefined) ??
    explainWaitingEnd(waiting, scene) ?? explainParked(parked?.tasks ?? [], scene) ?? held ??
    explainTasks(snapshot, plain);
  const undated = parked?.undated.at(0);
  const undated_panic = undated && describeFatal(undated.fatal, scene)[0].summary;
  const doubt = undated_panic && `${undated_panic}, in this boot or an earlier one.`;
  const several = describeSeveral(ended, held, scene);
  const note = [several, doubt, plain.note, gap].filter(Boolean).join(" ");
  const diagnosis = {
    ...plain,
    ...found,
    ...tasks.length > 0 && { tasks: tasks.map((task) => reportOf(task, tasks, program)) },
    ...[look, ...tasks].some(({ frames }) => isCut(frames, program)) && { backtrace_cut: true },
    ...isSuspected && { panic_suspected: true },
    ...undated_panic && { undated_panic },
    ...note && { note },
  };
  return { diagnosis, snapshot, ended, held };
}

/** A kernel's switch keeps its way back in the task's context, so only that leads to the task. */
function throughSwitch({ look: { frames }, tasks }: Snapshot): Frame[] {
  const { handler } = frames.at(-1)!;
  const [first, ...rest] = handler && runningOf(tasks)?.frames || [];
  return first ? [...frames, { ...first, interruptedBy: handler }, ...rest] : frames;
}

/** A task whose fault handler has let the kernel switch. Its stack pointer would pass for an overflow. */
async function explainTrapped(
  { kernel, tasks, look, scene }: Snapshot,
): Promise<Found | undefined> {
  const { contexts, memory, program } = scene;
  if (!contexts.isHeldByTrap || tasks.length === 0) return undefined;
  const { trapped } = await kernel!.glance(scene);
  for (const { address, name, saved, state } of tasks) {
    const isHeld = address === trapped || saved && state !== "running" &&
        await contexts.isHeldByTrap(look.core.registers, saved, memory, program);
    if (!isHeld) continue;
    const summary = `Held in the trap handler, in task ${quoteTask(name)}: ` +
      "the kernel has switched out of it, which overwrote its cause";
    return { summary, state: "faulted", task: name, ...placeOf() };
  }
}

function explainWaitingEnd([first]: Endings["waiting"], scene: Scene): Found | undefined {
  if (!first) return undefined;
  const { name, frames, fatal } = first;
  const [found] = describeFatal(fatal, scene);
  const summary = `${found.summary}, in task ${quoteTask(name)}`;
  return { ...found, summary, task: name, backtrace: describeFrames(frames, scene.program) };
}

/** The same, under a kernel whose tasks have no names for hilt. */
function explainParked([first]: Ended[], scene: Scene): Found | undefined {
  if (!first) return undefined;
  const { fatal, frames } = first;
  const [[found], backtrace] = [describeFatal(fatal, scene), describeFrames(frames, scene.program)];
  return { ...found, summary: `${found.summary}, in a task that waits`, backtrace };
}

/** A summary names only one, which may be a panic that a plan has allowed. */
function describeSeveral(
  ended: Ended[],
  held: Found | undefined,
  scene: Scene,
): string | undefined {
  const found = [
    ...ended.map(({ fatal }) => describeFatal(fatal, scene)[0]),
    ...held ? [held] : [],
  ];
  const all = new Set(found.map(({ summary }) => summary));
  return all.size > 1 ? `Several things are wrong. ${[...all].join(". ")}.` : undefined;
}

/** An overflow comes first, since it explains the crash or the assert that follows from it. */
function explainOverflow(snapshot: Snapshot, plain: Diagnosis, fatal?: Fatal): Found | undefined {
  const { tasks, look, scene: { program } } = snapshot;
  const isReported = fatal?.condition === "stack_overflow" || look.isOfTask;
  // The others may have been damaged by the one that runs.
  const suspects = [runningOf(tasks), ...tasks].filter((it) => it !== undefined);
  const task = suspects.find(({ free }) => free! < 0) ??
    suspects.find(({ headroom, free, state }) =>
      headroom === 0 && free !== undefined || isReported && state === "running"
    );
  if (!task) return undefined;
  // A task that is within its stack again has left the guilty call.
  const call = task.free! < 0 || task.state === "running"
    ? ownCall(task.frames, program)
    : undefined;
  const link = task.free! < 0 ? " in" : ", noticed in";
  const isSequel = !isReported && (fatal || hasCrashed(look));
  return {
    summary: `Stack overflow of task ${quoteTask(task.name)}` +
      (call?.place.function ? `${link} ${describeCall(call)}` : "") +
      (isSequel ? `. Then: ${explainEnd(snapshot, plain, fatal).summary}` : ""),
    condition: "stack_overflow",
    task: task.name,
    ...placeOf(call),
  };
}

/** A fault, or code that gave up. */
function explainEnd({ tasks, look, scene }: Snapshot, plain: Diagnosis, fatal?: Fatal): Found {
  if (!fatal || !fatal.what && look.exception) {
    const summary = fatal?.reason ? `${plain.summary} (${fatal.reason})` : plain.summary;
    return inTask({ summary }, look.frame?.handler, tasks);
  }
  const [found, own] = describeFatal(fatal, scene);
  return inTask(found, (own?.frame ?? look.frames[0]).handler, tasks);
}

/** Also gives the call that it blames. */
function describeFatal(
  { condition, what = "Zephyr halted", callers }: Fatal,
  scene: Scene,
): [Found, Call | undefined] {
  const own = callers.find(({ place }) => !isLibrary(place, scene.program)) ?? callers[0];
  // An assert's loop may count as part of the port's code that masks interrupts just before it.
  const first = callers.find(({ place }) => !place.file?.endsWith("portmacro.h")) ?? own;
  const others = own && condition ? linesSharing(condition === "assert" ? first : own, scene) : [];
  const doubt = others.length > 0 ? ` (or line ${others.join(" or ")}: they share code)` : "";
  const where = !own
    ? ""
    : condition === "assert" && own !== first && first.place.line
    ? ` at ${describeSource(first.place)}${doubt}, called from ${describeCall(own)}`
    : ` in ${describeCall(own)}${doubt}`;
  return [{ summary: what + where, condition: condition ?? "panic", ...placeOf(own) }, own];
}

/** An optimiser may merge a function's asserts or panics, and then the line of the merged code is any one's. */
function linesSharing({ frame, place }: Call, { contexts, program }: Scene): number[] {
  const lines = new Set(
    contexts.branchesTo(frame.address - (frame.isReturn ? CALL_BYTES : 0), program).flatMap((at) =>
      program.placesAt(at).find((it) => it.function === place.function)?.line ?? []
    ),
  );
  return lines.size > 1
    ? [...lines].filter((line) => line !== place.line).sort((a, b) => a - b)
    : [];
}

function explainDeadEnd(snapshot: Snapshot, { frames, isEndless }: DeadEnd): Found {
  const [{ handler }, call] = [frames[0], ownCall(frames, snapshot.scene.program)!];
  const found = handler ? describeHog(snapshot, handler, call) : describeSpin(snapshot, call);
  return { ...found, ...isEndless && { endless: true } };
}

/** A core that no look has found free. */
function explainHold(snapshot: Snapshot, { looks }: Hold): Found | undefined {
  const { look, scene } = snapshot;
  if (!looks.every(({ frames }) => frames[0].handler)) {
    return describeSpin(snapshot, ownCall(look.frames, scene.program)!);
  }
  const hog = findHog(looks, scene);
  return hog && describeHog(snapshot, hog.handler, hog.call, hog.ending);
}

function describeSpin({ tasks }: Snapshot, call: Call): Found {
  const summary = `Spinning with interrupts masked in ${describeCall(call)}`;
  return inTask({ summary, condition: "masked_spin", ...placeOf(call) }, call.frame.handler, tasks);
}

/** A handler keeps the core, by never `ending` or by firing again at once. */
function describeHog({ tasks }: Snapshot, handler: string, call: Call, ending = false): Found {
  const task = runningOf(tasks)?.name;
  const victim = task === undefined ? "the main program" : `task ${quoteTask(task)}`;
  const what = ending ? `Interrupt storm: ${handler} keeps firing` : `${handler} keeps the core`;
  return {
    summary: `${what}, in ${describeCall(call)}, so ${victim} cannot run`,
    condition: ending ? "interrupt_storm" : "stuck_handler",
    handler,
    ...task !== undefined && { task },
    ...placeOf(call),
  };
}

/** The core itself is well. */
function explainTasks({ tasks, look }: Snapshot, plain: Diagnosis): Found {
  const { handler } = look.frames[0];
  const running = runningOf(tasks);
  const isIdle = !handler && (running ? running.isIdle : look.state === "sleeping");
  const idle = isIdle && { idle: true };
  const standstill = findStandstill(tasks);
  if (standstill) {
    const { summary, isDeadlock } = standstill;
    return { summary, ...isDeadlock && { condition: "deadlock" as const }, ...placeOf(), ...idle };
  }
  const allWait = tasks.every(({ isIdle, state }) => isIdle || state !== "ready");
  if (running && isIdle && allWait && look.state !== "halted") {
    return { summary: "Idle: every task waits", ...idle };
  }
  return { ...inTask({ summary: plain.summary }, undefined, tasks), ...idle };
}

/** Adds the task that runs to a finding about its code, or about a `handler` that interrupted it. */
function inTask(found: Found, handler: string | undefined, tasks: Task[]): Found {
  const task = runningOf(tasks)?.name;
  if (task === undefined) return found;
  const link = handler ? `while ${handler} interrupted` : "in";
  return { ...found, summary: `${found.summary}, ${link} task ${quoteTask(task)}`, task };
}

function runningOf(tasks: Task[]): Task | undefined {
  return tasks.find(({ state }) => state === "running");
}

/** Replaces the place where the core happens to stand. */
function placeOf(call?: Call): Pick<Diagnosis, "function" | "file" | "line"> {
  return { function: call?.place.function, file: call?.place.file, line: call?.place.line };
}
