import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { faultFirmware } from "../faults/boards/images.ts";
import { processesIn } from "../support/backend_rig.ts";
import { APP, debugBench, FLASH_APP } from "../support/debug_bench.ts";
import { connectMcp } from "../support/mcp.ts";
import { eventually, qemuBench, rigFirmware, tempFolder, workspace } from "../support/mod.ts";

Deno.test("a simulator that freezes is the bench's trouble, not the firmware's silence", async () => {
  const impatient = { debuggers: { dut: { timeout_s: 3 } } };
  await using bench = await debugBench("qemu", await rigFirmware(), impatient);
  await using mcp = await connectMcp(bench.ws);
  await mcp.call("flash_firmware", { image_path: APP, reset_after_flash: true });
  await mcp.call("com_session_start");
  assert.equal((await mcp.call("com_ask", { text: "ping", equals: "pong" })).ok, true);
  const [qemu] = processesIn(bench.ws.stateRoot);
  assert.ok(qemu > 1);
  Deno.kill(qemu, "SIGSTOP");
  const result = await mcp.call("com_ask", { text: "ping", equals: "pong", timeout_s: 0.2 });
  assert.equal(result.error_type, "timeout", JSON.stringify(result));
});

for (
  const [signal, summary] of [["STOP", /GDB stub did not finish/], ["KILL", /^✗ .* ended unexp/]]
) {
  Deno.test(`a simulator that gets SIG${signal} as a semihosting port starts it ends the step`, async () => {
    await using folder = await tempFolder();
    // The real QEMU, struck between opening its GDB stub and the first packet.
    const freezing = `#!/bin/bash
requests() { while read -r it; do [[ $it != *"gdbserver chardev"* ]] || : >stub; echo "$it"; done; }
replies() { while read -r it; do [[ -e stub ]] && (($$ > 1)) && kill -${signal} $$; echo "$it"; done; }
exec qemu-system-arm "$@" < <(requests) > >(replies)`;
    await using ws = await workspace(qemuBench({
      debuggers: { dut: { executable: await folder.write("qemu", freezing, 0o755), timeout_s: 3 } },
      com_ports: { dut_uart: { device: "semihost://dut" } },
    }));
    const plan = await ws.writePlan("p.yaml", [{ action: "uart_open" }]);
    const { code, output } = await ws.hilt("run", plan);
    assert.equal(code, 3, output);
    assert.match(output, summary);
  });
}

const STRIKES = {
  "the probe is unplugged": (_, probe) => probe.process.kill("SIGKILL"),
  "the debugger dies": (pid) => Deno.kill(pid, "SIGKILL"),
  "the debugger freezes": (pid) => Deno.kill(pid, "SIGSTOP"),
};

/** Each takes less than the port's `open_timeout_s`, for which a port outlives its debugger. */
const WAITS = {
  "a missed claim": { action: "uart_expect", text: "never", timeout_s: 1 },
  "an absence": { action: "uart_absent", pattern: "PANIC", duration_s: 1, allow_silence: true },
  "fail_on": { action: "delay", device: "dut_uart", duration_ms: 1000 },
};

for (
  const [wait, type, scheme, strike] of [
    ["a missed claim", "openocd", "rtt", "the probe is unplugged"],
    ["a missed claim", "openocd", "semihost", "the debugger dies"],
    ["a missed claim", "qemu", "semihost", "the debugger dies"],
    ["an absence", "openocd", "semihost", "the probe is unplugged"],
    ["an absence", "qemu", "sim", "the debugger freezes"],
    ["fail_on", "openocd", "rtt", "the probe is unplugged"],
  ]
) {
  Deno.test(`${wait} on ${type}'s ${scheme} port exits with 3 if ${strike}`, async () => {
    const elf = await faultFirmware(
      { sim: "uart", rtt: "rtt", semihost: "semihosting" }[scheme],
      "1",
    );
    await using bench = await debugBench(type, elf, {
      debuggers: { dut: { timeout_s: strike === "the debugger freezes" ? 3 : 60 } },
      com_ports: { dut_uart: { device: `${scheme}://dut` } },
    });
    const boot = { action: "uart_expect", text: "boot:", timeout_s: 30 };
    const steps = [{ action: "uart_open" }, FLASH_APP, boot, WAITS[wait]];
    const fail_on = wait === "fail_on" ? ["PANIC"] : undefined;
    await using hilt = bench.ws.spawn([
      "run",
      await bench.ws.writePlan("p.yaml", { fail_on, steps }),
    ]);
    const events = () => globSync(`${bench.ws.stateRoot}/hilt/*/runs/*/events.jsonl`);
    await eventually(() => events().some((it) => Deno.readTextFileSync(it).includes('"path":[4]')));
    const [pid] = processesIn(bench.ws.stateRoot);
    assert.ok(pid > 1);
    STRIKES[strike](pid, bench.probe);
    const { code, output } = await hilt.finished();
    assert.equal(code, 3, output);
  });
}
