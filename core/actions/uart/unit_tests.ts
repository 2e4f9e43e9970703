import * as z from "zod";
import { HiltError } from "../../errors.ts";
import { ANY_LINE } from "../../match/claim.ts";
import { type Framework, FRAMEWORKS } from "../../match/unit_tests/frameworks.ts";
import { describeTotals, type TestRun, totalsOf } from "../../match/unit_tests/test_run.ts";
import { defineAction } from "../action.ts";
import { claimKeys, forbiddenBy, freshKey, LISTENS, startReading, timeoutSchema } from "./keys.ts";
import { explained, readingFacts } from "./verdict.ts";

export const unitTests = defineAction({
  name: "unit_tests",
  description: "Reads one run of on-target unit tests from a port, with a result for each case.",
  ...LISTENS,
  input: z.strictObject({
    framework: z.enum(Object.keys(FRAMEWORKS) as Framework[]).describe(
      "Unity, with or without its fixture, Zephyr's ztest, CppUTest or doctest.",
    ),
    timeout_s: timeoutSchema.default(60).describe("For the whole run."),
    fail_on: claimKeys.fail_on,
    ...freshKey,
  }),
  awaitsAnswer: () => true,
  claims: () => true,
  label: ({ framework }) => framework,

  preflight(input, check) {
    check.plan.ports.addTests(check.device.name, input.framework, input.timeout_s);
    return { ...input, failOn: forbiddenBy(input) };
  },

  async run({ framework, timeout_s, ...options }, context) {
    using reading = startReading(context, timeout_s, options);
    const { port } = reading;
    port.unread.hasRest = true;
    // Before the plan's first flash, the port is not yet watched.
    port.objections.watchTests()?.advance();
    const run: TestRun = new FRAMEWORKS[framework]();
    try {
      for (let found; !run.isOver && (found = await reading.next(ANY_LINE));) {
        run.read(found.match.text.trim());
      }
      const objection = !run.isOver && port.objections.tests?.lastObjection();
      if (objection) throw objection;
    } catch (error) {
      throw error instanceof HiltError ? error.with({ framework, cases: run.cases }) : error;
    }

    const { cases } = run;
    const totals = totalsOf(cases);
    const summary = [`Unit tests: ${describeTotals(totals)}.`, ...run.causes].join(" ");
    const facts = { ...readingFacts(reading), framework, ...totals, cases };
    const lack = port.link.exit ? "No summary came." : `No summary came within ${timeout_s} s.`;
    const faults = run.isOver ? [...run.faults] : [lack];
    if (run.isOver && !run.hasFailed && totals.passed + totals.failed === 0) {
      faults.push("No case was run.");
    }
    if (faults.length > 0) {
      const claim = { ...ANY_LINE, accept: () => false, expected: `a whole ${framework} run` };
      const text = [summary, ...faults].join(" ");
      throw explained("unit_tests_incomplete", text, reading, claim, facts);
    }
    if (run.hasFailed || totals.failed > 0) {
      throw new HiltError("unit_tests_failed", summary, facts);
    }
    const warnings = [...run.warnings, ...reading.losses];
    if (!reading.hasHoles) return { summary, ...facts, ...warnings.length > 0 && { warnings } };
    // A failure may have been among what was lost.
    throw new HiltError("serial_bytes_lost", [summary, ...warnings].join(" "), facts);
  },
});
