/** What the scripts say when they cannot do their job. */
import assert from "node:assert/strict";
import { repoPath, run, sh, tempFolder } from "./support/mod.ts";

Deno.test("without apt, the installer says what to install", async () => {
  await using bin = await tempFolder();
  for (const name of ["bash", "dirname", "readlink"]) {
    await Deno.symlink((await sh("which", [name])).trim(), bin.path(name));
  }
  const { code, stderr } = await run(repoPath("scripts/demo"), [], { env: { PATH: bin.root } });
  assert.equal(code, 2);
  assert.match(stderr, /^Missing: qemu-system-arm\nInstall them with your package manager/);
});

Deno.test("a runtime for another processor is not given a target's name", async () => {
  const other = Deno.build.arch === "x86_64" ? "linux-arm64" : "linux-x64";
  const env = { DENORT_BIN: Deno.execPath() };
  const { code, stderr } = await run(repoPath("scripts/compile"), [other], { env });
  assert.equal(code, 2);
  assert.match(stderr, new RegExp(`DENORT_BIN is not a runtime for ${other}`));
});

Deno.test("a runtime that cannot be downloaded leads to DENORT_BIN", async () => {
  await using folder = await tempFolder();
  const offline = "#!/bin/sh\necho 'error sending request for url (denort.zip)' >&2; exit 1";
  const env = { COMPILE_DENO: await folder.write("deno", offline, 0o755), DENORT_BIN: "" };
  const { code, stderr } = await run(repoPath("scripts/compile"), [], { env });
  assert.equal(code, 2);
  assert.match(stderr, /Could not download denort.*DENORT_BIN/s);
});
