/** libserialport 0.1.1 and later. Pointers are `usize`, and results come back in buffers. */
import { bind } from "./library.ts";
import { cString, readPointer, readString, SystemError } from "./system.ts";

export class LibraryMissing extends Error {}

const make = { parameters: ["buffer"], result: "i32" } as const;
const free = { parameters: ["usize"], result: "void" } as const;
const text = { parameters: ["usize"], result: "usize" } as const;
const ask = { parameters: ["usize"], result: "i32" } as const;
const get = { parameters: ["usize", "buffer"], result: "i32" } as const;
const set = { parameters: ["usize", "i32"], result: "i32" } as const;
const pair = { parameters: ["usize", "usize"], result: "i32" } as const;
const transfer = { parameters: ["usize", "buffer", "usize"], result: "i32" } as const;

export const { symbols: sp, loaded: hasSerialport } = bind("serialport", {
  sp_list_ports: make,
  sp_free_port_list: free,
  sp_get_port_by_name: { parameters: ["buffer", "buffer"], result: "i32" },
  sp_free_port: free,
  sp_get_port_name: text,
  sp_get_port_description: text,
  sp_get_port_usb_manufacturer: text,
  sp_get_port_usb_product: text,
  sp_get_port_usb_serial: text,
  sp_get_port_usb_vid_pid: { parameters: ["usize", "buffer", "buffer"], result: "i32" },
  sp_get_port_handle: get,
  sp_open: set,
  sp_close: { ...ask, nonblocking: true },
  sp_new_config: make,
  sp_free_config: free,
  sp_get_config: pair,
  sp_set_config: pair,
  sp_get_config_baudrate: get,
  sp_get_config_bits: get,
  sp_get_config_parity: get,
  sp_get_config_stopbits: get,
  sp_set_config_baudrate: set,
  sp_set_config_bits: set,
  sp_set_config_parity: set,
  sp_set_config_stopbits: set,
  sp_set_config_flowcontrol: set,
  sp_set_config_dtr: set,
  sp_set_config_rts: set,
  sp_set_dtr: set,
  sp_set_rts: set,
  sp_nonblocking_read: transfer,
  sp_nonblocking_write: transfer,
  sp_input_waiting: ask,
  sp_output_waiting: ask,
  sp_flush: set,
  sp_new_event_set: make,
  sp_free_event_set: free,
  sp_add_port_events: { parameters: ["usize", "usize", "i32"], result: "i32" },
  sp_wait: { parameters: ["usize", "u32"], result: "i32", nonblocking: true },
  sp_last_error_code: { parameters: [], result: "i32" },
  sp_last_error_message: { parameters: [], result: "usize" },
  sp_free_error_message: free,
}, (cause) => new LibraryMissing("libserialport could not be loaded", { cause }));

const [SP_ERR_FAIL, SP_ERR_SUPP] = [-2, -4];

/** For synchronous calls. A `SystemError` has errno, or on Windows the code of GetLastError. */
export function checked(result: number): number {
  if (result >= 0) return result;
  if (result !== SP_ERR_FAIL) {
    throw new Error(result === SP_ERR_SUPP ? "Not supported" : `libserialport error ${result}`);
  }
  const code = sp.sp_last_error_code();
  const message = sp.sp_last_error_message();
  const error = new SystemError(code, readString(message)?.trim() ?? `Error ${code}`);
  sp.sp_free_error_message(message);
  throw error;
}

/** The pointer, or handle, that a call leaves in its last argument. */
export function pointerFrom(call: (out: BigUint64Array<ArrayBuffer>) => number): bigint {
  const out = new BigUint64Array(1);
  checked(call(out));
  return out[0];
}

/** A port that the caller must free, or undefined if the library does not know the name. */
export function portByName(name: string): bigint | undefined {
  const out = new BigUint64Array(1);
  return sp.sp_get_port_by_name(cString(name), out) < 0 ? undefined : out[0];
}

export function portNames(): string[] {
  const list = pointerFrom(sp.sp_list_ports);
  const names = [];
  for (let at = list, port; (port = readPointer(at)); at += 8n) {
    names.push(readString(sp.sp_get_port_name(port))!);
  }
  sp.sp_free_port_list(list);
  return names;
}
