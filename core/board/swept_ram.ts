/** The RAM that is known to hold no task that gave up in an earlier boot. */
import { orUndefined } from "../attempt.ts";
import type { Image } from "../firmware/image.ts";
import { programOf } from "../firmware/program.ts";
import type { Range } from "../firmware/ranges.ts";
import type { Access } from "../rtos/leftovers.ts";

export class SweptRam {
  ranges: Range[] = [];
  /** No task has given up in the boot that is about to end, so the next needs no sweep. */
  outlastsBoot = false;

  forget(): void {
    this.ranges = [];
  }

  endBoot(): void {
    if (!this.outlastsBoot) this.forget();
    this.outlastsBoot = false;
  }

  /** Most firmware leaves nothing behind that could pass for a panic. */
  async isDueFor(image: Image): Promise<boolean> {
    if (this.ranges.length > 0 || image.format !== "elf") return false;
    const { mayHaveLeftovers } = await import("../rtos/leftovers.ts");
    return !!orUndefined(() => mayHaveLeftovers(programOf(image)));
  }

  async sweep(image: Image, ram: Access): Promise<void> {
    const { sweep } = await import("../rtos/leftovers.ts");
    this.ranges = await sweep(programOf(image), ram);
  }
}
