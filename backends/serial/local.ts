/** A port of this machine: finds it, checks that it is free, and opens it. */
import type { PortConfig } from "../../core/bench/schema/port.ts";
import { HiltError } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import { onLinux } from "../../ffi/library.ts";
import { realPath } from "../../ffi/paths.ts";
import { hasSerialport, portByName } from "../../ffi/serialport.ts";
import { openDevice } from "./device.ts";
import { busy, holderOf, ptyNumberOf } from "./holders.ts";
import { choosePort, identityOf, namesHardware, type Wanted } from "./identity.ts";
import { describePort, listPorts, type PortInfo, trueNameOf } from "./inventory.ts";
import { Absent, type Link, type Receive } from "./link.ts";
import { libraryMissing, notSerial, openFailure } from "./open_failure.ts";
import { openPty } from "./pty.ts";

/** Finds the device that an entry means, and makes sure that it is free. It opens nothing. */
export function locate(wanted: Wanted): { port: PortInfo; moved: boolean } {
  const named = lookUp(wanted.device);
  const port = choosePort(
    wanted,
    named,
    hasSerialport || namesHardware(wanted) ? listPorts : () => [],
  );
  // Before any open, which would raise DTR and change the holder's settings.
  const holder = onLinux ? holderOf(port.device) : undefined;
  if (holder) throw busy(port.device, holder);
  return { port, moved: port !== named };
}

/** Gives a function that opens the port: the same hardware each time, whatever its name by then. */
export function localOpener(
  wanted: Wanted,
  config: PortConfig,
  receive: Receive,
): () => Promise<Link> {
  let pinned = wanted;
  return async () => {
    const { port, moved } = locate(pinned);
    const link = await openPath(port.device, config, receive).catch((error) => {
      throw openFailure(port.device, error);
    });
    if (port.serial_number) {
      pinned = { ...wanted, serial_number: port.serial_number, interface: port.interface };
    }
    if (namesHardware(wanted) || port.vid !== undefined) {
      link.facts.identity = identityOf(wanted, port, moved);
    }
    return link;
  };
}

function lookUp(device: string): PortInfo | undefined {
  if (!onLinux) {
    return listPorts().find((port) => port.device.toLowerCase() === listedName(device));
  }
  const path = realPath(device);
  if (path === undefined) return undefined;
  if (ptyNumberOf(path) !== undefined) return { device: path, description: "pty" };
  if (!path.startsWith("/dev/")) throw notSerial(printable(device));
  const trueName = trueNameOf(path);
  if (trueName !== path) {
    const summary = `${printable(path)} is ${trueName} under a name that libserialport cannot use.`;
    throw new HiltError("com_port_open_failed", summary, {
      next_step: `Give it to the container as ${trueName}, and link to that if you need the name.`,
    });
  }
  const port = describePort(path);
  if (port) return port;
  // An unplugged device leaves /sys a moment apart from /dev.
  if (!/^\/dev\/tty[A-Z]/.test(path)) throw notSerial(printable(device));
}

/** Windows also spells COM3 as \\.\COM3, and macOS has a /dev/tty.* for each /dev/cu.*. */
function listedName(device: string): string {
  return device.toLowerCase().replace(/^\\\\\.\\/, "").replace(/^\/dev\/tty\./, "/dev/cu.");
}

async function openPath(path: string, config: PortConfig, receive: Receive): Promise<Link> {
  const port = hasSerialport ? portByName(path) : undefined;
  if (port !== undefined) return await openDevice(path, port, config, receive);
  if (ptyNumberOf(path) !== undefined) return await openPty(path, config, receive);
  throw hasSerialport ? new Absent("com_port_open_failed", `${path} is gone.`) : libraryMissing();
}
