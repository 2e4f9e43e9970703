/** Which of a board's panics fail a plan: a step may have asked for one. */
import { DEBUG_SESSION, type Debugging } from "../actions/debug/session.ts";
import { architectureOf } from "../arch/mod.ts";
import type { Device } from "../bench/bench.ts";
import { HiltError } from "../errors.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import { portsAmong } from "../port/session.ts";
import type { Result } from "../result.ts";
import { mayBeFatal } from "../rtos/fatal.ts";
import { defaultHandlersOf, liesInHandler } from "../rtos/handlers.ts";
import type { Panic } from "./finding.ts";
import { PanicSearch } from "./panic.ts";
import type { Watch } from "./watch.ts";

/** How long a core may keep interrupts waiting. A restart must not miss the work that it is to cut. */
const PATIENCE_MS = { last: 3000, thorough: 200 };

interface Finding extends Panic {
  when: string;
}

export class PanicJudge {
  #early: Finding[] = [];
  /** Of the latest search. */
  #doubt?: PanicSearch["doubt"];

  constructor(
    private readonly turn: Turn,
    private readonly board: Device<"debugger">,
    private readonly watch: Watch,
  ) {}

  forget(): void {
    this.#early = [];
  }

  /** Some panics show only in a core that runs, but a breakpoint may yet ask for them. */
  async lookBeforeHalt(when: string): Promise<void> {
    await this.watch.look("thorough");
    if (this.#early.length === 0) this.#early = await this.#find(when, "last");
  }

  /** What is wrong with it now, which fails nothing. */
  async present(when: string): Promise<Panic[]> {
    await this.watch.look("thorough");
    const found = this.#early.length > 0 ? this.#early : await this.#find(when, "thorough");
    // A restart may have ended it during the search, and is then not the next step's doing.
    if (found.length === 0) await this.watch.look("often");
    return found;
  }

  /** A handler that may return is asked for only while the core stands in it. */
  stoppedAtBreakpoint({ stop }: Result): void {
    const { asked, vitals } = this.watch;
    const [pc, program] = [Number(stop?.address), programOf(this.#session!.image)];
    const contexts = architectureOf(program.elf)?.contexts;
    if (!contexts) return;
    const loop = contexts.endlessLoopAt(pc, program);
    const hangs = loop !== undefined && (!!vitals.handler || contexts.followsMask(loop, program));
    asked.standsInTrap = vitals.mayBeFaulted;
    asked.standsInLoop = loop !== undefined;
    const start = program.functionAt(pc)?.address;
    asked.standsInPanic = hangs || defaultHandlersOf(program).some((it) => it.address === start) ||
      mayBeFatal(program, pc) || liesInHandler(pc, program);
    asked.panic ||= asked.standsInPanic &&
      !contexts.mayReturn({ address: pc, isReturn: false }, program);
  }

  /** A port fails the plan on such an exit itself, unless a step has claimed it. */
  noteExit(): void {
    const ports = portsAmong(this.turn.gate.board(this.board).sessions());
    this.watch.asked.panic ||= ports.some(({ link: { exit } }) => exit && exit.status !== 0);
  }

  /** After a look that was not a timed one. */
  async judge(
    when: string,
    kind: "thorough" | "last",
    excusesOld: boolean,
  ): Promise<HiltError | undefined> {
    const { watch } = this;
    const counts = (it: Finding): boolean => !(excusesOld && watch.isOld(it)) && !this.#isAsked(it);
    const found = this.#early.find(counts) ?? (await this.#find(when, kind)).find(counts);
    this.forget();
    // The search takes time, in which a spin may have ended in a fault or a restart.
    if (!found) {
      const isUnwell = watch.vitals.crash || watch.restart;
      return (isUnwell ? await watch.judge(kind, excusesOld) : undefined) ??
        this.#uncertainty(when);
    }
    const allowance = found.kind === "spin" ? "spin" : "fault";
    return watch.failure("target_exception", `${found.what} ${found.when}`, allowance);
  }

  /** It is never excused as old, since a new panic in its place would look the same. */
  #uncertainty(when: string): HiltError | undefined {
    if (!this.#doubt) return undefined;
    const [{ name }, { summary, next_step }] = [this.board, this.#doubt];
    return new HiltError("panic_uncertain", `"${name}" may have panicked ${when}. ${summary}`, {
      unhealthy: name,
      ...next_step && { next_step },
    });
  }

  #isAsked({ kind }: Finding): boolean {
    const { panic, standsInPanic, standsInTrap, standsInLoop } = this.watch.asked;
    const standsThere =
      { fatal: false, trap: standsInTrap, loop: standsInLoop, spin: standsInLoop }[kind];
    return !!(panic || standsInPanic || standsThere);
  }

  async #find(when: string, kind: "thorough" | "last"): Promise<Finding[]> {
    const { turn, board, watch } = this;
    this.noteExit();
    this.#doubt = undefined;
    if (watch.asked.panic || watch.asked.standsInPanic) return [];
    const search = new PanicSearch(turn, board, watch, this.#session?.image);
    const found = await search.run(PATIENCE_MS[kind]);
    this.#doubt = search.doubt;
    return found.map((it) => ({ ...it, when }));
  }

  get #session(): Debugging | undefined {
    const { sessions } = this.turn.gate.station(this.board);
    return sessions.get(DEBUG_SESSION)?.session as Debugging | undefined;
  }
}
