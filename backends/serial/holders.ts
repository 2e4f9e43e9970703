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

interface OpenFile {
  pid: string;
  fd: string;
  target?: string;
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
  const pids = listFolder("/proc").filter((name) => /^\d+$/.test(name));
  const files = pids.flatMap((pid) =>
    listFolder(`/proc/${pid}/fd`)
      .map((fd) => ({ pid, fd, target: readLink(`/proc/${pid}/fd/${fd}`) }))
  );
  const pty = ptyNumberOf(path);
  const opened = files.filter(({ target }) => target === path);
  const readers = pty === undefined ? opened : readersOfPty(pty, opened, files);
  const locker = readAttribute(`/var/lock/LCK..${basename(path)}`)?.match(/^\d+/)?.[0];
  const pid = [...readers.map(({ pid }) => pid), ...pids.filter((pid) => +pid === Number(locker))]
    .find((pid) => +pid !== Deno.pid);
  if (pid) return { pid: +pid, program: readAttribute(`/proc/${pid}/comm`) ?? "a program" };
}

/** What plays the board, such as socat, keeps our end open unread, and its children inherit that. */
function readersOfPty(pty: string, opened: OpenFile[], files: OpenFile[]): OpenFile[] {
  const infoOf = ({ pid, fd }: OpenFile): string | undefined =>
    readAttribute(`/proc/${pid}/fdinfo/${fd}`);
  // Not every kernel says which pty a master belongs to.
  const masters = files.filter((file) =>
    file.target?.endsWith("/ptmx") &&
    (infoOf(file)?.match(/^tty-index:\s*(\d+)/m)?.[1] ?? pty) === pty
  );
  const kept = opened.filter(({ pid }) => masters.some((master) => master.pid === pid));
  return opened.filter((file) =>
    !kept.some((own) => own.fd === file.fd && infoOf(own) === infoOf(file)) &&
    // A container numbers its ptys afresh.
    readLink(`/proc/${file.pid}/ns/mnt`) === readLink("/proc/self/ns/mnt")
  );
}
