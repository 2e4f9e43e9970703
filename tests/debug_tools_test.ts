import assert from "node:assert/strict";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { debugFirmware, FAILING_STEPS, lineOf } from "./support/debug_firmware.ts";
import { connectMcp } from "./support/mcp.ts";
import { processesIn } from "./support/backend_rig.ts";
import { convertImage, eventually } from "./support/mod.ts";

const sizeOf = (value: unknown) => new TextEncoder().encode(JSON.stringify(value)).length;

Deno.test("an agent debugs through the tools, and can diagnose inside its session", async () => {
  await using bench = await debugBench("qemu", await debugFirmware("variables"));
  await using mcp = await connectMcp(bench.ws);
  async function call(name: string, args = {}, error_type?: string) {
    const result = await mcp.call(name, args);
    assert.equal(result.error_type, error_type, JSON.stringify(result));
    return result;
  }
  const { tools } = await mcp.client.listTools();
  const ours = tools.filter(({ name }) => /^(debug_|diagnose)/.test(name));
  assert.equal(ours.length, 13);
  assert.ok(sizeOf(ours) <= 4000, `${sizeOf(ours)} bytes`);

  await call("debug_continue", {}, "session_not_active");
  assert.equal((await call("debug_get_session_status")).active, false);
  assert.equal(
    (await call("debug_start_session", { image_path: APP, mode: "load" })).session.mode,
    "load",
  );
  await call("debug_start_session", { image_path: APP }, "session_already_active");
  await call("reset_target", {}, "session_already_active");
  await call("debug_set_breakpoint", { location: "filled\n-gdb-exit" }, "invalid_argument");
  const { breakpoint } = await call("debug_set_breakpoint", { location: "filled" });
  assert.deepEqual((await call("debug_list_breakpoints")).breakpoints, [breakpoint]);

  for (const rounds of [0, 1]) {
    assert.equal((await call("debug_continue")).stop_reason, "breakpoint_hit");
    assert.equal(
      (await call("diagnose_target")).summary,
      `Halted in filled, ${lineOf("variables", "void filled")}`,
    );
    assert.equal((await call("debug_symbol_value", { symbol: "rounds" })).value_unsigned, rounds);
  }
  const { stop } = await call("debug_get_stop_reason");
  assert.deepEqual([stop.function, stop.frame.function], ["filled", "filled"]);
  assert.equal((await call("debug_symbol_info", { symbol: "motor.currents" })).size_bytes, 12);
  await call("debug_symbol_value", { symbol: "crash()" }, "invalid_argument");
  const { output } = await call("debug_dump_symbol_ihex", {
    symbol: "label",
    output_path: "build/l.hex",
  });
  assert.match(await bench.ws.read(output.path), /70756D70/);

  assert.equal((await call("debug_clear_breakpoints")).cleared, 1);
  assert.equal((await call("debug_continue", { timeout_s: 0.1 }, "timeout")).target_ok, false);
  assert.equal((await call("debug_halt")).stop_reason, "halted");
  assert.equal((await call("debug_stop_session")).active, false);
  assert.equal((await call("diagnose_target")).state, "halted");
});

Deno.test("halting and stopping give up on a hung debugger after their own timeout_s", async () => {
  await using bench = await debugBench("qemu", await debugFirmware("variables"));
  await using mcp = await connectMcp(bench.ws);
  for (const tool of ["debug_halt", "debug_stop_session"]) {
    await mcp.call("debug_start_session", { image_path: APP, mode: "load" });
    const qemu = processesIn(bench.ws.stateRoot)
      .find((pid) => Deno.readTextFileSync(`/proc/${pid}/comm`).startsWith("qemu"));
    Deno.kill(qemu!, "SIGSTOP");
    assert.match((await mcp.call(tool, { timeout_s: 0.2 })).summary, /within (200 ms|0.2 s)/);
    await mcp.call("debug_stop_session", {});
  }
});

Deno.test("a red run with a diagnosis fits in 2,000 bytes over MCP", async () => {
  await using bench = await debugBench(
    "qemu",
    await debugFirmware("crashes", "-DCRASH=fault_in_interrupt"),
  );
  await bench.ws.writePlan("plan.yaml", FAILING_STEPS);
  await using mcp = await connectMcp(bench.ws);
  const result = await mcp.call("test_reactor_run", { test_config_path: "plan.yaml" });
  assert.match(result.summary, /BusFault reading 0x60000010 in bad_read/);
  assert.ok(sizeOf(result) <= 2000, `${sizeOf(result)} bytes`);
});

Deno.test("hilt diagnose and hilt read leave a board running or halted as it was", async () => {
  const elf = await debugFirmware("variables");
  await using bench = await debugBench("openocd", elf);
  const { ws } = bench;
  const rounds = async () => (await ws.hilt("read", "rounds", "--json")).json.value;
  assert.match((await ws.hilt("diagnose")).stdout, /Locked up at reset: the flash is blank/);
  const silent = await ws.hilt("send", "X", "--expect=Y", "--timeout=0.2");
  assert.match(silent.stdout, /next +Flash an image first/);
  await bench.run(FLASH_APP);
  assert.match((await ws.hilt("read", "table")).stdout, /table is 300 bytes long.\n +\[3,10,17,/);
  assert.match(
    (await ws.hilt("read", "motor.flags")).stdout,
    /motor.flags is {"ready":1,"level":9,"trim":-100}/,
  );
  const diagnosed = await ws.hilt("diagnose");
  assert.equal(diagnosed.code, 0);
  assert.match(
    diagnosed.stdout,
    /Running in (main|filled), main.c:\d+\n +backtrace[^]*reset_handler/,
  );
  const before = await rounds();
  await eventually(async () => await rounds() !== before);

  // After a HEX file there are only addresses, until the ELF file is named.
  await ws.write("build/app.hex", await convertImage(elf, "hex"));
  await bench.run({ action: "flash", image_path: "build/app.hex" }, {
    action: "reset",
    mode: "halt",
  });
  assert.match(
    (await ws.hilt("diagnose")).stdout,
    /Halted at 0x08\w+\n[^]*app.hex, has no symbols/,
  );
  assert.match((await ws.hilt("diagnose", "--image", APP)).stdout, /Halted in reset_handler/);
  await ws.copy(await debugFirmware("variables", "-O2"), APP);
  assert.match(
    (await ws.hilt("diagnose", "--image", APP)).stdout,
    /Halted at 0x08[^]*does not hold/,
  );
  assert.equal((await ws.hilt("read", "rounds", "--image", APP)).code, 2);
});
