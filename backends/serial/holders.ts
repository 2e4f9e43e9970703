/** Finds out on Linux who else has a port open. Two readers would each get a part of its bytes. */
import { basename } from "node:path";
import { HiltError } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import { readAttribute } from "../../ffi/descriptor.ts";
import { listFolder, readLink } from "../../ffi/paths.ts";
import { isExclusive, lock } from "../../ffi/tty.ts";

export interface Holder {
  pid: number;
  program: string;
}

export function ptyNumberOf(path: string): string | undefined {
  return path.match(/^\/dev\/pts\/(\d+)$/)?.[1];
}

export function busy(path: string, holder?: Holder): HiltError {
  if (!holder) return new HiltError("com_port_busy", `Another program has ${path} open.`);
  const name = `${printable(holder.program)} (pid ${holder.pid})`;
  return new HiltError("com_port_busy", `${name} has ${path} open.`, { holder });
}

/** Locks a device that has just been opened, unless another program has. */
export function claim(path: string, fd: number): void {
  if (isExclusive(fd)) throw busy(path);
  lock(fd);
}

/** Sees the processes of this account, or all as root, and any that made a UUCP lock file. */
export function holderOf(path: string): Holder | undefined {
  const pids = listFolder("/proc").filter((name) => /^\d+$/.test(name) && name !== `${Deno.pid}`);
  const locker = readAttribute(`/var/lock/LCK..${basename(path)}`)?.match(/^\d+/)?.[0];
  const pid = pids.find((pid) => Number(pid) === Number(locker) || holds(pid, path));
  if (pid) return { pid: Number(pid), program: readAttribute(`/proc/${pid}/comm`) ?? "a program" };
}

function holds(pid: string, path: string): boolean {
  const files = listFolder(`/proc/${pid}/fd`)
    .map((fd) => ({ fd, target: readLink(`/proc/${pid}/fd/${fd}`) }));
  const opened = files.filter(({ target }) => target === path);
  const pty = ptyNumberOf(path);
  if (opened.length === 0 || pty === undefined) return opened.length > 0;

  // A container numbers its ptys afresh.
  if (readLink(`/proc/${pid}/ns/mnt`) !== readLink("/proc/self/ns/mnt")) return false;
  // The program that plays the board, such as socat, keeps our end open too and does not read it.
  return !files.some(({ fd, target }) => {
    if (!target?.endsWith("/ptmx")) return false;
    const index = readAttribute(`/proc/${pid}/fdinfo/${fd}`)?.match(/^tty-index:\s*(\d+)/m)?.[1];
    // Not every kernel says which pty it is.
    return index === undefined || index === pty;
  });
}
