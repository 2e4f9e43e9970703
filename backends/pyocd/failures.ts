import type { Rule } from "../debugger/output.ts";

// deno-fmt-ignore
export const RULES: Rule[] = [
  [/More than one debug probe|Enter the number of the debug probe/i, "adapter_not_found", "Several probes fit. Set `probe_id` to the full serial number of one."],
  [/No connected debug probe|Resource busy|Connection ?refused/i, "adapter_not_found", "pyOCD cannot find or open the probe."],
  [/Target type .* not recognized/i, "target_type_invalid", "pyOCD does not know the bench file's `target_type`.", "Correct `target_type`, or run `pyocd pack install TARGET`."],
  [/ProbeDisconnected|USBError|Broken ?Pipe|Connection ?Reset|connection (was )?closed/i, "adapter_usb_error", "pyOCD lost its connection to the probe."],
  [/Get IDCODE error|communication failure \(No ACK\)|No cores were discovered/i, "target_not_detected", "The probe got no answer from the chip."],
  [/flash erase (sector|all) (failure|timed out)|address is not within any sector/i, "flash_erase_failed", "pyOCD could not erase the flash."],
  [/flash program page (failure|time)|flash init failure|no memory region defined/i, "flash_failed", "pyOCD could not program the flash."],
];
