/** Replays what the real probe-rs did in tests/long/probe_rs_test.ts. */
import assert from "node:assert/strict";
import { probeRs } from "../backends/probe_rs/driver.ts";
import { backendRig, failureOf, signal } from "./support/backend_rig.ts";
import { tempFolder } from "./support/mod.ts";
import { playScene, SCENES, tapeOf } from "./support/probe_rs_scenes.ts";

for (const name of Object.keys(SCENES)) {
  Deno.test(`probe-rs's recording is judged as the real one was: ${name}`, () =>
    playScene(name, tapeOf(name), "replay"));
}

Deno.test("another version of probe-rs is refused before it touches the board", async () => {
  await using folder = await tempFolder();
  const script = "#!/bin/sh\necho 'probe-rs 0.33.0 (git commit: crates.io)'\n";
  const executable = await folder.write("probe-rs", script, 0o755);
  await using rig = await backendRig(probeRs, { type: "probe-rs", chip: "RP2040", executable });
  const { message, facts } = await failureOf(rig.probe.detect(signal), "not_supported");
  assert.match(message, /only with probe-rs 0\.32\.0, and this one is 0\.33\.0/);
  assert.match(facts.next_step, /cargo install probe-rs-tools@0\.32\.0 --locked/);
  assert.equal(rig.ended(), 1);
});
