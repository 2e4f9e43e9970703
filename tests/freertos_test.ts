import assert from "node:assert/strict";
import { join } from "node:path";
import { fuzzDump } from "./support/damaged_ram.ts";
import { APP, debugBench } from "./support/debug_bench.ts";
import { freertosFirmware, WITH_FPU } from "./support/freertos.ts";
import { BOOT_STEPS, DEFECTS, fits, marked, stepsFor } from "./support/freertos_defects.ts";
import { pause } from "./support/health.ts";
import { connectMcp } from "./support/mcp.ts";
import { sh } from "./support/mod.ts";

// tests/long/freertos_test.ts has every defect, in every build and on both rigs.
Deno.test("a red plan on FreeRTOS explains itself", async (t) => {
  await using bench = await debugBench("qemu", await freertosFirmware(...WITH_FPU));
  const { ws } = bench;
  async function provoke(defect: string) {
    const { code, report, output } = await bench.run(...stepsFor(defect));
    const { condition, summary } = report.diagnosis;
    assert.deepEqual([code, condition], [1, DEFECTS[defect][0]], output);
    assert.ok(fits(summary, DEFECTS[defect][1]), summary);
    return report;
  }

  for (const defect of ["deadlock3", "overflow", "kernel_assert", "masked", "busy", "storm"]) {
    await t.step(defect, async () => void await provoke(defect));
  }

  const faulted = await provoke("null_call");
  const { run, diagnosis } = faulted;
  await t.step(
    "damaged RAM is read to an end, and leads to no peripheral",
    () => fuzzDump(faulted),
  );

  await t.step(
    "GDB shows the code that faulted and every task, by the command of `show`",
    async () => {
      const { output } = await ws.hilt("show");
      const [, command] = output.match(/core dump +(.*)/) ?? assert.fail(output);
      assert.match(output, /1 task "sensor", 2 the HardFault handler, 3 task "logger"/);
      assert.match(output, /backtrace +fault_handler/);
      const said = await sh("sh", ["-c", `${command} -batch -ex 'thread apply all -ascending bt'`]);
      const threads = said.split(/^Thread \d+ /m).slice(1);
      const names = [
        "notify_listener",
        "fault_handler",
        "logger_task",
        "shell_task",
        "prvIdleTask",
      ];
      assert.deepEqual(
        threads.map((text) => names.find((name) => text.includes(` ${name} (`))),
        names,
        said,
      );
      assert.ok(threads[0].includes(marked("notify_listener").split(" ")[1]), said);
    },
  );

  await t.step("variables are read from the dump, under the allow-list", async () => {
    // The board has been reset since, and the file that was flashed is gone.
    await Deno.rename(ws.path(APP), ws.path("build/kept.elf"));
    const read = (...names: string[]) =>
      ws.hilt("read", "--run", run.slice(-6), ...names, "--json");
    const { json, output } = await read("level", "pxCurrentTCB->pcTaskName");
    assert.deepEqual(json.symbols?.map((it) => it.text ?? it.value), [3, "sensor"], output);
    assert.equal(json.from_run, run);
    {
      await using client = await connectMcp(ws);
      const asked = await client.call("debug_symbol_value", { symbol: "channel", run });
      assert.deepEqual([asked.value, asked.from_run], [9, run]);
    }
    await bench.rewrite({ debug: { allow_all_symbols: false } });
    assert.equal((await read("level")).json.error_type, "permission_denied");
    await Deno.rename(ws.path("build/kept.elf"), ws.path(APP));
  });

  await t.step("an export has the dump only when asked", async () => {
    async function dumpsIn(out: string, ...flags: string[]) {
      const { code, output } = await ws.hilt("evidence", "export", run, "--out", out, ...flags);
      assert.equal(code, 0, output);
      const files = [...Deno.readDirSync(join(ws.path(out), "runs", run))];
      return files.map(({ name }) => name).filter((name) => name.includes("core")).sort();
    }
    assert.deepEqual(await dumpsIn("plain"), []);
    assert.deepEqual(await dumpsIn("whole", "--with-core"), [
      diagnosis.core_dump.file,
      diagnosis.core_dump.elf,
    ]);
    const refused = await ws.hilt(
      "evidence",
      "export",
      run,
      "--out",
      "no",
      "--with-core",
      "--redact",
    );
    assert.match(refused.output, /cannot be redacted/);
  });

  await t.step("a dump needs allow_all_symbols, and keeps to its size", async () => {
    const denied = await provoke("deadlock");
    assert.equal(denied.diagnosis.core_dump, undefined);
    assert.equal(
      (await ws.hilt("read", "--run", denied.run, "level", "--json")).json.error_type,
      "report_not_found",
    );

    await bench.rewrite({ debug: { max_dump_size_bytes: 2048 } });
    const small = await provoke("assert");
    assert.equal(small.diagnosis.core_dump.partial, true);
    assert.ok(Deno.statSync(join(small.canonical_report_path, "../dut.core")).size < 4096);
    // The ELF file has its first value, which must not stand in.
    assert.match(
      (await ws.hilt("read", "--run", small.run, "level")).output,
      /does not hold 0x2000/,
    );
  });

  await t.step("`read_tasks` fails on a deadlock, and names it", async () => {
    const read = (defect: string) =>
      bench.run(...stepsFor(defect).slice(0, -1), pause(300), { action: "read_tasks" });
    const { code, report, output } = await read("deadlock");
    assert.deepEqual([code, report.error_type], [1, "tasks_deadlocked"], output);
    assert.ok(report.summary.includes(DEFECTS.deadlock[1]), report.summary);
    // Another task may yet resume the holder.
    assert.equal((await read("kept_lock")).code, 0);
  });

  await t.step("headroom is the kernel's own figure, and a plan can bound it", async () => {
    const bounded = (min_headroom_bytes: number) =>
      bench.run(
        ...BOOT_STEPS,
        { action: "uart_write", device: "dut_uart", text: "headroom\n" },
        {
          action: "uart_read",
          device: "dut_uart",
          timeout_s: 10,
          comparator: { pattern: "(\\d+) bytes", range: { min: 1, max: 768 } },
        },
        { action: "read_tasks", min_headroom_bytes },
      );
    const { code, report, output } = await bounded(64);
    assert.equal(code, 0, output);
    const [said, { tasks }] = report.steps.slice(-2).map(({ result }) => result);
    const sensor = tasks.find(({ name }) => name === "sensor");
    assert.deepEqual(
      [sensor.headroom_bytes, sensor.stack_bytes, sensor.waits_for, sensor.function],
      [said.captured_value, 768, "job queue", "sensor_task"],
    );
    const red = await bounded(600);
    assert.deepEqual([red.code, red.report.error_type], [1, "comparator_unmet"]);
    assert.match(
      red.report.summary,
      /only \d+ bytes, in task "IDLE", and \d+ bytes, in task "sensor"/,
    );
  });
});
