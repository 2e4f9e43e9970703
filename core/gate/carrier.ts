/** A simulator or probe that is lost silences the devices that it carries, whatever the firmware. */
import type { Device } from "../bench/bench.ts";
import { boardOf, carrierOf } from "../bench/devices.ts";
import { withDeadline } from "../deadline.ts";
import { asHiltError, type ErrorType, HiltError } from "../errors.ts";
import { portAt } from "../port/session.ts";
import type { Turn } from "./gate.ts";

/** A chip that does not answer is not among these: its firmware may have put it to sleep. */
const LOSSES: ErrorType[] = ["timeout", "debugger_error", "adapter_not_found", "adapter_usb_error"];

/** Call it as an action begins. What it returns throws if the carrier has not been there since. */
export function watchCarrier({ gate, signal }: Turn, device: Device): () => Promise<void> {
  const board = carrierOf(device) && boardOf(gate.bench, device);
  if (!board) return () => Promise.resolve();
  const { core, liveMemory } = gate.station(board).probe;
  const outages = liveMemory?.outages;
  return async () => {
    if (!core || signal.aborted) return;
    const what = `A look at "${board.name}", after "${device.name}" missed a claim,`;
    await withDeadline(board.config.timeout_s * 1000, what, signal, (own) => core.state(own))
      .catch((error) => {
        if (!signal.aborted && LOSSES.includes(asHiltError(error).type)) throw error;
      });
    // The look has waited for any poll that hung, and may itself have started a new debugger.
    const port = portAt(gate.station(device));
    if (port?.link.failure) throw port.link.failure;
    if (liveMemory?.outages === outages) return;
    const summary = `The debugger of "${board.name}" ended or froze while "${device.name}" ` +
      "waited for the firmware, so the claim could not be judged.";
    throw new HiltError("debugger_error", summary, {
      next_step: "Run it again. With a real probe, also check its cable.",
    });
  };
}
