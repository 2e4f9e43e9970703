import { join } from "node:path";
import type { Host } from "../../core/devices/host.ts";
import type { Segment } from "../../core/firmware/image.ts";
import { exists } from "../../core/paths.ts";
import type { Range } from "../debugger/segments.ts";
import type { Machine } from "./machines.ts";

/** A machine's flash between commands: a raw copy of all of it, in the device's folder. */
export class FlashFile {
  readonly name: string;
  readonly range: Range;

  constructor(machineName: string, readonly machine: Machine, readonly host: Host) {
    const size = machine.sectors.reduce((sum, sector) => sum + sector);
    this.name = `${machineName}.flash`;
    this.range = { start: machine.flashAddress, end: machine.flashAddress + size };
  }

  get isBlank(): boolean {
    return !exists(this.#path);
  }

  read(): Uint8Array {
    const flash = new Uint8Array(this.range.end - this.range.start).fill(0xff);
    if (!this.isBlank) flash.set(Deno.readFileSync(this.#path).subarray(0, flash.length));
    return flash;
  }

  /** Erases the sectors that the segments touch and keeps the others, as a chip does. */
  program(segments: Segment[]): void {
    const flash = this.read();
    const placed = segments.map(({ address, bytes }) => ({
      at: address - this.range.start,
      bytes,
    }));
    let start = 0;
    for (const size of this.machine.sectors) {
      const end = start + size;
      if (placed.some(({ at, bytes }) => at < end && at + bytes.length > start)) {
        flash.fill(0xff, start, end);
      }
      start = end;
    }
    for (const { at, bytes } of placed) flash.set(bytes, at);
    Deno.writeFileSync(`${this.#path}.new`, flash);
    Deno.renameSync(`${this.#path}.new`, this.#path);
  }

  get #path(): string {
    return join(this.host.folder(), this.name);
  }
}
