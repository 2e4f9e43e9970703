/** core/ holds the rules. It reaches the outside only through the interfaces that it defines. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { repoPath } from "./support/mod.ts";

const OUTER_LAYERS = /^(cli|backends|ffi|tests|scripts)\/|^main\.ts$/;
const OUTER_MODULES = /^(commander|@modelcontextprotocol\/.*|node:(child_process|readline|tty).*)$/;
const OUTER_APIS =
  /^(console\.|Deno\.(Command|spawn.*|kill|dlopen|Unsafe.*|std(in|out|err)|consoleSize|exit)$|process\.(std|exit|kill))/;

function breaches(file, source) {
  const found = [];
  const checkImport = ({ source }) => {
    const name = source?.value;
    if (typeof name !== "string") return;
    const outer = name.startsWith(".")
      ? OUTER_LAYERS.test(join(dirname(file), name))
      : OUTER_MODULES.test(name);
    if (outer) found.push(`${file} imports ${name}`);
  };
  const create = () => ({
    ImportDeclaration: checkImport,
    ImportExpression: checkImport,
    ExportAllDeclaration: checkImport,
    ExportNamedDeclaration: checkImport,
    MemberExpression({ object, property }) {
      const name = `${object.name}.${property.name}`;
      if (OUTER_APIS.test(name)) found.push(`${file} uses ${name}`);
    },
  });
  Deno.lint.runPlugin({ name: "hilt", rules: { layers: { create } } }, file, source);
  return found;
}

Deno.test("core/ imports no front end or backend, and has no subprocess, FFI or terminal code", () => {
  const files = readdirSync(repoPath("core"), { recursive: true })
    .filter((name) => name.endsWith(".ts") && !name.endsWith("_test.ts"))
    .map((name) => join("core", name));
  assert.ok(files.length > 0);
  assert.deepEqual(
    files.flatMap((file) => breaches(file, readFileSync(repoPath(file), "utf8"))),
    [],
  );
});

Deno.test("the layer check sees each kind of breach, and not comments or core's own folders", () => {
  for (
    const source of [
      `import { a } from "../../cli/a.ts";`,
      `import type { A } from "../../backends/a.ts";`,
      `export * from "../../ffi/libc.ts";`,
      `await import("../../backends/a.ts");`,
      `import "node:child_process";`,
      `new Deno.Command("ls");`,
      `Deno.dlopen("libc.so.6", {});`,
      `console.log(1);`,
    ]
  ) assert.equal(breaches("core/gate/a.ts", source).length, 1, source);
  assert.deepEqual(breaches("core/gate/a.ts", `import "../cli/a.ts"; // Deno.Command`), []);
});
