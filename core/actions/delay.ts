import * as z from "zod";
import { type Device, keyOf } from "../bench/bench.ts";
import { boardOf, devicesOf, findDevice, isSimulated } from "../bench/devices.ts";
import { typeOf } from "../bench/schema/debugger.ts";
import { HiltError } from "../errors.ts";
import { formatDuration } from "../text.ts";
import { defineAction, type DeviceChoice } from "./action.ts";
import { portsAmong } from "../port/session.ts";

declare module "../facts.ts" {
  interface Facts {
    duration_ms?: number;
    /** With this as its `seed`, a random delay waits as long on its first turn. */
    seed?: number;
  }
}

const MAX_MS = 600_000;
const USUAL_SEED = 1;

const bound = z.int().min(0).max(MAX_MS);
const range = z.strictObject({ min: bound, max: bound })
  .refine(({ min, max }) => min <= max, "`min` must not be above `max`");

export const delay = defineAction({
  name: "delay",
  description: "Lets time pass on a device's clock, while `fail_on` stays in force.",
  input: z.strictObject({
    duration_ms: z.union(
      [z.int().min(1).max(MAX_MS), range],
      `must be a whole number from 1 to ${MAX_MS}, or {min, max}`,
    ).describe("At most ten minutes. From a range, each turn draws another time."),
    seed: z.int().min(0).max(2 ** 48).optional().describe("Of a range's first draw. Default: 1."),
  }).refine(({ duration_ms, seed }) => seed === undefined || typeof duration_ms === "object", {
    message: "`seed` needs a range, such as `duration_ms: { min: 0, max: 50 }`.",
    path: ["seed"],
  }),
  usualDevice,
  effect: "none",
  permissions: () => [],
  label: ({ duration_ms: ms }) =>
    (typeof ms === "object" ? [ms.min, ms.max] : [ms]).map(formatDuration).join(" to "),
  preflight: (input, check) => ({ ...input, expected: check.plan.ports.fromHere() }),

  async run({ duration_ms: wanted, seed: first = USUAL_SEED, expected }, context) {
    const { signal, timeline } = context;
    const drawn = typeof wanted === "object"
      ? timeline.draw(wanted.min, wanted.max, first)
      : { duration_ms: wanted, seed: undefined };
    const { duration_ms, seed } = drawn;
    const clock = context.clock();
    const end = clock.now() + duration_ms;
    for (const session of context.sessions()) await session.beforeStimulus?.(signal);

    const alarm = new AbortController();
    let objection: HiltError | undefined;
    using listeners = new DisposableStack();
    for (const port of portsAmong(context.sessions())) {
      const check = (): void => {
        objection ??= port.objections.first(expected);
        if (objection) alarm.abort();
      };
      port.engaged = true;
      listeners.use(port.link.onChange(check));
      check();
    }
    const wake = AbortSignal.any([signal, alarm.signal]);
    while (!wake.aborted && clock.now() < end) await clock.wait(end - clock.now(), wake);
    signal.throwIfAborted();
    if (objection) throw objection.with(drawn);
    const replay = seed === undefined ? "" : `, which \`seed: ${seed}\` replays`;
    return { summary: `Waited ${formatDuration(duration_ms)}${replay}.`, ...drawn };
  },
});

/** One that the plan holds already, so that a delay locks no other board. */
function usualDevice({ bench, backends, plan }: DeviceChoice): Device {
  const devices = plan.devices.size > 0 ? [...plan.devices.values()] : devicesOf(bench);
  const clocks = new Set(devices.map((device) => {
    const board = isSimulated(bench, device) && boardOf(bench, device);
    const isVirtual = board &&
      typeOf(backends.drivers, board.config).capabilities.includes("cycles");
    return isVirtual && keyOf(board);
  }));
  if (clocks.size <= 1) return devices[0] ?? findDevice(bench, undefined, undefined);
  const names = devices.map(({ name }) => name).join(", ");
  throw new HiltError("invalid_argument", `Name the device: ${names} do not share one clock.`);
}
