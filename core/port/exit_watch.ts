import { describeExit } from "../arch/semihosting.ts";
import { HiltError } from "../errors.ts";
import type { Port } from "./link.ts";
import { tailFacts } from "./quoting.ts";

declare module "../facts.ts" {
  interface Facts {
    exit_status?: number;
  }
}

/** After this much quiet no `exit` is expected any more. It is waited for five times that at most. */
const LINGER_MS = 300;

export const WITHOUT_STATUS = "Its C library may have dropped a failure. Use one that has " +
  "SYS_EXIT_EXTENDED (newlib needs `initialise_monitor_handles` for it), or claim the output and " +
  "end with `semihost_exit` and `status: any`.";

/** Fails a plan whose firmware ends with no status or one other than 0, unless a step has judged that. */
export class ExitWatch {
  isJudged: boolean;
  readonly #from: number;

  /** It does not `apply` to single actions, or before the plan's own firmware is flashed. */
  constructor(private readonly port: Port, applies: boolean, private readonly known: Set<string>) {
    this.isJudged = !applies;
    this.#from = port.inbox.end;
  }

  get defects(): string[] {
    const { exit } = this.port.link;
    return exit && exit.status !== 0 && !this.isJudged ? [`exit ${exit.status}`] : [];
  }

  objection(): HiltError | undefined {
    const { name, link: { exit }, inbox, encoding } = this.port;
    if (!exit || this.defects.every((it) => this.known.has(it))) return undefined;
    return new HiltError("firmware_exited", `The firmware ${describeExit(exit)}.`, {
      port_id: name,
      ...exit.status === undefined ? { next_step: WITHOUT_STATUS } : { exit_status: exit.status },
      ...tailFacts(inbox, encoding, this.#from),
    });
  }

  /** Hears out an `exit` that follows the last claim's text, and judges it. */
  async conclude(signal?: AbortSignal): Promise<void> {
    const { link } = this.port;
    const start = link.now();
    while (link.stream.reportsExit && !this.isJudged && !link.exit && !link.failure) {
      const end = Math.min(Math.max(start, link.heardAt) + LINGER_MS, start + 5 * LINGER_MS);
      if (link.now() >= end) break;
      await link.sleep(end, signal);
    }
    const objection = this.objection();
    if (objection) throw objection;
  }
}
