import assert from "node:assert/strict";
import { eventually } from "../tests/support/mod.ts";
import { tempFolder } from "../tests/support/temp.ts";
import { markOf, wasWritten } from "./file_marks.ts";

const isWritten = (path, mark) => wasWritten(mark, markOf(path, mark));

Deno.test("a write that leaves a file's stamp as it was still changes its mark", async () => {
  await using temp = await tempFolder();
  const path = temp.path("main.c");
  function save(text) {
    Deno.writeTextFileSync(path, text);
    Deno.utimeSync(path, 1000, 1000);
    return markOf(path);
  }
  let one, two;
  do [one, two] = [save("one"), save("two")]; while (one.stamp !== two.stamp);
  assert.deepEqual([isWritten(path, one), isWritten(path, two)], [true, false]);

  // Once its second is over, the mark needs no more reading.
  await eventually(() => !markOf(path, two).isYoung);
  const old = markOf(path, two);
  assert.equal(markOf(path, old), old);
  assert.deepEqual([isWritten(path, one), isWritten(path, two)], [true, false]);
  save("six");
  assert.equal(isWritten(path, old), true);
});
