import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ERROR_TABLE } from "../../core/error_table.ts";
import { HiltError } from "../../core/errors.ts";
import { formatHex } from "../../core/firmware/intel_hex.ts";
import { parseSegments } from "../../core/firmware/segments.ts";
import { compatPath, compatTest } from "../../tests/support/mod.ts";
import * as cube from "../cube/commands.ts";
import { COMMAND_RULES, START_RULES } from "../openocd/failures.ts";
import { RULES as PYOCD_RULES } from "../pyocd/failures.ts";
import { classify, keepLines, linesOf, warningsOf } from "./output.ts";

const fallback = new HiltError("memory_read_failed", "Unexplained.");

compatTest("the recorded failures of OpenOCD and pyOCD are typed", () => {
  const cases = [
    ["openocd-0.11-adapter-serial", "reset_target_run", "debugger_command_rejected"],
    ["openocd-0.12-failures", "openocd_missing_target_cfg", "debugger_config_not_found"],
    ["openocd-0.12-failures", "openocd_program_no_probe", "adapter_not_found"],
    ["pyocd-failures", "pyocd_read_unmapped_address", "memory_read_failed"],
    ["pyocd-failures", "pyocd_flash_bin_outside_flash", "flash_failed"],
    ["pyocd-failures", "pyocd_commander_status_no_probe", "adapter_not_found"],
    ["pyocd-failures", "pyocd_flash_no_probe", "adapter_not_found"],
  ];
  for (const [file, key, type] of cases) {
    const all = JSON.parse(Deno.readTextFileSync(compatPath("transcripts", `${file}.json`)));
    const lines = linesOf(all[key].stdout + all[key].stderr);
    const rules = file.startsWith("pyocd") ? PYOCD_RULES : START_RULES;
    assert.equal(classify(lines, rules, fallback).type, type, key);
  }
});

Deno.test("the telling line of an endless output is in its transcript", () => {
  const lines: string[] = [];
  for (let index = 0; index < 50_000; index++) {
    keepLines(lines, index === 500 ? "Error: open failed" : `Error: noise ${index}`);
  }
  const { type, facts } = classify(lines, START_RULES, fallback);
  assert.equal(type, "adapter_not_found");
  assert.match(String(facts.transcript), /noise 0\n.*open failed\n.*noise 49999$/s);
  assert.ok(lines.length <= 4000);
});

Deno.test("a line in the middle of an endless output outlasts the noise around it", () => {
  const lines: string[] = [];
  for (let index = 0; index < 20_000; index++) {
    keepLines(lines, `[${"=".repeat(index % 50)}] at 0x${index.toString(16)}: ${index}%`);
    if (index === 2500) keepLines(lines, "Warn : no flash bank found for address 0x20000000");
  }
  assert.equal(lines.filter((line) => line.includes("no flash bank found")).length, 1);
  assert.ok(lines.length <= 4000);
});

Deno.test("any output gives a typed error with a short, printable transcript", async () => {
  const tables = [START_RULES, COMMAND_RULES, PYOCD_RULES, cube.RULES];
  const phrases = tables.flat().flatMap(([phrase]) => phrase.source.split("|"));
  const piece = fc.oneof(
    fc.constantFrom(
      ...phrases,
      "\n",
      "\r\n",
      "Error: ",
      "\x1b[31m",
      "NVM size : ",
      "Target type ".repeat(500),
    ),
    fc.string({ unit: "binary" }),
  );
  await fc.assert(
    fc.property(
      fc.array(piece, { size: "medium" }),
      fc.constantFrom(...tables),
      (pieces, rules) => {
        const lines = linesOf(pieces.join(""));
        const { type, facts } = classify(lines, rules, fallback);
        const transcript = facts.transcript as string;
        assert.ok(type in ERROR_TABLE);
        assert.ok(transcript.length <= 12 * 241 && transcript.split("\n").length <= 12);
        assert.doesNotMatch(transcript.replaceAll("\n", ""), /\p{Cc}/u);
        assert.ok((warningsOf(lines).backend_warnings ?? []).length <= 12);
        assert.ok((cube.flashBytesIn(lines) ?? 1) > 0);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("the HEX file for a debugger holds exactly the image's segments", async () => {
  const piece = fc.tuple(
    fc.integer({ min: 1, max: 70_000 }),
    fc.uint8Array({ minLength: 1, maxLength: 99 }),
  );
  await fc.assert(
    fc.property(
      fc.constantFrom(0, 0x0800ffe0, 0xfff00000),
      fc.array(piece, { minLength: 1 }),
      (start, pieces) => {
        const segments = pieces.map(([gap, bytes]) => ({
          address: (start += gap + bytes.length) - bytes.length,
          bytes,
        }));
        assert.deepEqual(
          parseSegments(new TextEncoder().encode(formatHex(segments)), "hex", 0),
          segments,
        );
      },
    ),
    { seed: 1 },
  );
});

Deno.test("a probe that is lost while OpenOCD starts is named as the cause", () => {
  const lines = ["Info : connected to stlink-server", "Error: failed to receive USB CMD response"];
  const fallback = new HiltError("debugger_error", "OpenOCD ended unexpectedly.");
  assert.equal(classify(lines, START_RULES, fallback).type, "adapter_usb_error");
});
