/** The debuggers through `hilt run`, inside its sandbox. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { processesIn } from "./support/backend_rig.ts";
import {
  boardBench,
  eventually,
  openocdBench,
  readSources,
  rigFirmware,
  run,
  startProbe,
  venvProgram,
  workspace,
} from "./support/mod.ts";

const expect = (equals: string) => ({ action: "uart_read", comparator: { equals }, timeout_s: 60 });

Deno.test("an RTT echo passes through OpenOCD, before and after a reset", async () => {
  await using probe = await startProbe();
  const rtt = {
    com_ports: { dut_uart: { device: "rtt://dut", open_timeout_s: 60, write_timeout_s: 60 } },
  };
  await using ws = await workspace(openocdBench(probe, rtt));
  await ws.copy(await rigFirmware(await readSources("tests/rigs/rtt")), "build/rtt.elf");
  const talk = (text: string) => [
    { action: "reset" },
    expect("rtt boot v1"),
    { action: "uart_write", text: `${text}\n` },
    expect(`echo: ${text}`),
  ];
  await ws.writePlan("plan.yaml", [
    { action: "flash", image_path: "build/rtt.elf" },
    { action: "uart_open" },
    ...talk("longer than the firmware's input buffer"),
    ...talk("again"),
  ]);
  const { code, output } = await ws.hilt("run", "plan.yaml");
  assert.equal(code, 0, output);
  assert.deepEqual(processesIn(ws.stateRoot), []);
});

Deno.test("after kill -9 in the middle of a flash no OpenOCD is left, and the next run works", async () => {
  await using probe = await startProbe();
  await using ws = await workspace(
    openocdBench(probe, { debuggers: { dut: { flash_address: "0x08000000" } } }),
  );
  await ws.addExample("fixed");
  await ws.write("build/big.bin", new Uint8Array(900_000).fill(0x55));
  await ws.writePlan("big.yaml", [{ action: "flash", image_path: "build/big.bin" }]);
  await using victim = ws.spawn(["run", "big.yaml"]);
  await eventually(async () =>
    (await run("grep", ["-rq", "> flash write_image", ws.stateRoot])).code === 0
  );
  assert.equal(processesIn(ws.stateRoot).length, 1);
  victim.kill("SIGKILL");
  await eventually(() => processesIn(ws.stateRoot).length === 0);
  const { code, output } = await ws.hilt("run", "plans/nominal.yaml");
  assert.equal(code, 0, output);
});

Deno.test("a plan passes through pyOCD, which runs nothing from the workspace", async () => {
  await using probe = await startProbe();
  const dut = {
    type: "pyocd",
    executable: venvProgram("pyocd"),
    probe_id: `remote:127.0.0.1:${probe.pyocdPort}`,
    target_type: "stm32f412xg",
  };
  await using ws = await workspace(boardBench(dut, probe.uartUrl));
  await ws.addExample("fixed");
  await ws.write("pyocd_user.py", `open(${JSON.stringify(ws.path("ran"))}, "w")`);
  const env = { PYOCD_PROJECT_DIR: ws.root };
  const { code, output } = await ws.hilt(["run", "plans/nominal.yaml"], { env });
  assert.equal(code, 0, output);
  assert.deepEqual([existsSync(ws.path("ran")), processesIn(ws.stateRoot)], [false, []]);

  await ws.writePlan("init.yaml", [{ action: "reset", mode: "init" }]);
  const refused = await ws.hilt("check", "init.yaml", "--json");
  assert.equal(refused.code, 2);
  assert.match(refused.stdout, /not_supported/);
});

Deno.test("a simulator refuses `connect_mode: under_reset` by name", async () => {
  await using ws = await workspace(
    boardBench({ type: "qemu", connect_mode: "under_reset" }, "sim://dut"),
  );
  await ws.addExample("fixed");
  const { code, output } = await ws.hilt("run", "plans/nominal.yaml");
  assert.equal(code, 2);
  assert.match(output, /connect_mode.*no reset line/);
});
