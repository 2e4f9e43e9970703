/**
 * hilt, Agentic HIL and a bare script in turn, on one rig.
 *
 *     scripts/bench speed [ROW...] [--rounds N]
 */
import { parseArgs } from "node:util";
import { plan, suite } from "./speed/board.ts";
import { exchange, memory, stored, wrong } from "./speed/port.ts";
import type { Row } from "./speed/row.ts";
import { mcp, version } from "./speed/start.ts";
import { rivalVersion } from "./support/rivals.ts";

const ROWS: Record<string, Row> = { plan, suite, exchange, version, mcp, wrong, memory, stored };

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "9" } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
if (!(rounds >= 1) || positionals.some((name) => !Object.hasOwn(ROWS, name))) {
  console.error(`Usage: scripts/bench speed [${Object.keys(ROWS).join("|")}]... [--rounds N]`);
  Deno.exit(2);
}

console.log(`Agentic HIL ${await rivalVersion()}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(ROWS)) {
  console.log(`\n-- ${name}`);
  try {
    await ROWS[name]({ rounds });
  } catch (error) {
    console.log(`ERROR: ${error instanceof Error ? error.message : error}`);
    Deno.exitCode = 1;
  }
}
