import assert from "node:assert/strict";

const BOOT_LINE = '{"event":"boot","firmware":"hilt-example"}';

/** The example's claim on its boot line is met before that line ends, so its rest may come first. */
export function assertSaidReady(output: string): void {
  const said = output.match(/board said +(?:(.*)\n +)??{"state":"READY"/);
  assert.ok(said && BOOT_LINE.endsWith(said[1] ?? ""), output);
}
