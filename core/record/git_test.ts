import assert from "node:assert/strict";
import { sh } from "../../tests/support/process.ts";
import { tempFolder } from "../../tests/support/temp.ts";
import { headOf } from "./git.ts";

Deno.test("the commit is the one that git names, in every kind of checkout", async () => {
  await using temp = await tempFolder();
  const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const git = (folder, ...args) =>
    sh("git", ["-c", "user.name=a", "-c", "user.email=a@b", "-C", temp.path(folder), ...args], {
      env,
    });
  const agrees = async (folder) =>
    assert.equal(headOf(temp.path(folder)), (await git(folder, "rev-parse", "HEAD")).trim());
  for (const format of ["sha1", "sha256"]) {
    await temp.write(`${format}/src/main.c`, "");
    await git(format, "init", `--object-format=${format}`);
    assert.equal(headOf(temp.path(format)), undefined);
    await git(format, "commit", "--allow-empty", "-m", "one");
    await agrees(`${format}/src`);
    await git(format, "worktree", "add", "-b", "fix/é", `../${format}-linked`);
    await git(format, "pack-refs", "--all");
    await git(format, "commit", "--allow-empty", "-m", "two");
    await agrees(format);
    await agrees(`${format}-linked`);
    await git(format, "checkout", "--detach", "HEAD~");
    await agrees(format);
  }
  for (const head of ["ref: refs/../../../secret", "ref: refs/loop", "not a commit"]) {
    await temp.write("secret", "a".repeat(40));
    await temp.write("sha1/.git/refs/loop", "ref: refs/loop");
    await temp.write("sha1/.git/HEAD", head);
    assert.equal(headOf(temp.path("sha1")), undefined);
  }
});

Deno.test("packed refs are read up to 64 MiB, and no further", async () => {
  await using temp = await tempFolder();
  const commit = "1f".repeat(20);
  await temp.write(".git/HEAD", "ref: refs/heads/main\n");
  const packed = await temp.write(".git/packed-refs", `${commit} refs/heads/main\n`);
  await Deno.truncate(packed, 64 * 2 ** 20);
  assert.equal(headOf(temp.root), commit);
  await Deno.truncate(packed, 64 * 2 ** 20 + 1);
  assert.equal(headOf(temp.root), undefined);
});
