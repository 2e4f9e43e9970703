/** What a `Board` promises on every probe, checked against the real program. */
import assert from "node:assert/strict";
import { wordAt } from "../../core/bytes.ts";
import { HiltError } from "../../core/errors.ts";
import { digestOfSegments } from "../../core/firmware/segments.ts";
import { Ear, failureOf, flashAndRun, imageFrom, imageOf, signal } from "./backend_rig.ts";
import { RIGS } from "./every_rig.ts";
import { eventually, rigFirmware, sh, spawn } from "./mod.ts";

const [DEMCR, VC_CORERESET] = [0xe000edfc, 1];

const version = (text: string) => rigFirmware({}, [`-DVERSION="${text}"`]);

async function addressOf(elf: string, symbol: string) {
  const table = await sh("arm-none-eabi-nm", [elf]);
  return parseInt(table.match(new RegExp(`^(\\w+) . ${symbol}$`, "m"))![1], 16);
}

export function testContract(name: string, start = RIGS[name]): void {
  Deno.test(`${name} keeps the probe contract`, async (t) => {
    await using rig = await start();
    const { board, probe } = rig;
    const core = probe.core!;
    const elf = await version("1");
    const ear = new Ear();
    const say = await rig.openUart(ear);
    const ask = async (command: string, answer: string) => {
      ear.text = "";
      await say(`${command}\n`);
      await ear.hear(answer);
    };
    const onCut = () => ear.text = "<cut>";

    await t.step("it tells its version, and finds a blank board", async () => {
      const version = await probe.version(signal);
      assert.match(version, /^\d+\.\d+/);
      await probe.detect(signal);
      assert.ok(rig.events.some((event) => "version" in event && event.version === version));
    });

    await t.step("each format is flashed, verified and booted after the cut", async () => {
      for (const format of ["hex", "bin", "elf"] as const) {
        const image = await imageOf(format === "elf" ? elf : await version(format), format);
        const flashed = await rig.flash(image, "run", { onCut });
        assert.equal(flashed.verify, true);
        const programmed = {
          sha256: image.sha256,
          loaded_sha256: digestOfSegments(image.segments),
        };
        assert.deepEqual(rig.boots.splice(0), [{ cause: "flash", programmed }]);
        assert.deepEqual([board.lastImage?.sha256, board.verified], [image.sha256, image.sha256]);
        await ear.hear("\r\n");
        assert.equal(ear.text, `<cut>boot: demo firmware v${format === "elf" ? 1 : format}\r\n`);
      }
    });

    await t.step(
      "an image outside flash, or partly so, is refused and changes nothing",
      async () => {
        await ask("count", "1\r\n");
        for (const address of [0x20000000, 0x080ffffc, 0x09000000]) {
          const image = imageFrom(new Uint8Array(8), "bin", address);
          const error = await failureOf(
            rig.flash(image, "run"),
            "flash_failed",
          );
          assert.equal(error.facts.side_effect_status, "not_started");
        }
        assert.deepEqual(rig.boots, []);
        await ask("count", "2\r\n");
      },
    );

    await t.step("detecting and reading leave the firmware running", async () => {
      await probe.detect(signal);
      const magic = await addressOf(elf, "magic");
      assert.equal(wordAt(await probe.readMemory!(magic, 4, signal)), 0xc0ffee42);
      const { address, bytes } = (await imageOf(elf)).segments[0];
      for (const [from, size] of [[1, 1], [1, 2], [3, 10], [0, bytes.length]]) {
        const read = await probe.readMemory!(address + from, size, signal);
        assert.deepEqual(read, bytes.slice(from, from + size));
      }
      await failureOf(probe.readMemory!(0x70000000, 4, signal), "memory_read_failed");
      await ask("count", "3\r\n");
    });

    await t.step("the core halts, shows its registers and resumes", async () => {
      assert.match(await core.state(signal), /running|sleeping/);
      await core.halt(signal);
      assert.equal(await core.state(signal), "halted");
      const registers = await core.registers(signal);
      assert.equal(registers.pc >>> 12, 0x08000);
      assert.equal(registers.sp >>> 12, 0x2001f);
      assert.equal(registers.msp, registers.sp);
      assert.equal(registers.xpsr >>> 24 & 1, 1);
      assert.deepEqual([registers.control, typeof registers.psp], [0, "number"]);
      assert.equal(typeof registers.r12, "number");
      await core.resume(signal);
      await ask("count", "4\r\n");
    });

    await t.step("a GDB server starts without a reset and leaves the core halted", async () => {
      const server = await probe.serveGdb!(signal);
      const script = [`target extended-remote 127.0.0.1:${server.port}`, "p command_count"];
      const commands = script.flatMap((line) => ["-ex", line]);
      // It stays connected, since pyOCD resumes the core at some moment after GDB has left.
      await using gdb = spawn("gdb-multiarch", ["-nx", "-q", elf, ...commands], { stdin: true });
      await gdb.waitFor("$1 = 4\n");
      await server.stop(signal);
      assert.equal(await core.state(signal), "halted");
      await assert.rejects(Deno.connect({ hostname: "127.0.0.1", port: server.port }));
    });

    await t.step("the end of a boot is announced while its memory stands", async () => {
      const [address, counts] = [await addressOf(elf, "command_count"), []];
      using _ = board.onBootEnd(async (signal) => {
        counts.push(wordAt(await probe.readMemory!(address, 4, signal)));
      });
      await rig.flash(await imageOf(elf), "run", { onCut });
      await ear.hear("<cut>boot");
      await ask("count", "1\r\n");
      await rig.reset("run");
      assert.deepEqual(counts, [4, 1]);
      assert.deepEqual(rig.boots.at(-1), { cause: "reset" });
      await assert.rejects(board.reset("run", signal), /without declaring/);
    });

    await t.step("a halting reset, and a flash without one, stop at the reset vector", async () => {
      const entry = await addressOf(elf, "reset_handler");
      await rig.reset("halt");
      assert.equal((await core.registers(signal)).pc, entry);
      await rig.reset("run", { onCut });
      await ear.hear("<cut>boot: demo firmware v1");
      await rig.flash(await imageOf(await version("2")), "halt", { onCut });
      assert.equal(await core.state(signal), "halted");
      assert.equal((await core.registers(signal)).pc, entry);
      assert.equal(ear.text, "<cut>");
      await rig.reset("run");
      await ear.hear("<cut>boot: demo firmware v2");
    });

    await t.step("a reset boots once, whether the core ran or was halted", async () => {
      for (const prepare of [core.state, core.halt, () => rig.reset("halt")]) {
        await prepare(signal);
        await rig.reset("run", { onCut });
        await ear.hear("\n");
        await say("ping\n");
        await ear.hear("pong\r\n");
        assert.equal(ear.text, "<cut>boot: demo firmware v2\r\npong\r\n");
      }
    });

    // probe-rs's GDB server writes single bytes, which DEMCR does not take.
    if (rig.chip && name !== "probe-rs") {
      await t.step("a reset takes back a vector catch that a killed debugger left", async () => {
        const catches = async () => (await probe.readMemory!(DEMCR, 4, signal))[0] & VC_CORERESET;
        const word = Uint8Array.of(VC_CORERESET, 0, 0, 0);
        await probe.liveMemory!.use(signal, (memory) => memory.write(DEMCR, word));
        assert.ok(await catches());
        rig.processes().forEach((pid) => Deno.kill(pid, "SIGKILL"));
        await probe.close();
        await rig.reset("run", { onCut });
        await ear.hear("<cut>boot: demo firmware v2\r\n");
        assert.ok(!await catches());
      });
    }

    await t.step("a lockup is the firmware's state, and a reset ends it", async () => {
      await say("lockup\n");
      await eventually(async () => await core.state(signal) === "locked_up");
      await core.halt(signal);
      assert.equal(typeof (await core.registers(signal)).pc, "number");
      await rig.reset("run", { onCut });
      await ear.hear("<cut>boot: demo firmware v2");
    });

    await t.step("a second image keeps the sectors that it does not touch", async () => {
      const settings = imageFrom(Uint8Array.of(1, 2, 3, 4), "bin", 0x08004000);
      await rig.flash(settings, "halt");
      await flashAndRun(rig, elf);
      const read = await probe.readMemory!(0x08004000, 5, signal);
      assert.deepEqual([...read], [1, 2, 3, 4, 0xff]);
    });

    await t.step("a hung debugger ends with the signal's reason, and starts again", async () => {
      const deadline = new AbortController();
      await probe.close();
      const pending = rig.reset("run", { signal: deadline.signal, onCut: hang });
      function hang() {
        rig.processes().forEach((pid) => Deno.kill(pid, "SIGSTOP"));
        setTimeout(() => deadline.abort(new HiltError("timeout", "Too slow.")), 50);
        return Promise.resolve();
      }
      await failureOf(pending, "timeout");
      assert.deepEqual(rig.processes(), []);
      ear.error = undefined;
      assert.equal((await rig.reset("run")).core_state, "running");
    });
  });
}
