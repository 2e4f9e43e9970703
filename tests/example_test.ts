/** The repair loop: two plans green and one red, then all green once the firmware is fixed. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  compatPath,
  compatTest,
  exampleFirmware,
  openocdBench,
  qemuBench,
  repoPath,
  sh,
  startProbe,
  tempFolder,
  workspace,
} from "./support/mod.ts";

const NAMES = ["nominal", "diagnostic", "recovery"];

const planSets = [
  {
    whose: "our",
    test: Deno.test,
    plan: (name) => repoPath(`plans/${name}.yaml`),
    image: "build/example.elf",
  },
  {
    whose: "Agentic HIL's",
    test: compatTest,
    plan: (name) => compatPath(`plans/${name}.testconfig.yaml`),
    image: "build/Debug/stm32-starter.elf",
  },
];

const commands = {
  "hilt run": (plan) => ["run", plan, "--json"],
  "hilt test-reactor": (plan) => ["test-reactor", "--test-config", plan, "--json"],
};

function assertGreen({ code, json, output }) {
  assert.equal(code, 0, output);
  assert.equal(json.ok, true);
  assert.ok(json.steps.length >= 6 && json.steps.every((step) => step.result.ok), output);
}

function assertRed({ code, json, output }) {
  assert.equal(code, 1, output);
  assert.deepEqual([json.ok, json.error_type, json.failed_step], [false, "comparator_unmet", 6]);
  assert.match(json.steps[5].result.received_tail.text, /{"state":"READY","diagnostic":"NONE"}/);
}

for (const { whose, test, plan, image } of planSets) {
  for (const backend of ["QEMU", "OpenOCD"]) {
    for (const [command, args] of Object.entries(commands)) {
      test(`${command} finds the defect with ${whose} plans on ${backend}, then the fix`, async () => {
        await using probe = backend === "OpenOCD" ? await startProbe({ pty: true }) : null;
        await using ws = await workspace(probe ? openocdBench(probe) : qemuBench());
        for (const build of ["defective", "fixed"]) {
          await ws.copy(exampleFirmware(build), image);
          for (const name of NAMES) {
            const result = await ws.hilt(args(await ws.copy(plan(name), `hil/${name}.yaml`)));
            if (build === "defective" && name === "diagnostic") assertRed(result);
            else assertGreen(result);
          }
        }
      });
    }
  }
}

Deno.test("the prebuilt images are what their source builds", async () => {
  await using folder = await tempFolder();
  await sh("make", ["-C", repoPath("plans/firmware"), "prebuilt", `PREBUILT=${folder.root}`]);
  for (const build of ["defective", "fixed"]) {
    const [kept, fresh] = [exampleFirmware(build), folder.path(`${build}.elf`)];
    const compiler = (elf) => readFileSync(elf, "latin1").match(/GCC: [^\0]+/)[0];
    assert.ok(!readFileSync(kept, "latin1").includes(repoPath()), "it names this checkout");
    if (compiler(kept) === compiler(fresh)) {
      assert.ok(
        readFileSync(kept).equals(readFileSync(fresh)),
        "run make -C plans/firmware prebuilt",
      );
      continue;
    }
    // Another compiler makes other bytes, so its build has to earn the same verdicts instead.
    await using ws = await workspace(qemuBench());
    await ws.addExample(build);
    await ws.copy(fresh, "build/example.elf");
    for (const name of NAMES) {
      const result = await ws.hilt("run", `plans/${name}.yaml`, "--json");
      if (build === "defective" && name === "diagnostic") assertRed(result);
      else assertGreen(result);
    }
  }
});
