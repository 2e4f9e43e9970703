/** Looks at /dev, /sys and /proc on Linux, which Deno's own calls refuse inside a sandbox. */
import { bindLinux, cString, readString } from "./system.ts";

const libc = bindLinux({
  closedir: { parameters: ["usize"], result: "i32" },
  opendir: { parameters: ["buffer"], result: "usize" },
  readdir: { parameters: ["usize"], result: "usize" },
  readlink: { parameters: ["buffer", "buffer", "usize"], result: "i32" },
  realpath: { parameters: ["buffer", "buffer"], result: "usize" },
});

const NAME_OFFSET_IN_DIRENT = 19n;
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
