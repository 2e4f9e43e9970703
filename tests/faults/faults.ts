/** What goes wrong during a run. Each fault resolves to what ends it. */
import { statfsSync } from "node:fs";
import { eventually, type Process, sh } from "../support/mod.ts";
import type { BoardName } from "./boards.ts";
import { DISK_BYTES, type Stage } from "./stage.ts";

export interface Scene {
  stage: Stage;
  hilt: Process;
  /** From 0 up to 1. */
  random(): number;
}

type Mend = () => unknown;

export interface Fault {
  /** How often it is drawn on each board. */
  weights: Partial<Record<BoardName, number>>;
  /** Only a timeout can notice it, and silence may then be taken for the firmware's. */
  isSilent?: true;
  /** Resolves to undefined when its victim is not there. */
  strike(scene: Scene): Promise<Mend | undefined> | Mend | undefined;
}

const NOTHING: Mend = () => {};
const EVERYWHERE = { pty: 16, socket: 12, qemu: 5, openocd: 1 };

export const FAULTS: Record<string, Fault> = {
  "SIGKILL": { weights: EVERYWHERE, strike: ({ hilt }) => signal(hilt.pid, "SIGKILL") },
  "SIGTERM": { weights: EVERYWHERE, strike: ({ hilt }) => signal(hilt.pid, "SIGTERM") },
  "debugger dies": {
    weights: { qemu: 7, openocd: 2 },
    strike: async ({ hilt }) => signal(await debuggerOf(hilt), "SIGKILL"),
  },
  "debugger hangs": {
    weights: { qemu: 1, openocd: 1 },
    isSilent: true,
    strike: async ({ hilt }) => signal(await debuggerOf(hilt), "SIGSTOP"),
  },
  "probe dies": { weights: { openocd: 1 }, strike: unplug },
  "probe hangs": {
    weights: { openocd: 1 },
    isSilent: true,
    strike({ stage: { board } }) {
      signal(board.probePid!(), "SIGSTOP");
      return () => signal(board.probePid!(), "SIGCONT");
    },
  },
  "port vanishes": { weights: { pty: 18, socket: 12 }, strike: unplug },
  "full disk": {
    weights: EVERYWHERE,
    strike({ stage: { ws }, random }) {
      const disks = [[ws.stateRoot], [ws.path("out")], [ws.stateRoot, ws.path("out")]];
      const fillers = disks[Math.floor(random() * 3)]
        .map((folder) => fill(folder, Math.floor(random() ** 2 * 4)));
      return () => fillers.forEach((path) => Deno.removeSync(path));
    },
  },
  "read-only state": {
    weights: EVERYWHERE,
    // Linux will not remount a disk with files open for writing, so those stay writable.
    async strike({ stage: { ws } }) {
      await sh("mount", ["-o", "bind,ro", ws.stateRoot, ws.stateRoot]);
      return () => sh("umount", ["--lazy", ws.stateRoot]);
    },
  },
};

async function unplug({ stage: { board } }: Scene): Promise<Mend> {
  await board.unplug!();
  return () => board.replug!();
}

function signal(pid: number | undefined, name: Deno.Signal): Mend | undefined {
  try {
    if (pid === undefined) return undefined;
    Deno.kill(pid, name);
    return NOTHING;
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** Waits for it to start, unless hilt ends first. */
async function debuggerOf(hilt: Process): Promise<number | undefined> {
  let isOver = false;
  hilt.finished().catch(() => {}).then(() => isOver = true);
  await eventually(() => isOver || childOf(hilt.pid));
  return isOver ? undefined : childOf(hilt.pid);
}

function childOf(pid: number): number | undefined {
  try {
    const tasks = [...Deno.readDirSync(`/proc/${pid}/task`)];
    const lists = tasks.map(({ name }) =>
      Deno.readTextFileSync(`/proc/${pid}/task/${name}/children`)
    );
    const child = parseInt(lists.join(" "));
    // Until its exec, a child is still a copy of hilt.
    return /^(openocd|qemu)/.test(Deno.readTextFileSync(`/proc/${child}/comm`)) ? child : undefined;
  } catch {
    return undefined;
  }
}

/** Takes all but some pages of one of the stage's own disks. Returns the file that has them. */
function fill(folder: string, pagesLeft: number): string {
  const { blocks, bsize } = statfsSync(folder);
  if (blocks * bsize > DISK_BYTES) throw new Error(`${folder} is not a small disk of our own`);
  const path = `${folder}/filler`;
  using file = Deno.openSync(path, { createNew: true, write: true });
  try {
    while (true) file.writeSync(new Uint8Array(1 << 20));
  } catch { /* It is full. */ }
  file.truncateSync(file.statSync().size - pagesLeft * bsize);
  return path;
}
