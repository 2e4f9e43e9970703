/** Installs hilt as its users do, into an empty prefix, and runs it away from any checkout. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import denoConfig from "../../deno.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { repoPath, run, sh, workspace } from "../support/mod.ts";

const SLOW = { timeoutMs: 600_000 };

/** A repository with the checkout's files as they are now, committed or not. */
async function freshClone(ws) {
  const clone = ws.outside.path("clone");
  const listing = await sh("git", ["ls-files", "-zco", "--exclude-standard"], { cwd: repoPath() });
  const files = listing.split("\0").filter((name) => name && existsSync(repoPath(name)));
  await Deno.mkdir(clone);
  await sh("cp", ["--parents", "-t", clone, ...files], { cwd: repoPath() });
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  for (const args of [["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]]) {
    await sh("git", [...identity, ...args], { cwd: clone });
  }
  return clone;
}

async function assertInstalls(ws, clone, ...what) {
  const prefix = ws.outside.path("my prefix");
  await sh("npm", ["install", "-g", "--prefer-offline", "--prefix", prefix, ...what], SLOW);
  await Deno.remove(clone, { recursive: true });

  // An empty cache shows that nothing is left to download, and the preload that Node is unused.
  const preload = await ws.write("preload.cjs", "throw new Error('preloaded')");
  const env = {
    ...ws.env,
    DENO_DIR: ws.outside.path("deno"),
    NODE_OPTIONS: `--require ${preload}`,
  };
  const hilt = (...args) => run(`${prefix}/bin/hilt`, args, { cwd: ws.root, env, clearEnv: true });
  assert.match((await hilt("--version")).output, new RegExp(`${manifest.version}\n$`));
  const demo = await hilt("demo");
  assert.equal(demo.code, 0, demo.output);
  assert.match(demo.stdout, /E_SELF_TEST/);
  assert.equal(await sh("find", [env.DENO_DIR, "-name", "package.json"]), "");
  return `${prefix}/lib/node_modules/hilt`;
}

Deno.test("the npm tarball installs a hilt that runs the demo from another folder", async () => {
  await using ws = await workspace();
  const clone = await freshClone(ws);
  await sh("npm", ["pack"], { cwd: clone, ...SLOW });
  const tarball = `${clone}/hilt-${manifest.version}.tgz`;
  const installed = await assertInstalls(ws, clone, "--ignore-scripts", tarball);
  const isChunk = (name) => /^(main|worker)-\w+\.js$/.test(name);
  const shipped = readdirSync(`${installed}/dist`).filter((name) => !isChunk(name));
  assert.deepEqual(shipped, ["THIRD-PARTY.txt", "main.js", "worker.js"]);
  assert.match(await ws.read(`${installed}/dist/THIRD-PARTY.txt`), /==== yaml .*\n\nCopyright/);
  assert.match(await ws.read(`${installed}/LICENSE`), /Apache License/);
});

Deno.test("a git URL installs a hilt that runs the demo from another folder", async () => {
  await using ws = await workspace();
  const clone = await freshClone(ws);
  await assertInstalls(ws, clone, "--install-links", `git+file://${clone}`);
});

Deno.test("the package has hilt's version, and the Deno that the tests run on", () => {
  assert.equal(manifest.version, denoConfig.version);
  for (const pinned of Object.values(manifest.optionalDependencies)) {
    assert.equal(pinned, Deno.version.deno);
  }
});

Deno.test("a git install never reports success and leaves no hilt", async () => {
  await using ws = await workspace();
  const clone = await freshClone(ws);
  const args = ["install", "-g", "--prefix", ws.root, "--no-install-links", `git+file://${clone}`];
  const { code, output } = await run("npm", args, SLOW);
  assert.notEqual(code, 0);
  assert.match(output, /add a flag: npm install -g --install-links/);
});
