import { pathToFileURL } from "node:url";
import { sh } from "./process.ts";
import { tempFolder } from "./temp.ts";

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--hide-scrollbars",
  // It refuses to start as root with its sandbox.
  ...Deno.uid() === 0 ? ["--no-sandbox"] : [],
];

/** Opens a file in headless Chromium, and returns the document as it then stands. */
export async function inChromium(path: string, ...flags: string[]): Promise<string> {
  await using profile = await tempFolder();
  const own = [`--user-data-dir=${profile.root}`, "--dump-dom", pathToFileURL(path).href];
  return await sh("chromium", [...FLAGS, ...flags, ...own]);
}
