/** Prints the licence of each npm package in the bundle. Reads `deno info --json` on stdin. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

interface Graph {
  modules: { npmPackage?: string }[];
  npmPackages: Record<string, { dependencies: string[]; localPath: string }>;
}

const { modules, npmPackages }: Graph = await new Response(Deno.stdin.readable).json();
const bundled = new Set(modules.flatMap((module) => module.npmPackage ?? []));
for (const id of bundled) npmPackages[id].dependencies.forEach((needed) => bundled.add(needed));

console.log("hilt runs on Deno (MIT licence, https://github.com/denoland/deno) and includes:");
for (const id of [...bundled].sort()) {
  const read = (name: string): string =>
    readFileSync(join(npmPackages[id].localPath, name), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(npmPackages[id].localPath);
  const texts = files.filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).map(read);
  console.log(`\n==== ${name} ${version} (${license})\n\n${texts.join("\n").trim()}`);
}
