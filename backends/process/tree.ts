import { libc } from "../../ffi/libc.ts";

const [SIGKILL, SIGTERM] = [9, 15];
const [O_ASYNC, O_CLOEXEC] = [0o20000, 0o2000000];
const [F_SETFL, F_SETOWN, F_SETSIG] = [4, 8, 10];

/** A child and all that it starts. Disposing kills them, and so does this process's death. */
export interface ProcessTree extends Disposable {
  /** Asks them to end. */
  terminate(): void;
}

/** Takes charge of a child that leads its own process group. */
export function adoptTree(pid: number): ProcessTree {
  // The kernel signals a pipe's owner when the other end closes, which it does however we die.
  const tether = new Int32Array(2);
  if (libc.pipe2(tether, O_CLOEXEC) !== 0) {
    libc.kill(-pid, SIGKILL);
    throw new Error("Cannot tether a child process: too many open files");
  }
  for (const end of tether) {
    libc.fcntl(end, F_SETOWN, -pid);
    libc.fcntl(end, F_SETSIG, SIGKILL);
    libc.fcntl(end, F_SETFL, O_ASYNC);
  }
  let held = true;
  return {
    terminate: () => void (held && libc.kill(-pid, SIGTERM)),
    [Symbol.dispose](): void {
      if (held) tether.forEach((end) => libc.close(end));
      held = false;
    },
  };
}

/** Whether a process exists, as far as this account can tell. */
export function isAlive(pid: number): boolean {
  return libc.kill(pid, 0) === 0;
}
