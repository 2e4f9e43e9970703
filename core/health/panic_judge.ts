/** Which of a board's panics fail a plan: a step may have asked for one. */
import { DEBUG_SESSION, type Debugging } from "../actions/debug/session.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Device } from "../bench/bench.ts";
import type { HiltError } from "../errors.ts";
import { type Program, programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { portsAmong } from "../port/session.ts";
import type { Result } from "../result.ts";
import { mayBeFatal } from "../rtos/fatal.ts";
import { liesInHandler } from "../rtos/handlers.ts";
import { DEFAULT_HANDLER } from "./busy_handlers.ts";
import { findPanic } from "./panic.ts";
import type { Watch } from "./watch.ts";

export class PanicJudge {
  #early?: HiltError;

  constructor(
    private readonly turn: Turn,
    private readonly board: Device<"debugger">,
    private readonly watch: Watch,
  ) {}

  forget(): void {
    this.#early = undefined;
  }

  /** Some panics show only in a core that runs, but a breakpoint may yet ask for them. */
  async lookBeforeHalt(when: string): Promise<void> {
    await this.watch.look("thorough");
    this.#early ??= await this.#find(when);
  }

  stoppedAtBreakpoint({ stop }: Result): void {
    const { crash, mayBeFaulted } = this.watch.vitals;
    this.watch.isPanicAsked ||= !!crash || !!mayBeFaulted ||
      givesUpAt(Number(stop?.address), programOf(this.#session!.image));
  }

  /** A port fails the plan on such an exit itself, unless a step has claimed it. */
  noteExit(): void {
    const ports = portsAmong(this.turn.gate.board(this.board).sessions());
    this.watch.isPanicAsked ||= ports.some(({ link: { exit } }) => exit && exit.status !== 0);
  }

  /** After a look that was not a timed one. */
  async judge(when: string): Promise<HiltError | undefined> {
    const early = this.watch.isPanicAsked ? undefined : this.#early;
    this.forget();
    return early ?? await this.#find(when);
  }

  async #find(when: string): Promise<HiltError | undefined> {
    const { turn, board, watch } = this;
    this.noteExit();
    if (this.watch.isPanicAsked || watch.vitals.crash) return undefined;
    const image = this.#session?.image ?? turn.gate.board(board).likelyImage;
    const panic = await findPanic(turn, board, watch, image);
    return panic ? watch.failure("target_exception", `${panic} ${when}`, "fault") : undefined;
  }

  get #session(): Debugging | undefined {
    const { sessions } = this.turn.gate.station(this.board);
    return sessions.get(DEBUG_SESSION)?.session as Debugging | undefined;
  }
}

function givesUpAt(pc: number, program: Program): boolean {
  const name = program.functionAt(pc)?.name ?? "";
  const hangs = name !== "main" &&
    architectureOf(program.elf)?.contexts?.endlessLoopAt(pc, program) !== undefined;
  return hangs || DEFAULT_HANDLER.test(name) || mayBeFatal(program, pc) ||
    liesInHandler(pc, program);
}
