/** What builds make and what boards print, damaged at random. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { cortexM } from "../core/arch/cortex_m/mod.ts";
import { sha256 } from "../core/digest.ts";
import { coreFile } from "../core/firmware/core_file.ts";
import { countedUnitsOf } from "../core/firmware/coverage/gcov_layout.ts";
import { tableOf } from "../core/firmware/defmt/table.ts";
import { Elf } from "../core/firmware/elf.ts";
import { bootImagesOf } from "../core/firmware/esp/header.ts";
import { Program } from "../core/firmware/program.ts";
import { parseSegments } from "../core/firmware/segments.ts";
import { fromHex } from "../core/bytes.ts";
import { encodingNamed } from "../core/match/encoding.ts";
import { ZephyrFatal } from "../core/match/fatal/zephyr.ts";
import { ScreenView } from "../core/match/screen_view.ts";
import { BusyHandlers } from "../core/rtos/busy_handlers.ts";
import { hasUnknownKernel } from "../core/rtos/tasks.ts";
import { GCOV } from "./support/coverage.ts";
import { decodeAll, RECORDED, replayFirmware } from "./support/defmt.ts";
import { espImage } from "./support/esp.ts";
import { damaged, damagedBytes, fuzz, orRefuse, SEED } from "./support/fuzz.ts";
import { rigFirmware } from "./support/mod.ts";
import { schedulerFirmware } from "./support/panics.ts";
import { uf2Of } from "./support/uf2.ts";

const encode = (text) => new TextEncoder().encode(text);
const range = (start, length) => Array.from({ length }, (_, at) => start + at);

/** Where these sections stand in the file. */
const placesOf = (bytes, ...names) =>
  new Elf(bytes).sections.filter(({ name }) => names.includes(name))
    .flatMap(({ offset, size }) => range(offset, size));

Deno.test("damaged S-records load only what the sound ones do, or give a typed error", async () => {
  const text = "S0030000FC\nS30908000000DEADBEEFB6\nS5030001FB\nS70508000000F2\n";
  const sound = parseSegments(encode(text), "srec", 0);
  await fuzz(damaged(text, [..."S0139F \r\n"]), 1000, (text) => {
    assert.deepEqual(parseSegments(encode(text), "srec", 0), sound);
  });
});

Deno.test("damaged UF2 gives ordered segments, or a typed error", async () => {
  const places = [0, 512].flatMap((block) => [...range(block, 36), ...range(block + 508, 4)]);
  await fuzz(damagedBytes(uf2Of(0x1000, new Uint8Array(400)), places), 1000, (bytes) => {
    parseSegments(bytes, "uf2", 0).reduce((end, { address, bytes }) => {
      assert.ok(address > end && bytes.length > 0 && address + bytes.length <= 2 ** 32);
      return address + bytes.length;
    }, -1);
  });
});

Deno.test("a damaged Espressif image has a whole header, or none", async () => {
  await fuzz(damagedBytes(espImage([]), range(0, 210)), 1000, (bytes) => {
    const { chipId, elfSha256 } = orRefuse(bootImagesOf([{ address: 0x10000, bytes }])[0]);
    assert.ok(Number.isInteger(chipId) && (elfSha256?.length ?? 64) === 64);
  });
});

Deno.test("a damaged core dump gives memory that it holds, or a typed error", async () => {
  const notes = [{ owner: "CORE", type: 1, content: new Uint8Array(8) }];
  const memory = [0x20000000, 0x20001000].map((address) => ({ address, bytes: encode("data") }));
  await fuzz(damagedBytes(coreFile(40, notes, memory)), 400, (file) => {
    for (const { bytes } of new Elf(file).loadable()) assert.ok(bytes.length > 0);
  });
});

Deno.test("a damaged defmt table decodes what a board sends, or gives a typed error", async () => {
  const elf = await Deno.readFile(await replayFirmware());
  const sent = fromHex(RECORDED.rzcobs.sent.t);
  await fuzz(damagedBytes(elf, placesOf(elf, ".symtab", ".strtab")), 40, (bytes) => {
    decodeAll(tableOf({ path: "a.elf", format: "elf", bytes, sha256: sha256(bytes) }), sent);
  });
});

Deno.test("a damaged list of counters names only RAM, or gives a typed error", async () => {
  const elf = await Deno.readFile(await rigFirmware({}, GCOV));
  const ram = new Elf(elf).sections.filter(({ writable }) => writable);
  await fuzz(damagedBytes(elf, placesOf(elf, ".gcov_info", ".data")), 300, (bytes) => {
    for (const { counters } of countedUnitsOf(new Elf(bytes))) {
      for (const { start, end } of counters.values()) {
        assert.ok(ram.some(({ address, size }) => address <= start && end <= address + size));
      }
    }
  });
});

Deno.test("damaged code and symbols are searched for a kernel and its handlers, or give a typed error", async () => {
  const elf = await Deno.readFile(await schedulerFirmware("-O2", "-DMAIN_STACK"));
  await fuzz(damagedBytes(elf, placesOf(elf, ".text", ".symtab")), 150, (bytes) => {
    const program = new Program(new Elf(bytes));
    assert.ok(program.symbols.every((it) => !it.isFunction || it.size <= bytes.length));
    const busy = new BusyHandlers(cortexM, program);
    for (const { address } of program.symbols) busy.isSign(address + 4);
    hasUnknownKernel(program);
  });
});

Deno.test("no escape sequence breaks the screen, or changes text that was firm", () => {
  const count = fc.constantFrom("", "0", "1", "2", "7", "300", "9".repeat(30), "1;2");
  const piece = fc.oneof(
    fc.tuple(count, fc.constantFrom(..."ACDGHJKPX@msu")).map((parts) => `\x1b[${parts.join("")}`),
    fc.constantFrom(..."ab \b\r\n\0\x1b\x07é", "\x1b7", "\x1b8", "\x1b]", "x".repeat(300)),
  );
  const property = fc.property(
    fc.constantFrom(10, 65),
    fc.array(piece, { maxLength: 40, size: "max" }),
    (before, pieces) => {
      const view = new ScreenView({ at: 0, before }, encodingNamed("utf-8"));
      const firmText = (end) => String.fromCodePoint(...view.codes.slice(view.start, end));
      let at = 0;
      for (const bytes of pieces.map(encode)) {
        const [firm, text] = [view.firm, firmText(view.firm)];
        view.feed(bytes, at);
        at += bytes.length;
        assert.equal(firmText(firm), text);
        assert.ok(firm <= view.firm && view.firm <= view.length && view.length <= 300 * at + 1);
        assert.ok(view.placeOf(view.length).at <= at);
      }
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 500, includeErrorInReport: true });
});

Deno.test("a damaged fatal error of Zephyr is told briefly, or not seen", async () => {
  const report = `ASSERTION FAIL [n > 0] @ src/main.c:9
E: ***** USAGE FAULT *****
E: Faulting instruction address (r15/pc): 0x00000420
E: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0`;
  await fuzz(damaged(report, [..."\n*:\0", "x".repeat(700)]), 500, (text) => {
    const reader = new ZephyrFatal();
    const told = orRefuse(text.split("\n").values().map((line) => reader.read(line)).find(Boolean));
    assert.ok(told.length <= 600 && !told.includes("undefined"), told);
  });
});
