import assert from "node:assert/strict";
import { relative } from "node:path";
import { tempFolder } from "../../tests/support/temp.ts";
import { plansIn } from "./discover.ts";

Deno.test("a folder's plans include those behind links, each once, and broken links", async () => {
  await using folder = await tempFolder();
  for (const name of ["plans/a.yaml", "plans/.b.yaml", "plans/README", "shared/c.YML"]) {
    await folder.write(name, "");
  }
  const links = { more: "../shared", loop: ".", moved: "../gone", "app.elf": "../unbuilt.elf" };
  for (const [name, to] of Object.entries(links)) {
    Deno.symlinkSync(to, `${folder.root}/plans/${name}`);
  }
  assert.deepEqual(
    plansIn([`${folder.root}/plans`]).map((path) => relative(folder.root, path)),
    ["plans/a.yaml", "plans/more/c.YML", "plans/moved"],
  );
});
