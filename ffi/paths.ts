/** Looks at /dev, /sys and /proc on Linux, which Deno's own calls refuse inside a sandbox. */
import { bindLinux, cString, readString } from "./system.ts";

const libc = bindLinux({
  access: { parameters: ["buffer", "i32"], result: "i32" },
  closedir: { parameters: ["usize"], result: "i32" },
  opendir: { parameters: ["buffer"], result: "usize" },
  readdir: { parameters: ["usize"], result: "usize" },
  readlink: { parameters: ["buffer", "buffer", "usize"], result: "i32" },
  realpath: { parameters: ["buffer", "buffer"], result: "usize" },
  // Since glibc 2.28. Unlike that of `stat`, its structure is the same on every processor.
  statx: { parameters: ["i32", "buffer", "i32", "u32", "buffer"], result: "i32", optional: true },
});

const NAME_OFFSET_IN_DIRENT = 19n;
const [AT_FDCWD, STATX_TYPE, RDEV_MAJOR_WORD, RDEV_MINOR_WORD] = [-100, 1, 32, 33];
const scratch = new Uint8Array(4096); // PATH_MAX
const decoder = new TextDecoder();

/** The names in a folder, or none if it cannot be read. */
export function listFolder(path: string): string[] {
  const folder = libc.opendir(cString(path));
  if (folder === 0n) return [];
  const names = [];
  for (let entry; (entry = libc.readdir(folder));) {
    names.push(readString(entry + NAME_OFFSET_IN_DIRENT)!);
  }
  libc.closedir(folder);
  return names.filter((name) => name !== "." && name !== "..");
}

export function readLink(path: string): string | undefined {
  const length = libc.readlink(cString(path), scratch, BigInt(scratch.length));
  return length < 0 ? undefined : decoder.decode(scratch.subarray(0, length));
}

export function realPath(path: string): string | undefined {
  if (libc.realpath(cString(path), scratch) === 0n) return undefined;
  return decoder.decode(scratch.subarray(0, scratch.indexOf(0)));
}

/** A device node's "major:minor". */
export function deviceNumberOf(path: string): string | undefined {
  const status = new Uint32Array(64);
  if (libc.statx?.(AT_FDCWD, cString(path), 0, STATX_TYPE, status) !== 0) return undefined;
  return `${status[RDEV_MAJOR_WORD]}:${status[RDEV_MINOR_WORD]}`;
}

export function mayReadAndWrite(path: string): boolean {
  const [R_OK, W_OK] = [4, 2];
  return libc.access(cString(path), R_OK | W_OK) === 0;
}
