/** Most chips are known to pyOCD from a CMSIS pack, whose sequences replace its own steps. */
import assert from "node:assert/strict";
import { wordAt } from "../../core/bytes.ts";
import { Ear, imageOf, signal } from "../../tests/support/backend_rig.ts";
import { eventually, rigFirmware } from "../../tests/support/mod.ts";
import { pyocdPackRig } from "../../tests/support/pack.ts";

const MAGIC = 0x20000000;

Deno.test("with a pack, a freshly powered board is reset, and stays halted for the next pyOCD", async () => {
  await using rig = await pyocdPackRig({}, { firmware: await rigFirmware() });
  const ear = new Ear();
  await rig.openUart(ear);
  assert.equal((await rig.reset("halt", { onCut: () => ear.text = "" })).core_state, "halted");
  await rig.probe.close();
  assert.equal(await rig.probe.core!.state(signal), "halted");
  assert.equal(ear.text, "");
});

Deno.test("with a pack, a freshly powered board is flashed under reset", async () => {
  await using rig = await pyocdPackRig({ connect_mode: "under_reset", speed_khz: 2000 });
  const flashed = await rig.flash(await imageOf(await rigFirmware()), "run");
  assert.deepEqual(flashed, { verify: true, core_state: "running" });
  assert.match(rig.seen.log, /Setting SWD clock to 2000 kHz/);
});

Deno.test("a sleeping STM32 is read truly, without a target and with its pack", async () => {
  const options = { firmware: await rigFirmware(), sleeps: true };
  await using rig = await pyocdPackRig({ target_type: null }, options);
  await eventually(async () => await rig.probe.core!.state(signal) === "sleeping");
  assert.equal(wordAt(await rig.probe.readMemory!(MAGIC, 4, signal)), 0xc0ffee42);
  await rig.probe.close();
  Object.assign(rig.device.config, { target_type: "rig405" });
  await eventually(async () => await rig.probe.core!.state(signal) === "sleeping");
  assert.equal(wordAt(await rig.probe.readMemory!(MAGIC, 4, signal)), 0xc0ffee42);
});
