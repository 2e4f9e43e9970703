/** The example of plans/, built into the program. */
import diagnostic from "../../plans/diagnostic.yaml" with { type: "text" };
import boardC from "../../plans/firmware/board.c" with { type: "text" };
import boardH from "../../plans/firmware/board.h" with { type: "text" };
import linkLd from "../../plans/firmware/link.ld" with { type: "text" };
import mainC from "../../plans/firmware/main.c" with { type: "text" };
import makefile from "../../plans/firmware/Makefile" with { type: "text" };
import defective from "../../plans/firmware/prebuilt/defective.elf" with { type: "bytes" };
import fixed from "../../plans/firmware/prebuilt/fixed.elf" with { type: "bytes" };
import nominal from "../../plans/nominal.yaml" with { type: "text" };
import recovery from "../../plans/recovery.yaml" with { type: "text" };
import type { Files } from "./scratch.ts";

export const PLANS = {
  "plans/nominal.yaml": nominal,
  "plans/diagnostic.yaml": diagnostic,
  "plans/recovery.yaml": recovery,
};

const MAIN = "plans/firmware/main.c";
// Whoever has tried a first board has mended the checkout's copy.
const defectiveC = mainC.replace('"DIAG ON"', '"DIAG ENABLE"');
const sourceLines = defectiveC.split("\n");
const faulty = sourceLines.findIndex((line) => line.includes('"DIAG ENABLE"'));

/** The planted defect, and the edit that the fixed build has. */
export const DEFECT = {
  plan: "plans/diagnostic.yaml",
  place: `${MAIN}:${faulty + 1}`,
  before: sourceLines[faulty],
  after: sourceLines[faulty].replace("DIAG ENABLE", "DIAG ON"),
};

export type Build = "defective" | "fixed";

/** The whole project, as it stands with one build. */
export function exampleFiles(build: Build): Files {
  return {
    ...PLANS,
    [MAIN]: build === "fixed" ? defectiveC.replace(DEFECT.before, DEFECT.after) : defectiveC,
    "plans/firmware/board.c": boardC,
    "plans/firmware/board.h": boardH,
    "plans/firmware/link.ld": linkLd,
    "plans/firmware/Makefile": makefile,
    "build/example.elf": { defective, fixed }[build],
  };
}
