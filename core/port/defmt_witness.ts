/** Rust firmware logs its panic, and so tells of it even where no debugger looks. */
import { posix } from "node:path";
import type { Diagnosis } from "../arch/diagnosis.ts";
import type { Vitals } from "../arch/vitals.ts";
import type { LookKind, Witness } from "../devices/witness.ts";
import { HiltError } from "../errors.ts";
import { locationOf } from "../firmware/defmt/locations.ts";
import type { Frame } from "../firmware/defmt/stream.ts";
import { quote } from "../match/claim.ts";
import type { Port } from "./link.ts";

/** As `defmt::panic!` and its kin begin, and core's `PanicInfo` when a handler logs that. */
const PANIC = /^panicked(?: at |$)/;
const OF_CORE = /^panicked at ([^'\n][^\n]*?):(\d+):\d+:?\s*(.*)$/s;
const OF_DEFMT = /^panicked at '([^\n]*)'(.*)$/s;

interface Panic {
  why: string;
  file?: string;
  line?: number;
}

export class DefmtWitness implements Witness {
  /** The current boot's latest. */
  #panic: Frame | undefined;
  #unreported: Frame | undefined;
  /** Whether nothing has been logged since. */
  #isDown = false;
  #isAsked = false;

  constructor(private readonly port: Port) {}

  hear(frame: Frame): void {
    const isPanic = (frame.level ?? "error") === "error" && PANIC.test(frame.message);
    // `defmt::panic!` goes on to core's, whose handler logs a second one that says less.
    if (isPanic && !this.#isDown) {
      [this.#panic, this.#unreported] = [frame, this.#unreported ?? frame];
    }
    this.#isDown = isPanic;
  }

  forgive(): void {
    this.#unreported = undefined;
  }

  cut(): void {
    [this.#panic, this.#unreported, this.#isDown] = [undefined, undefined, false];
  }

  begin(): Promise<void> {
    return Promise.resolve();
  }

  async look(kind: LookKind, signal: AbortSignal): Promise<Vitals | undefined> {
    const { link } = this.port;
    this.#isAsked = true;
    if (kind !== "often") await link.settle({ signal, anew: true });
    const reported = this.#unreported && describe(panicOf(this.#unreported));
    this.#unreported = undefined;
    if (link.failure && !reported) return undefined;
    return { reported, crash: this.#isDown ? describe(panicOf(this.#panic!)) : undefined };
  }

  explain(): Promise<Diagnosis | undefined> {
    if (!this.#panic) return Promise.resolve(undefined);
    const panic = panicOf(this.#panic);
    const { file, line } = panic;
    const summary = `The firmware ${describe(panic)}.`;
    return Promise.resolve({ summary, condition: "panic", ...file && { file, line } });
  }

  /** Nobody looks after the health of a port that belongs to no board. */
  async conclude(signal?: AbortSignal): Promise<void> {
    if (this.#isAsked) return;
    const { name, link } = this.port;
    await link.settle({ signal, anew: true });
    if (!this.#unreported) return;
    const summary = `The firmware on ${name} ${describe(panicOf(this.#unreported))}.`;
    throw new HiltError("target_exception", summary, {
      port_id: name,
      next_step:
        "Read the code at the place of the panic. A plan that means it needs `allow: [fault]`.",
    });
  }
}

function panicOf({ message, table, index }: Frame): Panic {
  const [, named, line, why] = OF_CORE.exec(message) ?? [];
  if (named) {
    // It is named from the folder that Cargo ran in.
    const end = `/${named.replaceAll("\\", "/")}`;
    const known = table.program?.sourceFiles().filter((file) => file.endsWith(end)) ?? [];
    return { why, file: known.length === 1 ? known[0] : named, line: Number(line) };
  }
  return { why: message.replace(OF_DEFMT, "$1$2"), ...locationOf(table, index) };
}

/** Completes "The board ...". */
function describe({ why, file, line }: Panic): string {
  const place = file ? ` at ${posix.basename(file)}:${line}` : "";
  return `panicked${place}${why ? ` with ${quote(why.replace(/\s*\n\s*/g, "; "))}` : ""}`;
}
