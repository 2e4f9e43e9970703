import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each npm package in these folders. */
export function noticesOf(folders: string[]): string {
  const notices = folders.toSorted().map((folder) => {
    const read = (name: string): string => readFileSync(join(folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    return `\n==== ${name} ${version} (${license})\n\n${files.map(read).join("\n").trim()}\n`;
  });
  const runtime = "hilt runs on Deno (MIT licence, https://github.com/denoland/deno) and includes:";
  return `${runtime}\n${notices.join("")}`;
}
