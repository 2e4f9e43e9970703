import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { PAGES } from "../scripts/reference.ts";
import { repoPath } from "./support/mod.ts";

const read = (path) => Deno.readTextFileSync(repoPath(path));
const pages = globSync(["README.md", "docs/*.md"], { cwd: repoPath(".") });

Deno.test("the reference pages are those of the definitions", () => {
  const unwrapped = (text) => text.replace(/\s+/g, " ").trim();
  for (const [path, make] of Object.entries(PAGES)) {
    const advice = `${path} is out of date: deno run -A scripts/reference.ts && deno fmt`;
    assert.ok(unwrapped(read(path)) === unwrapped(make()), advice);
  }
});

Deno.test("every link between the pages leads to a file and a heading", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)]
      .map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  for (const page of pages) {
    const prose = read(page).replace(/```.*?```|`[^`\n]*`/gs, "");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(repoPath(target)), `${page}: ${link}`);
      assert.ok(!anchor || anchorsOf(target).includes(anchor), `${page}: ${link}`);
    }
  }
});

Deno.test("the README lists every page", () => {
  assert.deepEqual(pages.filter((page) => !read("README.md").includes(`(${page}`)), ["README.md"]);
});
