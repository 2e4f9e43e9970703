/** The serial devices of this machine. Looking at them opens none, so no board is reset. */
import { basename } from "node:path";
import { readAttribute } from "../../ffi/descriptor.ts";
import { onLinux } from "../../ffi/library.ts";
import { deviceNumberOf, listFolder, readLink, realPath } from "../../ffi/paths.ts";
import { hasSerialport, portByName, portNames, sp } from "../../ffi/serialport.ts";
import { readString } from "../../ffi/system.ts";
import { libraryMissing } from "./open_failure.ts";

export interface PortInfo {
  /** Such as /dev/ttyUSB0, /dev/cu.usbmodem101 or COM3. */
  device: string;
  description: string;
  /** Its link in /dev/serial/by-id, which lasts across replugs. */
  stable_device?: string;
  /** This and the rest are for USB devices. */
  vid?: number;
  pid?: number;
  serial_number?: string;
  manufacturer?: string;
  product?: string;
  /** Tells apart the ports of one USB device. Linux only. */
  interface?: number;
}

const BY_ID = "/dev/serial/by-id";

/** Throws if there may be devices and libserialport is missing. */
export function listPorts(): PortInfo[] {
  if (!onLinux && !hasSerialport) throw libraryMissing();
  return (onLinux ? linuxPortNames() : portNames())
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .flatMap((device) => describePort(device) ?? []);
}

/** The library's own list opens every /dev/ttyS* to see whether it is real. */
function linuxPortNames(): string[] {
  const NO_UART = "0";
  return listFolder("/sys/class/tty")
    .filter((name) => readLink(`/sys/class/tty/${name}/device`) !== undefined)
    .filter((name) => readAttribute(`/sys/class/tty/${name}/type`) !== NO_UART)
    .map((name) => `/dev/${name}`)
    // A container sees every device in /sys, and only some in /dev.
    .filter((path) => realPath(path) === path && trueNameOf(path) === path);
}

/** A container may be given a device under any name, and libserialport goes by the name alone. */
export function trueNameOf(path: string): string {
  const entry = readLink(`/sys/dev/char/${deviceNumberOf(path)}`);
  return entry?.includes("/tty/") ? `/dev/${basename(entry)}` : path;
}

/** `device` has its links resolved. Gives undefined for what is no serial device. */
export function describePort(device: string): PortInfo | undefined {
  if (!hasSerialport) throw libraryMissing();
  const port = portByName(device);
  if (port === undefined) return undefined;
  const [vid, pid] = [new Int32Array(1), new Int32Array(1)];
  const usb = sp.sp_get_port_usb_vid_pid(port, vid, pid) === 0 && vid[0] >= 0;
  const info = {
    device,
    description: readString(sp.sp_get_port_description(port)) ?? basename(device),
    ...usb && {
      vid: vid[0],
      pid: pid[0],
      serial_number: readString(sp.sp_get_port_usb_serial(port))?.trim() || undefined,
      manufacturer: readString(sp.sp_get_port_usb_manufacturer(port)),
      product: readString(sp.sp_get_port_usb_product(port)),
      ...onLinux && { interface: interfaceOf(device), stable_device: stableLinkTo(device) },
    },
  };
  sp.sp_free_port(port);
  return info;
}

function interfaceOf(device: string): number | undefined {
  const folder = `/sys/class/tty/${basename(device)}/device`;
  const hex = readAttribute(`${folder}/bInterfaceNumber`) ??
    readAttribute(`${folder}/../bInterfaceNumber`);
  return hex === undefined ? undefined : parseInt(hex, 16);
}

function stableLinkTo(device: string): string | undefined {
  return listFolder(BY_ID).sort().map((name) => `${BY_ID}/${name}`)
    .find((link) => realPath(link) === device);
}
