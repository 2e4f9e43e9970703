import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CppUTestRun } from "./cpputest.ts";
import { DoctestRun } from "./doctest.ts";
import { totalsOf, UNFINISHED } from "./test_run.ts";

const CPPUTEST = `!
math.cpp:8: error: Failure in TEST(math, sub)
math.cpp:4: error:
	expected <1 (0x1)>
	but was  <2 (0x2)>


math.cpp:3: error: Failure in TEST(math, sub)
	In teardown

..
Errors (2 failures, 3 tests, 2 ran, 3 checks, 1 ignored, 0 filtered out, 10 ms)`;

const VERBOSE_CPPUTEST = String.raw`IGNORE_TEST(math, div) - 0 ms
TEST(math, sub)
C:\fw\math.cpp(4): error: Failure in TEST(math, sub)
	expected <1 (0x1)>
	but was  <2 (0x2)>

 - 10 ms
TEST(math, add)some output
 - 0 ms

Errors (1 failures, 3 tests, 2 ran, 2 checks, 1 ignored, 0 filtered out, 10 ms)`;

const DOCTEST = `[doctest] doctest version is "2.4.9"
===============================================================================
math.cpp:3:
TEST CASE:  sub
  small

math.cpp:4: ERROR: CHECK( a == 1 ) is NOT correct!
  values: CHECK( 2 == 1 )

===============================================================================
math.cpp:3:
TEST CASE:  sub
  large

math.cpp:5: FATAL ERROR: REQUIRE( b == 1 ) is NOT correct!
  values: REQUIRE( 2 == 1 )

===============================================================================
math.cpp:9:
  Scenario: rounds

math.cpp:9: ERROR: CHECK( 5 / 2 == 3 ) is NOT correct!

Failed as expected so marking it as not failed
===============================================================================
[doctest] test cases: 2 | 1 passed | 1 failed | 1 skipped
[doctest] assertions: 3 | 0 passed | 3 failed |
[doctest] Status: FAILURE!`;

const FAILED_RUNS = [[CppUTestRun, CPPUTEST], [CppUTestRun, VERBOSE_CPPUTEST], [
  DoctestRun,
  DOCTEST,
]];

function read(Run, output) {
  const run = new Run();
  for (const line of output.split("\n")) if (!run.isOver) run.read(line.trim());
  return run;
}

Deno.test("CppUTest and doctest give each failed case once, with its first failed check", () => {
  for (const [Run, output] of FAILED_RUNS) {
    const { isOver, hasFailed, faults, cases } = read(Run, output);
    assert.deepEqual([isOver, hasFailed, faults], [true, true, []]);
    assert.deepEqual(totalsOf(cases), { passed: 1, failed: 1, skipped: 1 });
    const { name, file, line, message } = cases.find(({ status }) => status === "failed");
    assert.match(`${name} ${file}:${line}`, /sub\)? .*math\.cpp:4$/);
    assert.match(message, /^expected <1 \(0x1\)> but was <2 \(0x2\)>$|values: CHECK\( 2 == 1 \)$/);
  }
});

Deno.test("a case that never ends, or a run that starts again, is no pass", () => {
  const hung = read(CppUTestRun, "TEST(math, add) - 0 ms\nTEST(math, sub)");
  assert.deepEqual(hung.cases.map(({ status }) => status), ["passed", "failed"]);
  const good = "OK (1 tests, 1 ran, 1 checks, 0 ignored, 0 filtered out, 0 ms)";
  assert.ok(!read(CppUTestRun, `Test run 1 of 2\n.\n${good}`).isOver);
  assert.equal(read(CppUTestRun, `TEST(a, b) - 0 ms\nTEST(a, b) - 0 ms\n${good}`).faults.length, 1);
  assert.match(
    read(DoctestRun, `${DOCTEST.split("\n")[0]}\n${DOCTEST}`).faults[0],
    /started again/,
  );
});

Deno.test("no damage to a failed run of CppUTest or doctest makes it pass", () => {
  const text = fc.string({ unit: fc.constantFrom(..."09:.\n -(\ufffd") });
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(40), text), { maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom(...FAILED_RUNS), edits, ([Run, output], edits) => {
      for (const [place, length, text] of edits) {
        const at = place % (output.length + 1);
        output = output.slice(0, at) + text + output.slice(at + length);
      }
      const run = read(Run, output);
      assert.ok(!run.isOver || run.hasFailed || run.faults.length > 0);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("a failed check stays one, whatever it says", () => {
  const output = `TEST(a, b)\na.cpp:1: error: Failure in TEST(a, b)\n${UNFINISHED}\n\n - 0 ms`;
  assert.deepEqual(read(CppUTestRun, output).cases.map(({ status }) => status), ["failed"]);
});
