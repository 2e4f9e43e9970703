/**
 * Gives hilt and Agentic HIL the same plans, bench files and MCP calls, and compares what they say.
 * A difference that compat/known.ts does not list fails, and so does an entry that matches none.
 *
 *     scripts/bench compat [SCENE...] [--everything] [--reuse]
 *
 * What each program said is kept in build/compat/. `--reuse` takes Agentic HIL's part from there.
 * `--everything` also shows where fields differ that are not core.
 */
import { parseArgs } from "node:util";
import { repoPath, TempFolder } from "../../tests/support/mod.ts";
import { background, benches, commands } from "./compat/commands.ts";
import { compare } from "./compat/compare.ts";
import { esp } from "./compat/esp.ts";
import { exclusion } from "./compat/exclusion.ts";
import { KNOWN } from "./compat/known.ts";
import { board, bus, refused, serial } from "./compat/plans.ts";
import { type Observations, type Scene, Stage } from "./compat/scene.ts";
import { busTools, listing, portTools, probeTools } from "./compat/tools.ts";
import { target } from "./support/measure.ts";
import { type ProgramName, rivalVersion } from "./support/rivals.ts";

// deno-fmt-ignore
const SCENES: Record<string, Scene> = {
  serial, refused, board, bus, commands, background, benches, listing, esp,
  "port-tools": portTools, "probe-tools": probeTools, "bus-tools": busTools,
};

const NAMES = [...Object.keys(SCENES), "exclusion"];

const { values: flags, positionals } = parseArgs({
  options: { everything: { type: "boolean" }, reuse: { type: "boolean" } },
  allowPositionals: true,
});
if (positionals.some((name) => !NAMES.includes(name))) {
  console.error(`Usage: scripts/bench compat [${NAMES.join("|")}]...`);
  Deno.exit(2);
}
const kept = new TempFolder(repoPath("build/compat"));

async function play(name: string, program: ProgramName): Promise<Observations> {
  const file = `${name}.${program === "hilt" ? "ours" : "theirs"}.json`;
  if (flags.reuse && program !== "hilt") return kept.readJson(file);
  await using stage = new Stage(program);
  await SCENES[name](stage).catch((error) => target(`${program} plays ${name}: ${error}`, false));
  await kept.write(file, JSON.stringify(stage.seen, null, 2));
  return kept.readJson(file);
}

function show(value: unknown): string {
  return JSON.stringify(value)?.slice(0, 90) ?? "absent";
}

console.log(`Agentic HIL ${await rivalVersion()}`);
const totals = { observations: 0, fields: 0, unlisted: 0 };
const uses = new Map(KNOWN.map((known) => [known, 0]));
for (const name of positionals.length > 0 ? positionals : NAMES) {
  if (name === "exclusion") {
    await exclusion();
    continue;
  }
  const [theirs, ours] = await Promise.all([play(name, "Agentic HIL"), play(name, "hilt")]);
  for (const label of Object.keys(theirs)) {
    const { compared, differences } = compare(theirs[label], ours[label], flags.everything);
    totals.observations++;
    totals.fields += compared;
    for (const difference of differences) {
      const place = `${name}/${label}: ${difference.path}`;
      const line = `${place} is ${show(difference.theirs)}, in hilt ${show(difference.ours)}`;
      const known = KNOWN.find(({ where }) => where.test(line));
      if (known) uses.set(known, uses.get(known)! + 1);
      else {
        totals.unlisted++;
        console.log(line);
      }
    }
  }
}

console.log(
  `\n${totals.fields} fields of ${totals.observations} results compared. Meant to differ:`,
);
for (const [reason, entries] of Map.groupBy(uses, ([{ reason }]) => reason)) {
  const count = entries.reduce((sum, [, count]) => sum + count, 0);
  if (count) console.log(`${`${count}`.padStart(5)}  ${reason}`);
}
target(`no difference is unlisted (${totals.unlisted})`, totals.unlisted === 0);
if (positionals.length === 0) {
  const stale = KNOWN.filter((known) => uses.get(known) === 0 && !known.isOccasional).map((
    { where },
  ) => `\n  ${where}`);
  target(`every listed difference still occurs${stale.join("")}`, stale.length === 0);
}
