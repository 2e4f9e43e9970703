import assert from "node:assert/strict";
import { wordAt } from "../../core/bytes.ts";
import { findProgram } from "../../core/bench/programs.ts";
import {
  Ear,
  failureOf,
  flashAndRun,
  imageFrom,
  imageOf,
  listeningPorts,
  qemuRig,
  signal,
} from "../../tests/support/backend_rig.ts";
import { eventually, readSources, rigFirmware } from "../../tests/support/mod.ts";
import { Board } from "./board.ts";
import { qemu } from "./driver.ts";
import { MACHINES } from "./machines.ts";

/** The rig's firmware with `code` run before its boot line. */
async function firmwareWith(code: string, before = 'print("boot: ') {
  const { "main.c": main } = await readSources("tests/rigs/firmware");
  return rigFirmware({ "main.c": main.replace(before, `${code}\n${before}`) });
}

Deno.test("the image lasts between commands, and a port opened first hears the boot", async () => {
  await using rig = await qemuRig();
  await rig.flash(await imageOf(await rigFirmware()), "halt");
  await rig.probe.close();
  const ear = new Ear();
  await rig.openUart(ear);
  await ear.hear("boot: demo firmware v1\r\n");
  assert.deepEqual(rig.processes().map(listeningPorts), [[]]);
});

Deno.test("a command that flashes first starts one QEMU, on the new image", async () => {
  await using rig = await qemuRig();
  await flashAndRun(rig, await rigFirmware());
  await rig.probe.close();
  await flashAndRun(rig, await rigFirmware({}, ['-DVERSION="2"']));
  const ear = new Ear();
  await rig.openUart(ear);
  await ear.hear("\n");
  assert.deepEqual([ear.text, rig.ended()], ["boot: demo firmware v2\r\n", 1]);
});

Deno.test("the cut is exact although the old boot floods the port", async () => {
  await using rig = await qemuRig();
  await flashAndRun(rig, await firmwareWith('for (;;) print("old");', "char line[80]"));
  const ear = new Ear();
  await rig.openUart(ear);
  for (let round = 0; round < 20; round++) {
    await ear.hear("oldold");
    await rig.reset("run", {
      onCut: () => ear.text = "",
    });
    await ear.hear("\n");
    assert.match(ear.text, /^boot: demo firmware v1\r\n[old]*$/);
  }
});

Deno.test("input waits for a slow boot, and none of it is lost", async () => {
  await using rig = await qemuRig();
  const slow = await firmwareWith(
    "for (volatile int i = 0; i < 3000000; i++) {}",
    "RCC_AHB1ENR |=",
  );
  await flashAndRun(rig, slow);
  const ear = new Ear();
  const say = await rig.openUart(ear);
  const lines = Array.from({ length: 100 }, (_, index) => `line ${index} of the input`);
  await say(lines.map((line) => `echo ${line}\n`).join(""));
  await ear.hear(lines.join("\r\n"));
});

Deno.test("input that one boot left unread does not reach the next", async () => {
  await using rig = await qemuRig();
  await flashAndRun(rig, await rigFirmware());
  const ear = new Ear();
  const say = await rig.openUart(ear);
  await say(`fault\n${"ping\n".repeat(5000)}`);
  await eventually(async () => ((await rig.probe.core!.registers(signal)).xpsr & 0xff) === 3);
  await rig.reset("run");
  await say("count\n");
  await ear.hear("v1\r\n1\r\n");
  assert.doesNotMatch(ear.text, /pong/);
});

Deno.test("a reset keeps RAM", async () => {
  await using rig = await qemuRig();
  await flashAndRun(rig, await firmwareWith("REG(0x20010000)++;"));
  const ear = new Ear();
  await rig.openUart(ear);
  await ear.hear("\n");
  await rig.reset("run");
  await ear.hear("\nboot");
  assert.equal(wordAt(await rig.probe.readMemory!(0x20010000, 4, signal)), 2);
});

