import assert from "node:assert/strict";
import { tempFolder } from "../tests/support/temp.ts";
import { realPath } from "./paths.ts";

Deno.test("links are resolved before a missing tail of any depth", async () => {
  await using folder = await tempFolder();
  await folder.write("real/file", "");
  await Deno.symlink("real", folder.path("link"));
  const real = await Deno.realPath(folder.path("real"));
  for (const tail of ["file", "new", "file/below", `${"a/".repeat(50_000)}b`]) {
    assert.equal(realPath(`${folder.path("link")}/${tail}`), `${real}/${tail}`);
  }
});
