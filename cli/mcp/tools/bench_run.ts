import * as z from "zod";
import type { Bench, Device, DeviceKind } from "../../../core/bench/bench.ts";
import { boardOf, carrierOf, findDevice } from "../../../core/bench/devices.ts";
import { type Facts, HiltError, messageOf } from "../../../core/errors.ts";
import { distinct } from "../../../core/gate/preflight.ts";
import { success } from "../../../core/result.ts";
import type { BenchRun } from "../desk.ts";
import { type AnyTool, defineTool } from "../tool.ts";

const start = defineTool({
  name: "bench_run_start",
  description: "Hold devices across calls, until bench_run_stop.",
  input: z.strictObject({
    devices: z.array(z.strictObject({
      kind: z.enum(["debugger", "uart", "can", "power", "sensor"]),
      id: z.string().optional(),
    })).min(1).max(256),
    label: z.string().max(200).optional(),
    wait_s: z.number().min(0).max(900).optional(),
  }),
  changes: "session",

  async call({ devices: named, label = "a bench run", wait_s: waitS }, { desk, signal, progress }) {
    const { gate } = desk;
    const devices = distinct(named.flatMap(({ kind, id }) => withCarrier(gate.bench, kind, id)));
    const active = new HiltError("run_already_active", "A bench run is open already.");
    if (desk.benchRun) throw active;
    const hold = await gate.hold(devices, { label, waitS, signal, progress });
    if (desk.benchRun || signal.aborted) {
      await hold[Symbol.asyncDispose]();
      throw signal.reason ?? active;
    }
    const facts = factsOf(desk.benchRun = { label, devices, hold });
    return success("bench_run_start", { summary: "The devices are held.", ...facts });
  },
});

const stop = defineTool({
  name: "bench_run_stop",
  description: "Release the held devices.",
  input: z.strictObject({}),
  changes: "session",

  async call(_, { desk }) {
    const { benchRun } = desk;
    desk.benchRun = undefined;
    await benchRun?.hold[Symbol.asyncDispose]();
    const summary = [
      benchRun ? "The bench run has ended." : "No bench run was open.",
      ...desk.gate.open.map(({ type, device }) => `The ${type.noun} "${device.name}" stays open.`),
    ].join(" ");
    return success("bench_run_stop", { summary, was_active: benchRun !== undefined });
  },
});

const status = defineTool({
  name: "bench_run_status",
  description: "Which devices are held.",
  input: z.strictObject({}),
  changes: "nothing",
  call(_, { desk: { benchRun } }) {
    const summary = benchRun ? "A bench run is open." : "No bench run is open.";
    return success("bench_run_status", { summary, ...factsOf(benchRun) });
  },
});

function withCarrier(bench: Bench, kind: DeviceKind, name: string | undefined): Device[] {
  try {
    const device = findDevice(bench, kind, name);
    return carrierOf(device) ? [device, boardOf(bench, device)!] : [device];
  } catch (error) {
    throw new HiltError("unknown_device", messageOf(error));
  }
}

function factsOf(run: BenchRun | undefined): Facts {
  const devices = run?.devices.map(({ kind, name }) => ({ kind, id: name }));
  const active = run !== undefined;
  return { active, run_active: active, label: run?.label, devices };
}

export const benchRunTools: AnyTool[] = [start, stop, status];