Deno.test("a lockup silences the port and keeps the registers; a killed QEMU fails it", async () => {
  await using rig = await qemuRig();
  const { probe } = rig;
  await flashAndRun(rig, await rigFirmware());
  const ear = new Ear();
  const say = await rig.openUart(ear);
  await say("lockup\n");
  await eventually(() => rig.events.some((event) => event.type === "note"));
  await say("ping\n");
  assert.equal(ear.error, undefined);
  assert.equal((await probe.core!.registers(signal)).pc >>> 12, 0x08000);
  assert.equal(wordAt(await probe.readMemory!(0x08000000, 4, signal)), 0x20020000);
  await failureOf(probe.readMemory!(0x20000000, 4, signal), "memory_read_failed");

  await rig.reset("run");
  Deno.kill(rig.processes()[0], "SIGKILL");
  assert.equal((await eventually(() => ear.error)).type, "debugger_error");
});

Deno.test("a handler that interrupted a thread shows both stack pointers", async () => {
  await using rig = await qemuRig();
  const code =
    '__asm volatile("msr psp, %0\\n msr control, %1\\n isb\\n udf #0" :: "r"(0x20008000), "r"(2));';
  await flashAndRun(rig, await firmwareWith(code));
  const core = rig.probe.core!;
  await eventually(async () => await core.state(signal) === "sleeping");
  await core.halt(signal);
  const { sp, msp, psp } = await core.registers(signal);
  assert.deepEqual([psp, msp], [0x20008000 - 32, sp]);
});

Deno.test("a port can name another UART, but not one that the machine lacks", async () => {
  await using rig = await qemuRig({}, "sim://dut?uart=1");
  await flashAndRun(rig, await firmwareWith("REG(0x40011004) = '1';"));
  const ear = new Ear();
  await rig.openUart(ear);
  await ear.hear("1");
  assert.equal(ear.text, "1");
  for (const device of ["sim://dut?uart=7", "sim://dut?baud=1"]) {
    await using wrong = await qemuRig({}, device);
    await failureOf(wrong.openUart(new Ear()), "config_invalid");
  }
});

Deno.test("every machine boots from its flash and takes an image at its end", async () => {
  for (const [machine, { flash, cpu }] of Object.entries(MACHINES)) {
    const { programs } = qemu.programsFor!({ machine }) ?? qemu;
    assert.deepEqual(programs, [`qemu-system-${cpu.targets[0]}`]);
    await using rig = await qemuRig({ machine, executable: findProgram(programs) });
    const [flashAddress, end] = [flash[0].start, flash.at(-1).end];
    await rig.flash(imageFrom(new Uint8Array(4), "bin", end - 4), "halt");
    // A stack, a reset vector, then `movs r0, #42` and a branch to itself.
    const thumb = [0x20001000, flashAddress + 9, 0xe7fe202a];
    const [words, register] = cpu.architecture.name === "rv32"
      ? [[0x02a00513, 0x0000006f], "a0"] // `li a0, 42` and a jump to itself
      : [thumb, "r0"];
    const program = new Uint8Array(Uint32Array.from(words).buffer);
    await rig.flash(imageFrom(program, "bin", flashAddress), "run");
    await eventually(async () => (await rig.probe.core!.registers(signal))[register] === 42);
  }
});

Deno.test("an unknown machine or a missing QEMU is refused before anything changes", async () => {
  const elf = await rigFirmware();
  await using misspelt = await qemuRig({ machine: "netduinoplus" });
  const error = await failureOf(flashAndRun(misspelt, elf), "not_supported");
  assert.match(error.message, /netduinoplus2/);
  await using missing = await qemuRig({ executable: null });
  await failureOf(flashAndRun(missing, elf), "debugger_not_found");
  assert.deepEqual([...Deno.readDirSync(missing.folder.root)].map(({ name }) => name), ["staged"]);
});

Deno.test("a port hears of a killed QEMU even if a new one is started at once", async () => {
  await using rig = await qemuRig();
  await flashAndRun(rig, await rigFirmware());
  await rig.probe.close();
  const [board, ear] = [new Board(rig.probe.device, rig.probe.host, () => {}), new Ear()];
  board.uartOf(rig.port).listen(ear);
  const first = await board.poweredOn(signal);
  first.kill();
  await first.ended;
  await board.poweredOn(signal);
  await board.powerOff();
  assert.equal(ear.error?.type, "debugger_error");
});
