/** Whether each device of a bench is there and usable. None is written to, or reset if it answers. */
import { inspectPort } from "../../backends/serial/mod.ts";
import { type AnyAction, defineAction } from "../../core/actions/action.ts";
import { canClose, canOpen } from "../../core/actions/can/open.ts";
import { debuggerInfo } from "../../core/actions/debugger_info.ts";
import { probe } from "../../core/actions/probe.ts";
import { uartClose, uartOpen } from "../../core/actions/uart/mod.ts";
import type { Device } from "../../core/bench/bench.ts";
import { boardOf, carrierOf } from "../../core/bench/devices.ts";
import { typeOf } from "../../core/bench/schema/debugger.ts";
import { type Facts, HiltError } from "../../core/errors.ts";
import { requireWholeSectors } from "../../core/firmware/sectors.ts";
import type { Caller } from "../../core/gate/caller.ts";
import { probeBoard } from "../../core/reactor/probe_board.ts";
import { onLinux } from "../../ffi/library.ts";
import { mayReadAndWrite } from "../../ffi/paths.ts";
import { passedOrThrow } from "./check.ts";

declare module "../../core/facts.ts" {
  interface Facts {
    finding?: string;
  }
}

/** A kind of `probe`, and recorded as one. */
const fitRanges = defineAction({
  ...probe,
  preflight: undefined,
  async run(_, context) {
    const regions = await context.board().probe.flashRegions(context.signal);
    if (!regions) {
      return {
        summary: "The board answers.",
        finding: "Only a flash can hold `flash_ranges` against its sectors.",
      };
    }
    requireWholeSectors(context.device.config.flash_ranges!, regions);
    return { summary: "The board answers.", finding: "`flash_ranges` fit its sectors." };
  },
});

/** Resolves to what was seen, or throws the fault. */
export async function examine(
  caller: Caller,
  device: Device,
  signal: AbortSignal,
): Promise<string> {
  const { bench, backends } = caller.gate;
  async function perform(...actions: AnyAction[]): Promise<Facts[]> {
    const requests = actions.map((action) => caller.request(action, device.name));
    return (await caller.performAll(requests, { signal })).map(passedOrThrow);
  }

  switch (device.kind) {
    case "debugger": {
      const [{ version, executable }] = await perform(debuggerInfo);
      const backend = await typeOf(backends.drivers, device.config).load!();
      let wasReset = false;
      const ask = async (): Promise<void> => {
        wasReset = !!passedOrThrow(await probeBoard(caller, device.name, { signal })).mode;
      };
      const board = await backend.examine?.(ask, device) ??
        (device.config.simulated ? "a simulator" : "the board was not asked");
      const seen = `${executable} ${version}; ${board}${
        wasReset ? ", and was reset for that" : ""
      }.`;
      if (!device.config.flash_ranges) return seen;
      return `${seen} ${(await perform(fitRanges))[0].finding}`;
    }
    case "uart": {
      const url = device.config.device;
      if (carrierOf(device)) {
        caller.request(uartOpen, device.name);
        return `${url}, through its debugger.`;
      }
      if (url?.includes("://")) {
        return await perform(uartOpen, uartClose).then(() => `${url} answers.`);
      }
      // Opening a local port would raise DTR, which resets some boards.
      const look = (): Promise<string> => Promise.resolve(examineLocalPort(caller, device));
      return await caller.during([caller.request(uartOpen, device.name)], { signal }, look);
    }
    case "can":
      if (carrierOf(device)) caller.request(canOpen, device.name);
      else await perform(canOpen, canClose);
      return `${device.config.channel} ${carrierOf(device) ? "is simulated" : "opens"}.`;
    case "power":
      return `${device.config.on_command[0]} is installed. It was not run.`;
    case "sensor":
      return `Read by ${boardOf(bench, device)?.name ?? "no debugger's board"}.`;
  }
}

function examineLocalPort({ gate }: Caller, port: Device<"uart">): string {
  const { path, identity } = inspectPort(port, gate.bench);
  if (onLinux && !mayReadAndWrite(path)) {
    throw new HiltError("com_port_open_failed", `This account may not open ${path}.`, {
      next_step: "Run `sudo usermod -aG dialout $USER` (`uucp` on Arch), and log in again.",
    });
  }
  const isConfirmed = identity.status === "confirmed";
  return `${path} is there${isConfirmed ? ", and is the adapter that the file names" : ""}.`;
}
