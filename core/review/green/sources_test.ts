import assert from "node:assert/strict";
import { exampleFirmware } from "../../../tests/support/firmware.ts";
import { sh } from "../../../tests/support/process.ts";
import { tempFolder } from "../../../tests/support/temp.ts";
import { relativeTo } from "../../paths.ts";
import { Sources } from "./sources.ts";

const OWN = {
  "plans/firmware/main.c":
    '\ufeff#include "config.h"\r\n  # include <hal/pins.h>\n#include <stdint.h>',
  "plans/firmware/board.c": 'asm(".incbin \\"logo.png\\"");',
  "plans/include/config.h": '#include "limits.def"',
  "plans/include/limits.def": '#include "config.h"',
  "assets/logo.png": "",
  "vendor/hal/pins.h": "",
};
const UNNAMED = `Makefile cmake/arm.cmake CMakeLists.txt ld/app.ld memory.x prj.conf
  sdkconfig.defaults .cargo/config.toml plans/firmware/new.c startup/vectors.S
  tools/gen.py tools/mkfs pins.json states.yaml curve.csv font.bin lib/dsp.a build/sign.sh
  gen/ignored.c gen/kept.txt`.split(/\s+/);
const OTHERS = ["boot/main.c", "boot/config.h", "boot/link.ld", "boot/Makefile", "tests/host/a.c"];
const NO_INPUTS = {
  ...Object.fromEntries(
    `notes.md README .git/a.c host/CMakeCache.txt host/CMakeFiles/id.c env/pyvenv.cfg env/a.py
    app.map boot.bin build/app.size main.c~ gen/size.txt run.trace plans/rates.csv green.json
    cov.lcov opencode.json tags nohup.out`
      .split(/\s+/).map((path) => [path, ""]),
  ),
  ".gitignore": "\ufeff*.trace\r\n*.txt\r\n/gen/*.c\r\n",
  "gen/.gitignore": "!kept.txt",
  "plans/rates.yaml": "cases: [{each: {csv: plans/rates.csv}, steps: [{action: uart_open}]}]",
  "plans/common/up.yaml": "- {action: defmt_expect, text: up}",
  "junit.xml": '<?xml version="1.0"?>\n<testsuites>',
  "result.json": '{\n  "ok": true,\n  "tool": "test_reactor_run"}',
};

function changedAfter(ms, temp, image) {
  const sources = new Sources({ workspace: temp.root, stateDir: temp.path(".state") }, []);
  return sources.changedAfter(ms, temp.path(image)).map((it) => relativeTo(temp.root, it)).sort();
}

Deno.test("every newer input counts against an image, except another program's", async () => {
  await using temp = await tempFolder();
  for (const [path, text] of Object.entries({ ...OWN, ...NO_INPUTS })) await temp.write(path, text);
  for (const path of [...UNNAMED, ...OTHERS]) await temp.write(path, "");
  await temp.write("pins.json", "{}");
  await temp.write("Makefile", "plan.yaml:\n\techo 'steps: [{action: flash}]' >$@");
  await temp.write("states.yaml", "idle: {action: reset}");
  await temp.write("boot/main.c", "int main(void) { return 0; }");
  await sh("arm-none-eabi-gcc", "-g -c boot/main.c -o boot.elf".split(" "), { cwd: temp.root });
  await temp.write("out/CMakeCache.txt", "");
  await temp.copy(exampleFirmware("fixed"), "out/app.elf");
  assert.deepEqual(changedAfter(Date.now(), temp, "out/app.elf"), []);

  const inputs = [...Object.keys(OWN), ...UNNAMED, "out/CMakeCache.txt"].sort();
  assert.deepEqual(changedAfter(0, temp, "out/app.elf"), inputs);
  assert.deepEqual(changedAfter(0, temp, "out/app.hex"), inputs);
  assert.deepEqual(changedAfter(0, temp, "out/alone.bin"), [...inputs, ...OTHERS].sort());
});

Deno.test("a file that is moved in counts, however old it is", async () => {
  await using temp = await tempFolder();
  await Deno.utime(await temp.write("Makefile", ""), 1000, 1000);
  assert.deepEqual(changedAfter(Date.now() - 60_000, temp, "app.elf"), ["Makefile"]);
});
