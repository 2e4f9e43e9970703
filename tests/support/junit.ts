import { venvProgram } from "./paths.ts";
import { sh } from "./process.ts";

const READER = `
import json, sys
from junitparser import JUnitXml
print(json.dumps([
    dict(suite=suite.name, name=case.name, classname=case.classname,
         outcome=type(result).__name__.lower() if result is not None else "passed",
         **{key: getattr(result, key, None) for key in ("type", "message", "text")})
    for suite in JUnitXml.fromfile(sys.argv[1]) for case in suite
    for result in case.result or [None]
]))`;

export type JunitCase = Record<
  "suite" | "name" | "classname" | "outcome" | "type" | "message" | "text",
  string
>;

/** The cases of a JUnit file, as the public reader `junitparser` sees them. */
export async function readJunit(path: string): Promise<JunitCase[]> {
  return JSON.parse(await sh(venvProgram("python"), ["-c", READER, path]));
}
