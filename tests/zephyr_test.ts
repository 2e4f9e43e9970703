import assert from "node:assert/strict";
import { fuzzDump } from "./support/damaged_ram.ts";
import { APP, debugBench, FLASH_APP } from "./support/debug_bench.ts";
import { FAILING_STEPS } from "./support/debug_firmware.ts";
import { buildFirmware, readSources } from "./support/firmware.ts";

const { "init.c": kernel, ...sources } = await readSources("tests/rigs/zephyr");
const at = (name: string) =>
  `${name}, main.c:${sources["main.c"].split(`/* ${name} */`)[0].split("\n").length}`;

const { "board.c": board, "board.h": header, "string.h": strings } = await readSources(
  "tests/rigs/freertos",
);
const { "link.ld": script } = await readSources("tests/rigs/firmware");
const STM32 = { "board.c": board, "link.ld": script };
const LM3S = {
  "board.c": board.replace("USART2_SR & 1 << 7", "1").replace("0x40004404", "0x4000C000"),
  "link.ld": script.replace("0x08000000", "0").replace("128K\n", "64K\n"),
};

function firmware(defect: string, flags: string[] = [], chip = STM32) {
  const files = { ...chip, ...sources, "board.h": header, "string.h": strings };
  return buildFirmware({ ...files, "zephyr/kernel/init.c": kernel }, [
    "-I.",
    `-DDEFECT=${defect}`,
    ...flags,
  ]);
}

Deno.test("threads with Zephyr's types are read, behind a guard at the start of flash", async (t) => {
  await using bench = await debugBench("qemu", await firmware("sound"));
  const bounded = () =>
    bench.run(...FAILING_STEPS.slice(0, 3), { action: "read_tasks", min_headroom_bytes: 64 });
  async function diagnose(defect: string, ...flags: string[]) {
    await bench.ws.copy(await firmware(defect, flags), APP);
    const { report, output } = await bench.run(...FAILING_STEPS);
    if (defect === "deadlock" || defect === "panic") await fuzzDump(report);
    return report.diagnosis ?? assert.fail(output);
  }

  await t.step("a sound program", async () => {
    const { code, report, output } = await bounded();
    assert.equal(code, 0, output);
    const { tasks } = report.steps[3].result;
    assert.deepEqual(
      tasks.map((it) => [it.name, it.state, it.priority, it.function, it.waits_for]),
      [
        ["logger", "delayed", -1, "logger", undefined],
        ["sensor", "blocked", 5, "sound", "work"],
        ["shell", "blocked", 7, "shell", "an event of k_poll"],
        ["sysworkq", "delayed", -1, "work_queue_main", undefined],
        ["idle", "running", 15, "arch_cpu_idle", undefined],
      ],
    );
    // It has used no more than the frame that it started with.
    assert.deepEqual([tasks[4].stack_bytes, tasks[4].headroom_bytes], [512, 480]);
  });

  await t.step("a deadlock, without the options that name and list threads", async () => {
    const { summary, note, tasks } = await diagnose("deadlock", "-DBARE");
    const loose = "the mutex at 0x20010000";
    assert.equal(
      summary,
      `Deadlock: "sensor" holds bus.lock and waits for ${loose}; "shell" holds ${loose} and waits for bus.lock`,
    );
    assert.match(note, /CONFIG_THREAD_MONITOR/);
    assert.equal(tasks[0].headroom_bytes, undefined);
    assert.equal((await bounded()).report.error_type, "tasks_deadlocked");
    await bench.ws.copy(await firmware("sound", ["-DBARE"]), APP);
    const { report } = await bounded();
    assert.equal(report.error_type, "tasks_unknown");
    assert.match(report.next_step, /CONFIG_INIT_STACKS/);
  });

  await t.step("a panic and an overflow", async () => {
    const { summary, backtrace } = await diagnose("panic");
    assert.equal(summary, `Zephyr panic in ${at("panic")}, in task "sensor"`);
    assert.match(backtrace.at(-1), /^z_thread_entry/);
    assert.equal((await diagnose("nested")).condition, "panic");
    assert.equal(
      (await diagnose("overflow")).summary,
      `Stack overflow of task "sensor", noticed in ${at("overflow")}`,
    );
  });
});

Deno.test("a reboot by a jump, as on qemu_cortex_m3, is a restart", async () => {
  const elf = await firmware("reboot", ["-mcpu=cortex-m3"], LM3S);
  const machine = { debuggers: { dut: { machine: "lm3s6965evb" } } };
  await using bench = await debugBench("qemu", elf, machine);
  const booted = { action: "uart_expect", text: "!", timeout_s: 10 };
  const steps = [FLASH_APP, { action: "uart_open" }, { action: "reset" }, booted];
  const reboot = { action: "uart_write", text: "r" };

  const { report, output } = await bench.run(...steps, reboot, {
    action: "delay",
    duration_ms: 500,
  });
  assert.equal(report.error_type, "unexpected_reset", output);
  assert.match(report.summary, /restarted by itself in step [56], while task "sensor" ran/);

  const allowed = { allow: ["reset"], steps: [...steps, reboot, booted, reboot, booted] };
  await bench.ws.write("allowed.yaml", JSON.stringify(allowed));
  const again = await bench.ws.hilt("run", "allowed.yaml");
  assert.equal(again.code, 0, again.output);
});
