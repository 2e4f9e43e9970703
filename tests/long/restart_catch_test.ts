/** The halt at a restart, by which hilt learns the task, harms no plan and outlasts no hilt. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { processesIn } from "../support/backend_rig.ts";
import { banner, boot, healthRig, pause, ping, send } from "../support/health.ts";
import { eventually } from "../support/mod.ts";

/** It is not the claim that was made on hilt's own boot, so the restart is caught. */
const otherBanner = { ...banner, text: "freertos" };

const RIGS = [["QEMU"], ["OpenOCD", "stlink"], ["OpenOCD", "stlink-dap"], ["pyOCD"]] as const;

for (const [kind, adapter] of RIGS) {
  Deno.test(`a caught restart goes on, on ${adapter ?? kind}`, async () => {
    await using rig = await healthRig(kind, [], { adapter });
    const { test_cases: cases, health } = await rig.run({
      setup: boot,
      cases: [
        { name: "claimed", steps: [send("restart"), otherBanner, ping] },
        { name: "later", steps: [send("save"), pause(50), otherBanner, ping] },
        { name: "unasked", steps: [ping, send("restart"), pause(1500), ping] },
        { name: "missed", steps: [send("restart"), { ...banner, text: "done", timeout_s: 2 }] },
      ],
    });
    const [claimed, later, ...red] = cases;
    for (const each of [claimed, later]) assert.equal(each.verdict, "passed", each.summary);
    for (const each of red) assert.match(each.summary, /by itself.*while task "sensor" ran/);
    assert.deepEqual(health, [{ device: "dut", status: "checked" }]);
  });
}

Deno.test("a restart before the scheduler has started names no task", async () => {
  await using rig = await healthRig("QEMU", ["-DRESTARTS_IN_MAIN"]);
  const { summary } = await rig.run([...boot.slice(0, -1), send("x"), pause(1500)]);
  assert.match(summary, /restarted by itself/);
  assert.doesNotMatch(summary, /task "\w+" ran/i);
});

/** The test's own end of the UART, since any debugger would clear the catch as it attaches. */
async function listen(port: number) {
  const socket = await Deno.connect({ hostname: "127.0.0.1", port });
  const uart = {
    text: "",
    write: (text: string) => socket.write(new TextEncoder().encode(text)),
    [Symbol.asyncDispose]: () => (socket.close(), reading),
  };
  const reading = (async () => {
    for await (const chunk of socket.readable) uart.text += new TextDecoder().decode(chunk);
  })().catch(() => {});
  return uart;
}

for (const [kind, adapter] of RIGS.slice(1)) {
  Deno.test(`the board reboots freely after hilt has ended, on ${adapter ?? kind}`, async (t) => {
    await using rig = await healthRig(kind, [], { adapter });
    for (const signal of [undefined, "SIGINT", "SIGKILL"] as const) {
      await t.step(signal ?? "by itself", async () => {
        await using uart = await listen(rig.probe!.uartPort);
        const steps = [...boot, ping, pause(signal ? 60_000 : 1)];
        const plan = await rig.ws.writePlan("plan.yaml", steps);
        await using hilt = rig.ws.spawn(["run", plan]);
        await eventually(() => uart.text.includes("pong"));
        if (signal) hilt.kill(signal);
        await hilt.finished();
        await eventually(() => processesIn(rig.ws.stateRoot).length === 0);
        uart.text = "";
        await uart.write("restart\n");
        await eventually(() => uart.text.includes(banner.text), { timeoutMs: 20_000 });
      });
    }
  });
}

for (const kind of ["OpenOCD", "pyOCD"] as const) {
  Deno.test(`a catch that outlasts hilt and its debugger is taken back, on ${kind}`, async (t) => {
    await using rig = await healthRig(kind);
    async function killBoth() {
      await using uart = await listen(rig.probe!.uartPort);
      const plan = await rig.ws.writePlan("plan.yaml", [...boot, ping, pause(60_000)]);
      await using hilt = rig.ws.spawn(["run", plan]);
      await eventually(() => uart.text.includes("pong"), { timeoutMs: 60_000 });
      const debuggers = processesIn(rig.ws.stateRoot).filter((pid) => pid > 1);
      assert.ok(debuggers.length > 0);
      // Stopped first, so that it cannot see hilt go.
      for (const pid of debuggers) Deno.kill(pid, "SIGSTOP");
      hilt.kill("SIGKILL");
      for (const pid of debuggers) Deno.kill(pid, "SIGKILL");
      await hilt.finished();
    }
    const open = { action: "uart_open" };

    await t.step("before the restart, by a plan that has no use for the debugger", async () => {
      await killBoth();
      const { verdict, summary } = await rig.run([open, send("restart"), banner, ping]);
      assert.equal(verdict, "passed", summary);
    });

    await t.step("after it has halted the core", async () => {
      await killBoth();
      {
        await using uart = await listen(rig.probe!.uartPort);
        await uart.write("restart\n");
        await sleep(1000);
        assert.ok(!uart.text.includes(banner.text), "the catch was not left");
      }
      const { verdict, summary } = await rig.run([open, ping]);
      assert.equal(verdict, "passed", summary);
    });

    if (kind !== "OpenOCD") return;
    await t.step("or the plan does not run, while the probe is away", async () => {
      await killBoth();
      rig.probe!.process.kill("SIGKILL");
      const { ok, summary } = await rig.run([open, ping]);
      assert.equal(ok, false);
      assert.match(summary, /may have left "dut" halted/);
    });
  });
}
