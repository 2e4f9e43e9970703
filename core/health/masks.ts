/** Whether a running core keeps interrupts masked. Only a simulator shows that without a halt. */
import { sampleRegisters } from "../actions/debug/sample_registers.ts";
import type { CoreRegisters } from "../arch/arch.ts";
import type { Device } from "../bench/bench.ts";
import type { Turn } from "../gate/gate.ts";
import { forLook, haltFor, staysSo } from "./reach.ts";
import type { Suspicion, Suspicions } from "./suspicion.ts";
import type { Watch } from "./watch.ts";

/** Firmware that sleeps or idles for most of the time is seldom at work at each of these looks. */
const AWAKE_PAUSES_MS = [1, 3, 7, 0];
/** A busy task is often seen in a critical section, but seldom at each of these looks. */
const MASKED_PAUSES_MS = [0, 0, 0, 0, 0, 0, 1, 2, 3, 5, 7, 11, 13, 17];

export class Masks {
  /** Not each sample shows that: a simulator gives the mode and the stack of different moments. */
  #sawTask = false;

  constructor(
    private readonly turn: Turn,
    private readonly board: Device<"debugger">,
    private readonly watch: Watch,
    private readonly suspicions?: Suspicions,
  ) {}

  /** Whether a kernel's task does. */
  async staysMasked(): Promise<boolean> {
    const { watch } = this;
    const isAtWork = this.#mayBeTask && (!!watch.closeVitals.registers ||
      await staysSo(watch, AWAKE_PAUSES_MS, () => this.#mayBeTask));
    return isAtWork && await staysSo(watch, MASKED_PAUSES_MS, () => this.#isMasked()) &&
      this.#sawTask;
  }

  /** Whether a core that has been held may still be, by the latest look. */
  async holdsOthersBack({ isStarved, hasEnded }: Suspicion): Promise<boolean> {
    const { suspicions, watch: { closeVitals } } = this;
    const mayIdle = suspicions?.mayIdleInHandler(closeVitals);
    if (closeVitals.handler && !mayIdle) return true;
    if (!isStarved) return !hasEnded && await this.#isMasked();
    const registers = await this.#sample() ?? (mayIdle ? await this.#sampleHalted() : undefined);
    return !await suspicions?.takesInterrupts(registers);
  }

  get #mayBeTask(): boolean {
    return !!this.suspicions?.mayBeMaskedTask(this.watch.closeVitals);
  }

  async #isMasked(): Promise<boolean> {
    const registers = this.#mayBeTask && (await this.#sample() ?? await this.#sampleHalted());
    if (!registers) return false;
    this.#sawTask ||= this.suspicions!.isMaskedTask(registers);
    return this.suspicions!.isMasked(registers);
  }

  #sample(): Promise<CoreRegisters | undefined> {
    const { turn, board } = this;
    const { witness } = turn.gate.board(board).probe;
    return forLook(turn, board, async (signal) => await witness?.sampleRegisters?.(signal));
  }

  async #sampleHalted(): Promise<CoreRegisters | undefined> {
    const { ok, summary, core_registers } = await haltFor(sampleRegisters, this.turn, this.board);
    if (!ok) this.watch.lacks(`A busy task may keep interrupts masked. ${summary}`);
    return core_registers;
  }
}
