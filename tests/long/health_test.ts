/** Every defect of the FreeRTOS firmware is red, and its sound build is green every time. */
import assert from "node:assert/strict";
import { banner, boot, healthRig, pause, ping, send } from "../support/health.ts";

/** The defects that health finds by itself have no claim after them. */
const DEFECTS: [command: string, summary: RegExp, after?: object[]][] = [
  ["deadlock", /Deadlock: .*"sensor"/, [{ ...ping, timeout_s: 0.5 }]],
  ["deadlock3", /Deadlock: .*"logger"/, [{ ...ping, timeout_s: 0.5 }]],
  ["storm", /storm.*"sensor"/i, [{ ...ping, timeout_s: 0.5 }]],
  ["overflow", /Stack overflow of task "sensor"/],
  ["assert", /Failed assert in select_channel.*"sensor"/],
  ["null_call", /jumping to 0x00000000.*"sensor"/],
  ["restart", /restarted by itself in step/, [ping]],
  // It leaves a flag in RAM, so it comes last.
  ["reboot_loop", /reboot loop/, [banner]],
];

for (const kind of ["QEMU", "OpenOCD", "pyOCD", "probe-rs"]) {
  for (const flags of ["pyOCD", "probe-rs"].includes(kind) ? [[]] : [[], ["-flto"]]) {
    Deno.test(`each defect is red on ${[kind, ...flags].join(" with ")}`, async () => {
      await using rig = await healthRig(kind, flags);
      const { test_cases: cases } = await rig.run({
        setup: boot,
        cases: DEFECTS.map(([name, , after = []]) => ({
          name,
          steps: [ping, send(name), pause(600), ...after],
        })),
      });
      for (const [index, [name, summary]] of DEFECTS.entries()) {
        assert.equal(cases[index].verdict, "failed", name);
        assert.match(cases[index].summary, summary);
      }
    });
  }
}

for (const kind of ["QEMU", "OpenOCD"]) {
  Deno.test(`the sound build passes 100 runs of 100 on ${kind}`, async () => {
    await using rig = await healthRig(kind);
    const plan = await rig.ws.writePlan("plan.yaml", [...boot, ping, pause(120), ping]);
    for (let batch = 0; batch < 5; batch++) {
      const { stdout } = await rig.ws.hilt("run", plan, "--repeat", "20", "--json");
      const { reports } = JSON.parse(stdout);
      assert.deepEqual(reports.map(({ verdict }) => verdict), Array(20).fill("passed"), stdout);
    }
  });
}

Deno.test("a console that is seconds late excuses no restart by the old boot's last line", async () => {
  await using rig = await healthRig("OpenOCD", [], { uartDelayMs: 1800 });
  const unheard = [{ ...boot[0], reset_after_flash: true }, pause(2500), boot[1]];
  const unasked = await rig.run([...unheard, send("save"), { ...banner, text: "saved" }]);
  assert.equal(unasked.error_type, "unexpected_reset", unasked.summary);
  const asked = await rig.run([...unheard, send("save"), banner]);
  assert.equal(asked.verdict, "passed", asked.summary);
  assert.deepEqual(asked.health, [{ device: "dut", status: "checked" }]);
});

Deno.test("a banner from before hilt's reset that comes after it excuses no restart", async () => {
  await using rig = await healthRig("OpenOCD", [], { uartDelayMs: 1800 });
  const twice = [boot[1], { ...boot[0], reset_after_flash: true }, pause(700), boot[2], banner];
  const unasked = await rig.run([...twice, send("save"), { ...banner, text: "saved" }]);
  assert.equal(unasked.error_type, "unexpected_reset", unasked.summary);
});
