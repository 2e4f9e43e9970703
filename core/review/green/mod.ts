/** Answers "is the firmware, as it is on disk, tested?". This half needs only the workspace. */
import { resolve } from "node:path";
import { digestOfFile } from "../../digest.ts";
import { HiltError } from "../../errors.ts";
import { readIfThere } from "../../files.ts";
import { isFlashList } from "../../firmware/esp/flash_list.ts";
import { bootImageIn } from "../../firmware/esp/header.ts";
import { relativeTo } from "../../paths.ts";
import { isCode } from "../../record/build_inputs.ts";
import { buildOf, type Place } from "../../record/builds.ts";
import { failure, type Result, success } from "../../result.ts";
import { count } from "../../text.ts";
import { Sources } from "./sources.ts";
import type { Build, Need, Standing } from "./standing.ts";

declare module "../../facts.ts" {
  interface Facts {
    needs?: Need[];
    /** What a remote bench knows, for its client to complete. */
    standings?: Standing[];
  }
}

export function judgeGreen(place: Place, standings: Standing[]): Result {
  const { workspace } = place;
  const images = standings.flatMap(({ builds }) => builds.map(({ path }) => path));
  const sources = new Sources(place, images.map((path) => resolve(workspace, path)));
  const builds = Map.groupBy(
    standings.flatMap(({ builds }) => compiledAmong(workspace, builds)),
    ({ path }) => path,
  );
  const needs = [
    ...[...builds].flatMap(([path, uses]) => needOfBuild(place, path, uses, sources) ?? []),
    ...standings.flatMap(({ need }) => need ?? []),
  ];
  const passed = standings.filter(({ isSetAside }) => !isSetAside);
  if (needs.length === 0 && passed.length === 0) {
    const summary = "Every plan is skipped or expected to fail, so none has passed.";
    needs.push({ need: "fix", path: standings[0].plan, summary });
  }
  if (needs.length === 0) {
    const simulated = standings.some(({ simulated }) => simulated);
    const summary = `Green${simulated ? " in simulation" : ""}: ` +
      `${count(passed.length, "plan")} passed on ${[...builds.keys()].join(", ")}.`;
    return success("green", { summary, simulated });
  }
  const own = needs.find((need) => !isOperators(need));
  const blame = own ? "firmware" : needs[0].need === "bench" ? "bench" : "request";
  const summary = `Not green: ${(own ?? needs[0]).summary}`;
  const next_step = own ? undefined : "Report this to the operator.";
  const facts = { needs, blame, ...next_step && { next_step } } as const;
  return failure("green", new HiltError("not_green", summary, facts));
}

export function isOperators({ need }: Need): boolean {
  return need === "permission" || need === "bench";
}

/** Of a list's files, a change to the sources renews only the application. */
function compiledAmong(workspace: string, builds: Build[]): Build[] {
  if (!builds.some(({ path }) => isFlashList(path))) return builds;
  const elfFiles = builds.filter(({ path }) => /\.elf$/i.test(path));
  if (elfFiles.length > 0) return elfFiles;
  const applications = builds.filter(({ path }) => {
    const bytes = readIfThere(resolve(workspace, path));
    return bytes && bootImageIn({ address: 0, bytes })?.elfSha256;
  });
  return applications.length > 0 ? applications : builds;
}

function needOfBuild(
  place: Place,
  path: string,
  uses: Build[],
  sources: Sources,
): Need | undefined {
  const { workspace } = place;
  const image = resolve(workspace, path);
  const { build, noted } = buildOf(place, path);
  if (!build) return { need: "build", path, summary: `${path} is gone. Build it.` };
  const named = ([first, ...more]: string[]): string =>
    relativeTo(workspace, first) + (more.length ? ` and ${count(more.length, "other file")}` : "");

  const changed = sources.changedAfter(build.builtMs, image);
  if (changed.length) {
    const hint = changed.some(isCode) ? "" : " If no build reads a file, name it in .gitignore.";
    const summary = `${named(changed)} changed after ${path} was built. Build it, from clean if ` +
      `that makes no new file, and run its plans.${hint}`;
    return { need: "build", path, summary };
  }
  const original = sources.originalOf(image);
  const missed = original ? sources.changedAfter(original.builtMs, image) : [];
  if (missed.length) {
    const from = named([original!.path]);
    const summary = `${path} is the same build as ${from}, which is older than ${named(missed)}. ` +
      "Build both. If the older one is only a copy, renew or remove it.";
    return { need: "build", path, summary };
  }
  const uncompiled = sources.uncompiledIn(image);
  if (uncompiled) {
    const summary = `${named([uncompiled.source])} is newer than ${named([uncompiled.object])}. ` +
      `Build that, and then ${path}. If no build uses that object, remove it.`;
    return { need: "build", path, summary };
  }
  // A plan that has not passed says so itself.
  const seen = uses.flatMap(({ passedWith }) => passedWith ? [passedWith] : []);
  const isAsPassed = seen.flat()
    .every(({ path, sha256 }) => digestOfFile(resolve(workspace, path)) === sha256);
  if (seen.length === 0 || noted.includes(build) && isAsPassed) return undefined;
  // New bytes would speak for themselves. The same ones may be a copy that was put back.
  const summary = `${path} passed before it was last built. Run its plans again.`;
  return { need: "run", path, summary };
}
