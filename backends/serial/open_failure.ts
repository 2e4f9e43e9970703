import { HiltError, messageOf } from "../../core/errors.ts";
import { LibraryMissing } from "../../ffi/serialport.ts";
import { Errno, SystemError } from "../../ffi/system.ts";
import { busy } from "./holders.ts";
import { Absent } from "./link.ts";

const { EACCES, EAGAIN, EBUSY, EIO, ENODEV, ENOENT, ENOTTY, ENXIO, EPERM } = Errno;
const [MAC_EAGAIN, WINDOWS_NOT_FOUND, WINDOWS_ACCESS_DENIED] = [35, 2, 5];

const CODES: Record<"absent" | "busy" | "denied" | "notTty", number[]> = Deno.build.os === "windows"
  // Windows denies access to a port that is in use.
  ? { absent: [WINDOWS_NOT_FOUND], busy: [WINDOWS_ACCESS_DENIED], denied: [], notTty: [] }
  : {
    absent: [ENOENT, ENODEV, ENXIO, EIO],
    busy: [EBUSY, Deno.build.os === "darwin" ? MAC_EAGAIN : EAGAIN],
    denied: [EACCES, EPERM],
    notTty: [ENOTTY, Errno.EISDIR],
  };

const INSTALL: Partial<Record<typeof Deno.build.os, string>> = {
  darwin: "Install it with `brew install libserialport`.",
  windows: "Put libserialport.dll beside hilt, or in a folder on PATH.",
};

export function libraryMissing(cause?: unknown): HiltError {
  const summary = "Serial devices need libserialport, which is not installed.";
  const next_step = INSTALL[Deno.build.os] ??
    "Install it: `sudo apt install libserialport0` on Debian or Ubuntu.";
  return new HiltError("com_port_open_failed", summary, { next_step }, { cause });
}

export function notSerial(path: string): HiltError {
  return new HiltError("com_port_open_failed", `${path} is not a serial device or a pty.`, {
    next_step: "Have the operator correct the port's `device` in the bench file.",
  });
}

/** Says why a device did not open. */
export function openFailure(path: string, cause: unknown): HiltError {
  if (cause instanceof HiltError) return cause;
  if (cause instanceof LibraryMissing) return libraryMissing(cause);
  const is = (kind: keyof typeof CODES): boolean =>
    cause instanceof SystemError && CODES[kind].includes(cause.errno);
  if (is("busy")) return busy(path);
  if (is("notTty")) return notSerial(path);
  const summary = `Cannot open ${path}: ${messageOf(cause)}.`;
  if (is("absent")) return new Absent("com_port_open_failed", summary, {}, { cause });
  const next_step =
    "Add this account to the device's group (`dialout` or `uucp`), and log in again.";
  return new HiltError("com_port_open_failed", summary, is("denied") ? { next_step } : {}, {
    cause,
  });
}
