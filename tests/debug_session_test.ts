import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { processesIn } from "./support/backend_rig.ts";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { lineOf } from "./support/debug_firmware.ts";
import { claim, firmware, runUntil, start, testDebugSessions } from "./support/debug_sessions.ts";
import { boardBench, eventually, rigFirmware, sh, workspace } from "./support/mod.ts";

for (const type of ["qemu", "openocd", "pyocd"] as const) testDebugSessions(type);

Deno.test("a line without code is never reached, but the line that opens a function is", async () => {
  await using bench = await debugBench("qemu", await firmware());
  const line = Number(lineOf("variables", "void filled").split(":")[1]);
  const main = Number(lineOf("variables", "int main").split(":")[1]);
  const { code, report } = await bench.run(
    start(),
    runUntil({ file: "main.c", line: main }),
    runUntil({ file: "main.c", line: line - 1 }),
  );
  assert.deepEqual([code, report.failed_step], [2, 3]);
  assert.match(report.summary, new RegExp(`The next line with code is ${line}`));
});

Deno.test("64-bit values are exact in a plan and in its report", async () => {
  await using bench = await debugBench("qemu", await firmware());
  await bench.ws.write(
    "exact.yaml",
    `steps:
  - {action: debug_start, image_path: ${APP}, mode: load}
  - {action: run_until_breakpoint, location: filled}
  - {action: read_symbol, symbol: offset, comparator: {equals: -9007199254740993}}
  - {action: read_symbol, symbol: serial, comparator: {equals: 0xFEDCBA9876543211}}
  - {action: read_symbol, symbol: serial, comparator: {equals: 0xFEDCBA9876543210}}`,
  );
  const { code, json, output } = await bench.ws.hilt("run", "exact.yaml", "--json");
  assert.deepEqual([code, json.failed_step, json.error_type], [1, 5, "comparator_unmet"], output);
  assert.equal(json.steps[4].result.captured_value, "18364758544493064721");
});

Deno.test("what the bench or the grammar forbids is refused before anything runs", async () => {
  await using bench = await debugBench("qemu", await firmware(), {
    debug: {
      allow_all_symbols: false,
      allowed_symbols: ["motor", "table"],
      max_dump_size_bytes: 64,
    },
    debuggers: { dut: { permissions: { allow_debug_execution: false } } },
  });
  await bench.ws.writePlan("plan.yaml", [
    start(),
    claim("serial"),
    claim("label[0]"),
    claim("motor.mode = 1"),
    runUntil("main"),
    runUntil("main\n-gdb-exit"),
    runUntil({ file: 'main.c" -c "1', line: 1 }),
    { ...claim("table"), size_bytes: 300 },
    { action: "dump_memory", symbol: "motor", output_path: "../out.hex" },
    { action: "dump_memory", symbol: "motor", output_path: "build/app.elf" },
    FLASH_APP,
  ]);
  const { code, json } = await bench.ws.hilt("run", "plan.yaml", "--json");
  assert.deepEqual([code, json.steps], [2, []]);
  const steps = json.findings.map(({ field }: { field: string }) => Number(field.match(/\d+/)));
  assert.deepEqual(steps.sort((a: number, b: number) => a - b), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);

  const { report } = await bench.run(start(), claim("table[299]"), claim("table"));
  assert.deepEqual([report.failed_step, report.steps[2].result.permission], [
    3,
    "debug.max_dump_size_bytes",
  ]);
});

Deno.test("symbols are not taken from an ELF file that the board does not hold", async () => {
  await using bench = await debugBench("qemu", await firmware());
  assert.equal((await bench.run(claim("rounds"))).report.error_type, "symbol_source_not_available");
  await bench.ws.copy(await firmware("-O2"), "build/other.elf");
  const other = { image_path: "build/other.elf" };
  for (const step of [{ ...claim("rounds"), ...other }, { ...start("attach"), ...other }]) {
    const { code, report } = await bench.run(FLASH_APP, step);
    assert.deepEqual([code, report.error_type], [2, "symbol_source_changed"]);
  }
});

