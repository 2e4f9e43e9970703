import type { Rule } from "../debugger/output.ts";

// deno-fmt-ignore
export const WRONG_TARGET: Rule = [
  /\bUNEXPECTED\b|[Cc]annot identify target/, "target_not_detected",
  "The chip is not the one that `target_cfg` describes.",
];

// deno-fmt-ignore
const NO_TARGET: Rule = [
  /unable to connect|not examined|examination failed|interrogation failed|cannot read IDR|init mode failed|invalid mode value/i,
  "target_not_detected", "The probe got no answer from the chip.",
  "Check the board's power and debug wiring. If its firmware sleeps deeply or takes the debug pins, flash or reset it with `connect_mode: under_reset`.",
];

// deno-fmt-ignore
export const PROBE_LOST: Rule = [
  /LIBUSB_ERROR_(NO_DEVICE|IO|PIPE)|broken pipe|connection reset by peer|socket closed by remote|failed to (send|receive) USB CMD|error (reading|writing) data/i,
  "adapter_usb_error", "OpenOCD lost its connection to the probe.",
];

/** Why OpenOCD did not start. */
// deno-fmt-ignore
export const START_RULES: Rule[] = [
  [/can't find /i, "debugger_config_not_found", "OpenOCD cannot find one of its scripts."],
  [/can't change session's transport|doesn't support '\w+' transport|your config requires JTAG/i, "debugger_command_rejected", "The probe or OpenOCD's scripts do not allow this transport.", "Correct or remove `interface` in the bench file."],
  [/invalid command name|invalid subcommand|must be used after 'init'/i, "debugger_command_rejected", "OpenOCD rejected a command in its configuration."],
  WRONG_TARGET,
  // Other probes that are attached but not accessible give open errors, so the chip comes first.
  NO_TARGET,
  [/open failed|no (j-link )?device found|unable to open|libusb_open|unable to find a matching|failed to connect|cannot connect to stlink server/i, "adapter_not_found", "OpenOCD cannot find or open the probe.", "Plug in the probe, close other programs that use it, and check that this account may open it."],
  PROBE_LOST,
];

/** Why a command failed. Otherwise the failure is of the operation's own type. */
export const COMMAND_RULES: Rule[] = [PROBE_LOST, WRONG_TARGET, NO_TARGET];

/** An STM32 gives this id while it is in reset, and some do while they sleep. */
export const NO_ID = /device id = 0x0{8}\b/;

/** An ST-Link is enumerating again, as it does for some seconds after a killed flash. */
export const PROBE_RECOVERING = /mode \(transport\) not supported by device/i;
