import assert from "node:assert/strict";
import { eventually } from "../tests/support/mod.ts";
import { tempFolder } from "../tests/support/temp.ts";
import { digestOfFile } from "./digest.ts";
import { markOf, renewedMark } from "./file_marks.ts";
import { stampOf, statOf } from "./paths.ts";

Deno.test("a write that leaves a file's stamp as it was still changes its mark", async () => {
  await using temp = await tempFolder();
  const path = temp.path("main.c");
  function save(text) {
    Deno.writeTextFileSync(path, text);
    Deno.utimeSync(path, 1000, 1000);
    return { stamp: stampOf(statOf(path)), mark: markOf(statOf(path), () => digestOfFile(path)) };
  }
  let one, two;
  do [one, two] = [save("one"), save("two")]; while (one.stamp !== two.stamp);
  assert.equal(renewedMark(path, one.mark), undefined);
  const young = { ...statOf(path), ctime: new Date() };
  assert.equal(renewedMark(path, markOf(young, () => undefined), young), undefined);

  // Once its second is over, the mark needs no more reading.
  await eventually(() => renewedMark(path, two.mark) === two.stamp);
  assert.equal(renewedMark(path, one.mark), undefined);
  save("six");
  assert.equal(renewedMark(path, two.stamp), undefined);
});
