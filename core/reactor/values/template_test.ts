import assert from "node:assert/strict";
import { parsePlan } from "../plan.ts";
import { ofText } from "./value.ts";

const FILES = {
  "t.csv": "ask,says,id\nA,1,007\nB, ,007\n",
  "expect.yaml": '- {action: uart_expect, text: "${{ want }}", timeout_s: 1}',
};
const read = (path) => ({ path, bytes: new TextEncoder().encode(FILES[path]) });
const parsed = (text, vars) => parsePlan("plan.yaml", text, { read, vars });
const withRows = (steps) => parsed(`cases: [{name: a, each: {csv: t.csv}, steps: [${steps}]}]`);
const asking = (keys) => `{action: uart_ask, text: "a\\n", ${keys}}`;
const pattern = (source) => asking(`comparator: {pattern: "v=\${{ ${source} }}"}`);

Deno.test("an empty cell in any claim is refused, with its row and column", async () => {
  for (
    const step of [
      ...["row.says", "raw.row.says", "'a' + raw.row.says", "row.id > 1 ? row.says : 'a'"]
        .map(pattern),
      asking('comparator: {equals: "OK ${{ row.says }}"}'),
      asking('comparator: {hex: "0${{ row.id }} ${{ row.says }}${{ row.says }}"}'),
      asking('comparator: {json: {a: "${{ row.says }}"}}'),
      asking('ignore: "^${{ row.says }}"'),
      asking('fail_on: ["E${{ row.says }};"]'),
      '{action: uart_expect, text: "v=${{ row.says }}", timeout_s: 1}',
      '{action: uart_absent, pattern: "E${{ row.says }};", duration_s: 1}',
      '{action: defmt_expect, text: "v=${{ row.says }}", timeout_s: 1}',
      '{action: can_read, comparator: {id: 1, id_mask: "${{ row.says }}"}, timeout_s: 1}',
      '{action: read_symbol, symbol: a, comparator: {pattern: "v${{ row.says }}"}}',
      '{action: include, path: expect.yaml, with: {want: "v=${{ row.says }}"}}',
    ]
  ) {
    const told = (await withRows(step)).findings.map(({ summary }) => summary).join("\n");
    assert.match(told, /^`(raw.)?row.says` is empty, .*maybeEmpty.* The row is t.csv:3.$/, step);
  }
});

Deno.test("so is an empty variable, wherever it comes from", async () => {
  for (
    const [text, vars] of [
      [`steps: [${pattern("v")}]`, { v: "" }],
      [`steps: [${pattern("v")}]`, { v: "\u00a0\u200b" }],
      [`steps: [${pattern("v.split(',')[1]")}]`, { v: "a," }],
      [`vars: {v: "", w: "a\${{ v }}"}\nsteps: [${pattern("w + 'b'")}]`],
      ['vars: {v: }\nsteps: [{action: defmt_expect, args: ["${{ v }}"], timeout_s: 1}]'],
      ['fail_on: ["E${{ v }};"]\nsteps: [{action: reset}]', { v: "" }],
    ]
  ) assert.match((await parsed(text, vars)).findings[0]?.summary ?? "", /^`v.*` is empty/, text);
});

Deno.test("so is an empty captured value, once it is known", async () => {
  const { steps } = await parsed(`steps: [${asking("capture: v")}, ${pattern("v")}]`);
  const inputWith = (text) => steps[1].late.input(new Map([["v", ofText(text)]]));
  assert.equal(inputWith("7").comparator.pattern, "v=7");
  assert.throws(() => inputWith(""), /`v` is empty, so `comparator.pattern`/);
});

Deno.test("an empty value may be sent, provided for or allowed", async () => {
  for (
    const [step, expected] of [
      ['{action: uart_write, text: "set ${{ row.says }}"}', "set "],
      [pattern("maybeEmpty(row.says)"), "v="],
      [pattern("maybeEmpty(row.id)"), "v=007"],
      [pattern("maybeEmpty(raw.row.says) + 'a'"), "v=a"],
      [pattern("raw.row.says == '' ? 'none' : row.says"), "v=none"],
      [pattern("raw.row.says.trim().size() == 0 ? 'none' : row.says"), "v=none"],
      [pattern("row.ask == 'A' ? row.says : ''"), "v="],
    ]
  ) {
    const { findings, cases } = await withRows(step);
    assert.deepEqual(findings, [], step);
    const { comparator, text } = cases[1].steps[0].input;
    assert.equal(comparator?.pattern ?? text, expected);
  }
});
