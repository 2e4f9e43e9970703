/**
 * Zephyr does not reset the machine of its `qemu_cortex_m3`. It reboots by a jump to its start-up
 * code, of which QEMU tells nothing, so a breakpoint at that jump counts it as a restart.
 */
import { Buffer } from "node:buffer";
import type { FlashFile } from "./flash_file.ts";
import type { Qemu } from "./process.ts";
import type { CallStub } from "./semihosting.ts";

/** It sets VTOR, loads the reset vector into r0, and ends in `bx r0`. */
const CODE = Buffer.from("c1f8080d" + "4068" + "0047", "hex");
const JUMP_BYTES = 2;

/** A breakpoint slows the code around it, so there is none at the start-up code of all firmware. */
export function rebootJumpsIn(flash: FlashFile): number[] {
  if (!flash.machine.rebootsByJump) return [];
  const bytes = Buffer.from(flash.read());
  const found = [];
  for (let at = bytes.indexOf(CODE); at >= 0; at = bytes.indexOf(CODE, at + 1)) {
    found.push(flash.range.start + at + CODE.length - JUMP_BYTES);
  }
  return found;
}

export class Jumps {
  /** While hilt has halted the core, a jump waits. */
  isHeld = false;
  #catches = false;
  #isCaught = false;

  constructor(
    private readonly qemu: Qemu,
    private readonly stub: CallStub,
    private readonly addresses: number[],
  ) {}

  /** Makes the jump that the core has stopped at, if any. */
  async take(signal: AbortSignal): Promise<void> {
    if (this.isHeld) return;
    const at = await this.stub.callerOf(signal).haltedRegisters(["pc", "r0"]);
    if (!at || !this.addresses.includes(at.pc)) return;
    await this.stub.setRegisters({ pc: at.r0 & ~1 }, signal);
    this.qemu.restarts++;
    this.#isCaught = this.#catches;
    if (!this.#isCaught) await this.qemu.ask("cont", {}, signal);
  }

  /** While it is on, a jump leaves the core halted before the start-up code. */
  async catch(isOn: boolean, signal: AbortSignal): Promise<void> {
    const isReleased = this.#isCaught && !isOn;
    [this.#catches, this.#isCaught] = [isOn, this.#isCaught && isOn];
    if (isReleased && !this.isHeld) await this.qemu.ask("cont", {}, signal);
  }
}
