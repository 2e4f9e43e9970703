/** The assertions in a JUnit file that another tool wrote. */
import { XMLParser } from "fast-xml-parser";
import { HiltError, messageOf } from "../../errors.ts";
import type { Assertion } from "./record.ts";

interface Element {
  "@_name"?: string;
  "@_classname"?: string;
  "@_status"?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
}

/** Surefire records a case that passed only on a retry as `flakyFailure`. */
const FAILURES = ["failure", "flakyFailure", "rerunFailure"];

export function casesOf(xml: string, name: string): Assertion[] {
  const parser = new XMLParser({
    ignoreAttributes: false,
    isArray: (tag) => /^test(suites?|case)$/.test(tag),
  });
  try {
    const cases = casesIn(parser.parse(xml.trimStart(), true));
    if (cases.length) return cases;
    throw new Error("it has no <testcase>");
  } catch (error) {
    throw new HiltError("invalid_argument", `${name} is not JUnit: ${messageOf(error)}`);
  }
}

function casesIn({ testsuites = [], testsuite = [], testcase = [] }: Element): Assertion[] {
  const own = testcase.map((each) => ({
    name: [each["@_classname"], each["@_name"]].filter(Boolean).join("."),
    status: statusOf(Object(each)),
  }));
  return [...own, ...[...testsuites, ...testsuite].flatMap(casesIn)];
}

function statusOf(testcase: Element): Assertion["status"] {
  if (FAILURES.some((tag) => tag in testcase)) return "failed";
  if ("error" in testcase) return "error";
  // GoogleTest marks a disabled case by this attribute alone.
  return "skipped" in testcase || testcase["@_status"] === "notrun" ? "not_tested" : "passed";
}
