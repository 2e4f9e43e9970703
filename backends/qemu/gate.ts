/**
 * A hilt that is killed between starting QEMU and tethering it would leave it paused for ever, since
 * QEMU ignores the end of its input. So QEMU first reads a setting from a pipe, and ends without it.
 */
import { linux } from "../../ffi/libc.ts";
import { onLinux } from "../../ffi/library.ts";
import { openPipe } from "../process/tree.ts";

const F_SETFD = 2;
const SETTING = new TextEncoder().encode('[chardev "gate"]\nbackend = "null"\n');

/** `start` must start and tether QEMU before it returns, with these arguments among its own. */
export function gated<T>(start: (args: string[]) => T): T {
  if (!onLinux) return start([]);
  const ends = openPipe();
  if (!ends) throw new Error("Cannot start QEMU: too many open files");
  const [output, input] = ends;
  try {
    linux.fcntl(output, F_SETFD, 0);
    const started = start(["-readconfig", `/dev/fd/${output}`, "-set", "chardev.gate.mux=off"]);
    linux.write(input, SETTING, BigInt(SETTING.length));
    return started;
  } finally {
    for (const end of ends) linux.close(end);
  }
}
