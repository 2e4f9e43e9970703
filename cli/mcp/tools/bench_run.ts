import * as z from "zod";
import type { Facts } from "../../../core/errors.ts";
import { success } from "../../../core/result.ts";
import type { Desk } from "../desk.ts";
import { type AnyTool, defineTool } from "../tool.ts";
import { waitSchema } from "./plans.ts";

const start = defineTool({
  name: "bench_run_start",
  description: "Hold devices across calls.",
  input: z.strictObject({
    devices: z.array(z.strictObject({
      kind: z.enum(["debugger", "uart", "can", "power", "sensor"]),
      id: z.string().optional(),
    })).min(1).max(256),
    label: z.string().max(200).optional(),
    wait_s: waitSchema,
  }),
  listing: { label: "spare" },
  changes: "session",

  async call({ devices, label = "a bench run", wait_s: waitS }, { desk, signal, progress }) {
    await desk.caller.reservation.start(devices, { label, waitS, signal, progress });
    return success("bench_run_start", { summary: "The devices are held.", ...factsOf(desk) });
  },
});

const stop = defineTool({
  name: "bench_run_stop",
  description: "Release them.",
  changes: "session",

  async call(_, { desk }) {
    const was_active = await desk.caller.reservation.end();
    const summary = [
      was_active ? "The bench run has ended." : "No bench run was open.",
      ...desk.gate.open.map(({ type, device }) => `The ${type.noun} "${device.name}" stays open.`),
    ].join(" ");
    return success("bench_run_stop", { summary, was_active });
  },
});

const status = defineTool({
  name: "bench_run_status",
  description: "What is held.",
  changes: "nothing",
  call(_, { desk }) {
    const summary = desk.caller.reservation.current
      ? "A bench run is open."
      : "No bench run is open.";
    return success("bench_run_status", { summary, ...factsOf(desk) });
  },
});

function factsOf(desk: Desk): Facts & { run_active: boolean; label?: string; devices?: object[] } {
  const run = desk.caller.reservation.current;
  const devices = run?.devices.map(({ kind, name }) => ({ kind, id: name }));
  const active = run !== undefined;
  return { active, run_active: active, label: run?.label, devices };
}

export const benchRunTools: AnyTool[] = [start, stop, status];