Deno.test("one byte that another tool changed in a large image is noticed", async () => {
  const elf = await rigFirmware({
    "font.c": "const char font[65536] = { [3000] = 90, 91, 92, 93 };",
  });
  await using bench = await debugBench("qemu", elf);
  await bench.run(FLASH_APP);
  assert.equal((await bench.run(claim("font[0]"))).code, 0);
  const flash = (await sh("find", [bench.ws.stateRoot, "-name", "*.flash"])).trim();
  const bytes = Buffer.from(await Deno.readFile(flash));
  bytes[bytes.indexOf("Z[\\]")] = 0;
  await Deno.writeFile(flash, bytes);
  assert.equal((await bench.run(claim("font[0]"))).report.error_type, "symbol_source_changed");
});

Deno.test("a debugger that cannot diagnose or debug says so before it asks for a grant", async () => {
  const dut = { type: "stlink", permissions: { allow_debug_execution: false, allow_flash: false } };
  await using ws = await workspace(boardBench(dut, "/dev/null"));
  assert.equal((await ws.hilt("diagnose", "--json")).json.error_type, "not_supported");
  await ws.writePlan("plan.yaml", [start(), runUntil("main")]);
  assert.doesNotMatch((await ws.hilt("run", "plan.yaml")).output, /grant/);
});

Deno.test("a stripped ELF file and an unknown name give typed errors", async () => {
  await using bench = await debugBench("qemu", await firmware());
  const fails = async (step: object, summary: RegExp) => {
    const { code, report, output } = await bench.run(start(), step);
    assert.deepEqual([code, report.error_type], [2, "symbol_not_found"], output);
    assert.match(report.summary, summary);
  };
  await fails(runUntil("filed"), /no function "filed". Did you mean "filled"/);
  await fails(runUntil({ file: "other.c", line: 3 }), /No source file named other.c/);
  await bench.ws.copy(await firmware("-s"), APP);
  await fails(runUntil("filled"), /stripped/);
  await fails(claim("rounds"), /stripped/);
});

Deno.test("a GDB that never answers times out and is ended", async () => {
  await using bench = await debugBench("qemu", await firmware());
  const gdb = await bench.ws.outside.write("bin/gdb", "#!/bin/sh\nsleep 600\n", 0o755);
  await bench.rewrite({ debug: { gdb_executable: gdb } });
  const { code, report, output } = await bench.run(FLASH_APP, { ...start("attach"), timeout_s: 2 });
  assert.deepEqual([code, report.error_type], [3, "timeout"], output);
});

for (const victim of ["a hung GDB", "a dead GDB", "a dead probe", "a dead probe and server"]) {
  Deno.test(`${victim} in the middle of a step gives a typed error and leaves no process`, async () => {
    const hangs = victim === "a hung GDB";
    const type = victim.includes("probe") ? "openocd" : "qemu";
    await using bench = await debugBench(type, await firmware(), {
      debuggers: { dut: { timeout_s: hangs ? 8 : 60 } },
    });
    const pending = bench.run(start(), runUntil("never_called", hangs ? 3 : 60));
    const { stateRoot } = bench.ws;
    await eventually(() =>
      sh("grep", ["-rq", "^.running", stateRoot]).then(() => true, () => false)
    );
    function send(name, signal) {
      const pid = processesIn(stateRoot).find((pid) =>
        Deno.readTextFileSync(`/proc/${pid}/comm`).startsWith(name)
      );
      assert.ok(pid > 1, name);
      Deno.kill(pid, signal);
    }
    // Then GDB loses its connection before it hears of a stop, as when hilt ends that server.
    if (victim.includes("server")) send("openocd", "SIGKILL");
    if (bench.probe) bench.probe.process.kill("SIGKILL");
    else send("gdb", hangs ? "SIGSTOP" : "SIGKILL");
    const { code, report, output } = await pending;
    const lost = bench.probe ? /^adapter_usb_error$/ : /^debugger_error$/;
    assert.equal(code, 3, output);
    assert.match(report.step_error_type, hangs ? /^timeout$/ : lost, output);
  });
}
