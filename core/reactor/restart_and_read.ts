import { flash } from "../actions/flash.ts";
import { describeCore, reset } from "../actions/reset.ts";
import { comCollect } from "../actions/uart/collect.ts";
import { comReadBoot, readLimit } from "../actions/uart/com_read.ts";
import type { DefmtKey } from "../actions/uart/defmt_table.ts";
import { uartExpect } from "../actions/uart/expect.ts";
import { boardOf, devicesOf } from "../bench/devices.ts";
import { HiltError } from "../errors.ts";
import { tableOf } from "../firmware/defmt/table.ts";
import { combined } from "../record/combine.ts";
import type { Result } from "../result.ts";
import type { Caller } from "../gate/caller.ts";
import { onPort, type PortOptions } from "./on_port.ts";
import type { Request } from "../gate/preflight.ts";

export const BOOT_WAIT_S = 10;

export type Restart = { image_path: string | string[]; reset_after_flash?: boolean } | {
  mode: string;
};

/** `text` is a claim. The other form takes the boot's bytes, through an `until` that must come. */
export type BootWait =
  /** `port` may be left out where the board has one. */
  & { port?: string; timeout_s: number; defmt?: DefmtKey }
  & ({ text: string } | { until?: string | string[]; max_bytes?: number });

/** Flashes or resets. With `wait`, the port is open meanwhile, and the new boot is in the result. */
export async function restartAndRead(
  caller: Caller,
  device: string | undefined,
  how: Restart,
  wait: BootWait | undefined,
  options: PortOptions,
): Promise<Result> {
  const runs = "mode" in how ? how.mode === "run" : how.reset_after_flash ?? wait !== undefined;
  if (wait && !runs) {
    const summary = "A halted board says nothing: let it run, or do not wait for its output.";
    throw new HiltError("invalid_argument", summary, "text" in wait ? {} : { field: "capture" });
  }
  const restart = "mode" in how
    ? caller.request(reset, device, how)
    : caller.request(flash, device, { ...how, reset_after_flash: runs });
  if (!wait) return (await caller.performAll([restart], options))[0];

  const { bench } = caller.gate;
  const own = devicesOf(bench, "uart")
    .filter((device) => boardOf(bench, device)?.name === restart.device.name);
  if (wait.port === undefined && own.length > 1) {
    const summary = `Name the port: the board has ${own.map(({ name }) => name).join(", ")}.`;
    throw new HiltError("invalid_argument", summary, {
      next_step: "Give `--port` to a command, or `capture.port_id` to a tool.",
    });
  }
  const read = readRequest(caller, wait.port ?? own.at(0)?.name, wait);
  // Without this, the port would not be cut, and the old firmware could answer for the new.
  if (!own.some(({ name }) => name === read.device.name)) {
    const summary = `The port "${read.device.name}" does not belong to "${restart.device.name}".`;
    throw new HiltError("invalid_argument", summary, {
      next_step: "Name the board's own port, or have the operator set the port's `debugger`.",
    });
  }
  const { defmt } = wait;
  // Without a table nothing could be read, so the board is left as it is.
  if (defmt === true && restart.firmware) tableOf(restart.firmware);
  const [first, capture] = await onPort(caller, read.device.name, [restart, read], {
    ...options,
    defmt,
  });
  if (!capture) return first;
  // A failure leads. That the core ran when it was let go is no longer news, and may not be true.
  const stop = ["halted", "locked_up"].includes(first.core_state!)
    ? ` ${describeCore(first, true)}`
    : "";
  const summary = capture.ok
    ? `${first.summary} ${capture.summary}`
    : `${capture.summary} The ${restart.action.name} itself was done.${stop}`;
  const whole = combined([first, capture], { ...first, claimed: capture.claimed, capture });
  return { ...first, ...whole, tool: first.tool, summary };
}

function readRequest(caller: Caller, port: string | undefined, wait: BootWait): Request {
  const { timeout_s } = wait;
  if ("text" in wait) return caller.request(uartExpect, port, { text: wait.text, timeout_s });
  const { until, max_bytes } = wait;
  return until
    ? caller.request(comReadBoot, port, { until, wait_timeout_s: timeout_s, max_bytes })
    : caller.request(comCollect, port, { timeout_s, max_bytes: readLimit(max_bytes) });
}
