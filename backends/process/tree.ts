import { linux, posix } from "../../ffi/libc.ts";
import { adoptJob } from "./job.ts";

const SIGKILL = 9;
const [O_ASYNC, O_CLOEXEC] = [0o20000, 0o2000000];
const [F_SETFL, F_SETOWN, F_SETSIG] = [4, 8, 10];

export interface Tree extends Disposable {
  /** While it is spared, it outlives this process's death. Windows offers no way. */
  spare?(isSpared: boolean): void;
}

/**
 * Takes charge of a child that has just been started with `detached`, and of all that it starts.
 * Disposing kills them. So does this process's death, except on macOS, whose kernel offers no way.
 */
export function adoptTree(pid: number): Tree {
  if (Deno.build.os === "windows") return adoptJob(pid);
  return Deno.build.os === "linux" ? tetherGroup(pid) : { ...adoptGroup(pid), spare() {} };
}

/** The group that a child leads. Sends nothing after `kill`: its number may then go to another. */
export function adoptGroup(
  pid: number,
  kill: () => void = () => posix.kill(-pid, SIGKILL),
): Disposable {
  let held = true;
  return {
    [Symbol.dispose](): void {
      if (held) kill();
      held = false;
    },
  };
}

/** The ends of a new pipe, which no child inherits. Undefined if too many files are open. */
export function openPipe(): [reading: number, writing: number] | undefined {
  const ends = new Int32Array(2);
  return linux.pipe2(ends, O_CLOEXEC) === 0 ? [ends[0], ends[1]] : undefined;
}

/** Linux signals a pipe's owner when the other end closes, which it does however we die. */
function tetherGroup(pid: number): Tree {
  const tether = openPipe();
  if (!tether) {
    posix.kill(-pid, SIGKILL);
    throw new Error("Cannot tether a child process: too many open files");
  }
  const ends = [...tether];
  function spare(isSpared: boolean): void {
    for (const end of ends) linux.fcntl(end, F_SETFL, isSpared ? 0 : O_ASYNC);
  }
  for (const end of ends) {
    linux.fcntl(end, F_SETOWN, -pid);
    linux.fcntl(end, F_SETSIG, SIGKILL);
  }
  spare(false);
  function kill(): void {
    spare(false);
    for (const end of ends.splice(0)) linux.close(end);
  }
  return { ...adoptGroup(pid, kill), spare };
}
