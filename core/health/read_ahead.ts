/** While a debugger starts for a flash, hilt is idle, and can read what a `PanicSearch` will need. */
import { architectureOf } from "../arch/mod.ts";
import { orUndefined } from "../attempt.ts";
import { after } from "../clock.ts";
import { programOf } from "../firmware/program.ts";
import type { Turn } from "../gate/gate.ts";
import type { Request } from "../gate/preflight.ts";
import { busyHandlersOf } from "../rtos/busy_handlers.ts";

export function readWhileStarting(
  { gate }: Turn,
  { flashes, firmware, device }: Request,
): Disposable | undefined {
  if (!flashes || firmware?.format !== "elf") return undefined;
  const station = gate.station(device);
  const read = (): unknown => {
    const program = programOf(firmware);
    return busyHandlersOf(architectureOf(program.elf)!, program);
  };
  let cancel = (): void => {};
  station.onLaunch = () => {
    station.onLaunch = undefined;
    cancel = after(0, () => orUndefined(read));
  };
  return { [Symbol.dispose]: () => (cancel(), station.onLaunch = undefined) };
}
