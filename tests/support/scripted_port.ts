// deno-lint-ignore-file no-explicit-any require-await
/** Runs the real port steps against a scripted board, on a clock that only waiting moves. */
import { delay } from "../../core/actions/delay.ts";
import { PlanState } from "../../core/actions/plan_state.ts";
import { hasSequel } from "../../core/actions/sequel.ts";
import { Timeline } from "../../core/actions/timeline.ts";
import * as uart from "../../core/actions/uart/mod.ts";
import { portSchema } from "../../core/bench/schema/port.ts";
import { fromHex } from "../../core/bytes.ts";
import { HiltError } from "../../core/errors.ts";
import { loadCrcs } from "../../core/match/frames/crc.ts";
import { framesSchema } from "../../core/match/frames/layout.ts";
import { failure, success } from "../../core/result.ts";
import type { BoardStep } from "./pty_board.ts";

/** After `echoes`, each write comes back at once, as from a terminal's driver. */
export type ScriptStep = BoardStep | { gap: string } | { unplug: true } | { echoes: true };

const ACTIONS = [...uart.uartActions, uart.comRead, uart.comSend, delay];

class ScriptedBoard {
  time = 0;
  heard = "";
  listener: any;
  #wakesAt = 0;
  #echoes = false;
  #echo = "";

  constructor(private readonly script: any[]) {}

  now = () => this.time;

  hear(text: string) {
    this.heard += text;
    if (this.#echoes) this.#echo += text.replaceAll("\n", "\r\n");
  }

  /** Plays one step of the script at a time, so that a waiter sees every chunk on its own. */
  wait = async (ms: number, wake?: AbortSignal) => {
    const end = this.time + ms;
    while (!wake?.aborted) {
      if (this.#echo) {
        this.#play({ send: this.#echo });
        this.#echo = "";
      } else if (this.#canPlay(end)) {
        this.time = Math.max(this.time, this.#wakesAt);
        this.#play(this.script.shift());
      } else return void (this.time = end);
      await null;
    }
  };

  #canPlay(end: number) {
    const [step] = this.script;
    return step && this.#wakesAt <= end && (!step.await || this.heard.includes(step.await));
  }

  #play(step: any) {
    if (step.await) {
      this.heard = this.heard.slice(this.heard.indexOf(step.await) + step.await.length);
    } else if (step.pause_ms !== undefined) this.#wakesAt = this.time + step.pause_ms;
    else if (step.echoes) this.#echoes = true;
    else if (step.gap) this.listener.gap(step.gap);
    else if (step.unplug) this.listener.failed(new HiltError("serial_read_failed", "Unplugged."));
    else this.listener.data(bytesOf(step));
  }
}

export function bytesOf(step: any): Uint8Array {
  return step.hex ? fromHex(step.hex) : new TextEncoder().encode(step.send.repeat(step.times ?? 1));
}

/**
 * Opens the port and runs `steps` up to the first that fails. The step `reset` or `flash` cuts the
 * port and lets the board hear its own name. `last` is the result that decides.
 */
export async function runScripted(
  script: ScriptStep[],
  steps: any[],
  { fail_on, allow, frames, decoder, image, isWhole = false, ...config }: any = {},
) {
  if (frames) await loadCrcs();
  const board = new ScriptedBoard([...script]);
  const device = {
    kind: "uart",
    name: "dut",
    config: portSchema.parse({ device: "x", ...config }),
  };
  const stream = {
    clock: board,
    facts: {},
    write: async (bytes: Uint8Array) => board.hear(new TextDecoder().decode(bytes)),
    drain: async () => {},
    close: async () => {},
  };
  let port: any;
  let hasRestarted = false;
  const log: Uint8Array[] = [];
  const events: any[] = [];
  const warnings: string[] = [];
  const debuggers = image ? { board: { simulated: true } } : {};
  const bench = { workspace: "/nowhere", file: { debuggers } };
  const context: any = {
    bench,
    device,
    plan: new PlanState({ fail_on, allow, frames: frames && framesSchema.parse(frames) }),
    timeline: new Timeline(),
    happened: (at: any) => context.moment = at,
    signal: new AbortController().signal,
    backends: {
      async openPort(_: unknown, link: any) {
        if (decoder) link.decodeWith(decoder);
        board.listener = link;
        return stream;
      },
    },
    host: () => ({
      bench,
      log: (bytes: Uint8Array) => log.push(bytes),
      emit: (it: any) => events.push(it),
    }),
    clock: () => board,
    board: () => ({ hasRestarted, lastImage: image }),
    plannedImage: () => image,
    can: () => false,
    session: () => port,
    requireSession: () => port,
    sessions: () => port ? [port] : [],
    keep: (_: unknown, session: unknown) => port = session,
    close: () => port.close().finally(() => port = undefined),
    cannotFail() {},
    warn: (sentence: string) => warnings.push(sentence),
  };

  context.plan.ports.isWhole = isWhole;

  const planned: any[] = [];
  function prepare({ action: name, name: own, ...keys }: any, index: number) {
    const action: any = ACTIONS.find((action) => action.name === name);
    const input = action?.input.parse(keys);
    const ready = action?.preflight?.(input, context) ?? input;
    if (own) context.plan.named.add(own);
    planned.push({ action: action ?? {}, device, input, effect: action?.effect ?? "restart" });
    return async () => {
      context.hasSequel = hasSequel(planned[index], planned.slice(index + 1));
      if (!action || action.effect === "stimulus") await port.beforeStimulus(context.signal);
      if (action) {
        const outcome = await action.run(ready, context);
        if (own) context.timeline.mark(own, board, context.moment);
        return outcome;
      }
      await port.cut({ cause: name, programmed: name === "flash" ? {} : undefined }, keys.image);
      board.heard += name;
      hasRestarted = true;
      return { summary: name };
    };
  }

  const results: any[] = [];
  const plan = steps[0]?.action === "uart_open" ? steps : [{ action: "uart_open" }, ...steps];
  try {
    for (const run of plan.map(prepare)) results.push(success("step", await run()));
    await port?.conclude();
  } catch (error) {
    if (!(error instanceof HiltError)) throw error;
    results.push(failure("step", error));
  }
  const last = results.at(-1);
  const verdict = last.ok ? "pass" : `${last.error_type} at ${results.length - 1}`;
  return { verdict, last, results, warnings, log, events, time: board.time };
}
