import { adoptGroup, tetherGroup } from "./group.ts";
import { adoptJob } from "./job.ts";

/**
 * A child and all that it starts. Disposing kills them. So does this process's death, except on
 * macOS, whose kernel offers no way.
 */
export interface ProcessTree extends Disposable {
  /** Asks them to end. Windows cannot ask, and kills them. */
  terminate(): void;
}

/** Takes charge of a child that has just been started with `detached`. */
export function adoptTree(pid: number): ProcessTree {
  if (Deno.build.os === "windows") return adoptJob(pid);
  return Deno.build.os === "linux" ? tetherGroup(pid) : adoptGroup(pid);
}
