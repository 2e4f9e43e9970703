/** OpenOCD on the probes and chips that people own. */
import assert from "node:assert/strict";
import { failureOf, openocdRig, signal } from "./support/backend_rig.ts";
import { checkBoots, UART_DELAY_MS } from "./support/boots.ts";
import { rigFirmware } from "./support/mod.ts";
import { STLINK_SERIAL } from "./support/probe.ts";
import { testUnderReset } from "./support/under_reset.ts";

Deno.test("an ST-Link's reset does not let a halted core run first", async () => {
  await using rig = await openocdRig({}, { uartDelayMs: UART_DELAY_MS });
  await checkBoots(rig, 5);
});

Deno.test("a wrong probe_id is named, and an ST-Link's may be in lower case", async () => {
  await using rig = await openocdRig({ probe_id: STLINK_SERIAL.toLowerCase() });
  await rig.probe.detect(signal);
  await rig.probe.close();
  rig.device.config.probe_id = "0671FF";
  const { message, facts } = await failureOf(rig.probe.detect(signal), "adapter_not_found");
  assert.match(message, /`probe_id` is "0671FF"/);
  assert.equal(facts.side_effect_status, "not_started");
});

for (const adapter of ["stlink", "cmsis-dap"] as const) {
  Deno.test(`a lost ${adapter} is not blamed on the chip`, async () => {
    await using rig = await openocdRig({}, { adapter, firmware: await rigFirmware() });
    await rig.probe.detect(signal);
    rig.chip.process.kill("SIGKILL");
    await failureOf(rig.probe.core!.halt(signal), "adapter_usb_error");
    await failureOf(rig.probe.detect(signal), "adapter_not_found");
  });
}

Deno.test("a lost ST-Link is told from a lost chip where its driver logs nothing, as on USB", async () => {
  await using rig = await openocdRig({}, { firmware: await rigFirmware() });
  // The script must outlast its filter, or OpenOCD's last lines are lost with the process group.
  const silent = `#!/bin/bash -e
set -o pipefail
{ openocd "$@" 2>&1 >&3 | grep -v --line-buffered 'USB CMD' >&2; } 3>&1
`;
  await Deno.chmod(rig.device.config.executable = await rig.folder.write("silent", silent), 0o755);
  await rig.probe.detect(signal);
  rig.chip.process.kill("SIGKILL");
  const { facts } = await failureOf(rig.probe.core!.halt(signal), "adapter_usb_error");
  assert.doesNotMatch(
    `${facts.transcript} ${facts.next_step}`,
    /USB CMD|broken pipe|reset by|wiring/i,
  );
});

Deno.test("an ST-Link with no chip behind it is not called lost", async () => {
  await using rig = await openocdRig({}, { noTarget: true });
  await failureOf(rig.probe.detect(signal), "target_not_detected");
});

Deno.test("a probe that goes in a debug session stays lost, whoever met that first", async () => {
  await using rig = await openocdRig({}, { firmware: await rigFirmware() });
  const server = await rig.probe.serveGdb!(signal);
  rig.chip.process.kill("SIGKILL");
  await failureOf(rig.probe.core!.state(signal), "adapter_usb_error");
  await failureOf(server.stop(signal), "adapter_usb_error");
  await failureOf(rig.probe.detect(signal), "adapter_not_found");
});

testUnderReset("stlink");
