/** What tests/long/ plays with the real probe-rs, and the default suite with its recordings. */
import assert from "node:assert/strict";
import { probeRs } from "../../backends/probe_rs/driver.ts";
import { frame, Wire } from "../../backends/probe_rs/packets.ts";
import { fromHex, wordAt } from "../../core/bytes.ts";
import { backendRig, failureOf, imageFrom, signal } from "./backend_rig.ts";
import { repoPath } from "./paths.ts";
import { type ProbeOptions, startProbe } from "./probe.ts";
import { PROBE_RS, probeRsEntry } from "./probe_rs.ts";
import { tempFolder } from "./temp.ts";

const [FLASH, ENTRY] = [0x08000000, 0x08000008];
/** Two vectors, a loop that counts in r0, and the four bytes that GDB's protocol must escape. */
const COUNTER = fromHex("00000220" + "09000008" + "0130fde7" + "23247d2a");
const image = (address = FLASH) => imageFrom(COUNTER, "bin", address);

interface Scene {
  chip?: ProbeOptions;
  keys?: object;
  play(rig: Awaited<ReturnType<typeof backendRig>>, unplug: () => Promise<void>): Promise<void>;
}

export const SCENES: Record<string, Scene> = {
  flash: {
    async play({ probe, flash, reset }) {
      const core = probe.core!;
      const flashed = await flash(image(), "run");
      // On a busy host it may take a second attempt.
      assert.deepEqual([flashed.verify, flashed.core_state], [true, "running"]);
      const regions = await probe.flashRegions(signal);
      assert.deepEqual(regions!.map(({ start, end, sectorSize }) => [start, end, sectorSize]), [
        [FLASH, 0x08010000, 0x4000],
        [0x08010000, 0x08020000, 0x10000],
        [0x08020000, 0x08100000, 0x20000],
      ]);
      // The chip's OTP area and option bytes are no place for an image.
      for (const address of [0x1fff7800, 0x1fffc000]) {
        const { facts } = await failureOf(flash(image(address), "run"), "flash_failed");
        assert.equal(facts.side_effect_status, "not_started");
      }
      await failureOf(probe.readMemory!(0x70000000, 4, signal), "memory_read_failed");
      const narrow = await failureOf(
        probe.readMemory!(0x40004400, 2, signal),
        "memory_read_failed",
      );
      assert.match(narrow.message, /only whole words/);
      await failureOf(probe.readMemory!(0xa0000000, 1, signal), "memory_read_failed");
      // The chip faults at anything but a word here, in its id and in DEMCR.
      assert.equal(wordAt(await probe.readMemory!(0xe0042000, 4, signal)), 0x10076413);
      const write = (memory) => memory.write(0xe000edfc, new Uint8Array(4));
      await failureOf(probe.liveMemory!.use(signal, write), "not_supported");

      // probe-rs halts every core that it connects to, and hilt leaves each as it was.
      await probe.close();
      assert.equal((await probe.detect(signal)).core_state, "running");
      await reset("halt");
      await probe.close();
      assert.equal((await probe.detect(signal)).core_state, "halted");
      const { pc, sp, control, primask } = await core.registers(signal);
      assert.deepEqual([pc, sp, control, primask], [ENTRY, 0x20020000, 0, 0]);
    },
  },

  gdb: {
    keys: { connect_mode: "under_reset", speed_khz: 950 },
    async play({ probe, flash, seen }) {
      await flash(image(), "halt");
      assert.match(seen.log, /--speed=950 --connect-under-reset/);
      const server = await probe.serveGdb!(signal);
      const gdb = new Wire(await Deno.connect({ hostname: "127.0.0.1", port: server.port }));
      const replies = gdb.packets();
      const ask = async (text: string) => (gdb.send(text), (await replies.next()).value);
      assert.equal(await ask(frame("Z1,800000a,2")), "OK");
      assert.equal(await ask(frame("vCont;c")), "S05");
      assert.equal((await probe.core!.registers(signal)).pc, ENTRY + 2);
      assert.equal(await ask(frame("z1,800000a,2")), "OK");
      assert.equal(await ask(frame("vFlashDone")), "");
      for (const narrow of ["m40004400,2", "M40004400,4:00000000", "X40004400,1:0"]) {
        assert.equal(await ask(frame(narrow)), "E01");
      }
      // Each of these would end probe-rs: a breakpoint in RAM, one that is not set, one too many.
      assert.equal(await ask(frame("Z1,20000100,2")), "E01");
      assert.equal(await ask(frame("z1,800000a,2")), "OK");
      for (let count = 1; count <= 7; count++) {
        assert.equal(await ask(frame(`Z1,8000${count}00,2`)), count <= 6 ? "OK" : "E01");
      }
      await server.stop(signal);
      assert.equal((await replies.next()).done, true);
      // A comparator that stayed on would halt the firmware later.
      const comparators = await probe.readMemory!(0xe0002008, 8, signal);
      assert.deepEqual([comparators[0] & 1, comparators[4] & 1], [0, 0]);
    },
  },

  bad_flash: {
    chip: { badFlashByte: FLASH + 9 },
    async play({ flash, boots }) {
      const { message } = await failureOf(flash(image(), "run"), "verify_failed");
      assert.match(message, /at 0x08000009, not 0x30/);
      assert.deepEqual(boots, []);
    },
  },

  lost_probe: {
    async play({ probe, flash, reset, boots }, unplug) {
      await flash(image(), "run");
      await failureOf(
        reset("run", { onCut: unplug }),
        "adapter_usb_error",
      );
      const { facts } = await failureOf(flash(image(), "run"), "adapter_not_found");
      assert.equal(facts.side_effect_status, "not_started");
      await failureOf(probe.detect(signal), "adapter_not_found");
      assert.equal(boots.filter(({ programmed }) => programmed).length, 1);
    },
  },

  wrong_keys: {
    async play({ probe, device: { config } }) {
      const refuses = async (keys: object, type, words: RegExp) => {
        const before = { ...config };
        Object.assign(config, keys);
        assert.match((await failureOf(probe.detect(signal), type)).message, words);
        Object.assign(config, before);
      };
      await refuses({ chip: "NOPE" }, "target_type_invalid", /does not know this `chip`/);
      await refuses({ chip: "STM32F405" }, "target_type_invalid", /Several of probe-rs's chips/);
      await refuses({ chip: "esp32c3" }, "not_supported", /only Cortex-M .* is Riscv/);
    },
  },
};

export const tapeOf = (name: string): string => repoPath(`tests/data/probe_rs/${name}.jsonl`);

/** With `record`, the real probe-rs runs and `tape` is written anew. Otherwise it is replayed. */
export async function playScene(name: string, tape: string, mode: "record" | "replay") {
  const scene = SCENES[name];
  await using folder = await tempFolder();
  await using chip = mode === "record" ? await startProbe(scene.chip) : null;
  if (chip) await Deno.writeTextFile(tape, "");
  const third = chip ? PROBE_RS : await folder.write("cursor", "0");
  const rig = repoPath("tests/rigs/probe_rs/tape.ts");
  const command = [Deno.execPath(), "run", "-A", "--no-config", rig, mode, tape, third];
  const script = `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  const executable = await folder.write("probe-rs", script, 0o755);
  const entry = { ...probeRsEntry(chip ?? { bmpPort: 1 }), executable, ...scene.keys };
  await using board = await backendRig(probeRs, entry);
  await scene.play(board, async () => void await chip?.[Symbol.asyncDispose]());
  if (chip) return;
  const events = (await Deno.readTextFile(tape)).trim().split("\n").length;
  assert.equal(Number(await folder.read("cursor")), events, "some of the tape was not played");
}
