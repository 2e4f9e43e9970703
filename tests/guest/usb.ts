/** USB devices of the guest, and the control requests that reach them. */
import { existsSync } from "node:fs";
import { eventually, sh, spawn } from "../support/mod.ts";

export async function plug(direction: "in" | "out", serial: string): Promise<void> {
  await sh("usb-plug", [direction, serial]);
}

/** Plugs the adapters in afresh, so that the first is ttyUSB0 and the second ttyUSB1. */
export async function replug(...serials: string[]): Promise<void> {
  for (const serial of serials) await plug("out", serial);
  for (const serial of serials) await plug("in", serial);
}

const GADGET = "/sys/kernel/config/usb_gadget/board";

export interface AcmBoard extends AsyncDisposable {
  plug(direction: "in" | "out"): Promise<void>;
}

/** A native-USB board 2e8a:`pid`, with serial number B1 and two ports: ttyACM0 and ttyACM1. */
export async function acmBoard(pid: string = "000a"): Promise<AcmBoard> {
  if (!existsSync(GADGET)) {
    await sh("bash", [
      "-ec",
      `
      /sbin/modprobe -a dummy_hcd libcomposite usb_f_acm cdc_acm
      mount -t configfs none /sys/kernel/config
      mkdir ${GADGET} && cd ${GADGET}
      mkdir strings/0x409 configs/c.1 functions/acm.0 functions/acm.1
      echo 0x2e8a >idVendor; echo B1 >strings/0x409/serialnumber
      ln -s functions/acm.0 configs/c.1/; ln -s functions/acm.1 configs/c.1/`,
    ]);
  }
  await Deno.writeTextFile(`${GADGET}/idProduct`, `0x${pid}\n`);
  const plug = async (direction: "in" | "out"): Promise<void> => {
    await Deno.writeTextFile(`${GADGET}/UDC`, direction === "in" ? "dummy_udc.0\n" : "\n");
    await eventually(() => existsSync("/dev/ttyACM1") === (direction === "in"));
  };
  await plug("in");
  return { plug, [Symbol.asyncDispose]: () => plug("out") };
}

export interface UsbMonitor extends AsyncDisposable {
  /** Waits for an FTDI request, as usbmon prints it, after the one that was last waited for. */
  sees(request: number, value: number): Promise<void>;
}

export async function usbMonitor(): Promise<UsbMonitor> {
  const log = "/sys/kernel/debug/usb/usbmon/0u";
  if (!existsSync(log)) {
    await sh("bash", ["-ec", "/sbin/modprobe usbmon; mount -t debugfs none /sys/kernel/debug"]);
  }
  const cat = spawn("bash", ["-c", `exec <${log}; echo watching; exec cat`]);
  await cat.waitFor("watching");
  let position = 0;
  return {
    async sees(request: number, value: number): Promise<void> {
      const hex = (number: number, width: number): string =>
        number.toString(16).padStart(width, "0");
      const text = ` s 40 ${hex(request, 2)} ${hex(value, 4)} `;
      await eventually(() => cat.stdout.includes(text, position), { what: text }).catch(() => {
        throw new Error(`No request${text}among:\n${cat.stdout.match(/ s 40 .*/g)?.join("\n")}`);
      });
      position = cat.stdout.indexOf(text, position) + text.length;
    },
    [Symbol.asyncDispose]: () => cat[Symbol.asyncDispose](),
  };
}
