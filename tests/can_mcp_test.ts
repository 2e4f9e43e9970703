import assert from "node:assert/strict";
import { bridgeBench } from "./support/can.ts";
import { connectMcp } from "./support/mcp.ts";
import { workspace } from "./support/mod.ts";

const supply = { on_command: ["true"], off_command: ["true"], permissions: { allow_power: true } };
const bench = { ...bridgeBench(), power_switches: { supply } };
const idsOf = ({ frames }) => frames.map(({ id }) => id);

Deno.test("an agent opens a bus, reads until an identifier, and keeps the rest", async () => {
  await using ws = await workspace(bench);
  await using mcp = await connectMcp(ws);
  const call = (name, input) => mcp.call(name, { bus_id: "bus", ...input });
  assert.equal((await call("can_read")).error_type, "session_not_active");
  assert.equal((await call("can_session_start", { participant: "a" })).error_type, "not_supported");
  assert.equal((await call("can_session_start")).already_active, false);
  assert.equal((await mcp.call("can_buses_list")).buses.bus.session_active, true);
  for (const frame_id of [0x10, "0x20", 0x30, 0x40]) await call("can_send", { frame_id });

  const until = await call("can_read", { until_id: [0x21, 0x99] });
  assert.deepEqual([idsOf(until), until.until_matched], [[0x11, 0x21], true]);
  assert.deepEqual(idsOf(await call("can_read", { max_frames: 1 })), [0x31]);

  assert.equal((await mcp.call("power", { state: "cycle", off_s: 0 })).ok, true);
  const after = await call("can_read", { until_id: 0x41, wait_timeout_s: 0.05 });
  assert.deepEqual([after.ok, after.frames, after.until_matched], [true, [], false]);
  assert.equal((await call("can_session_stop")).was_active, true);
  assert.equal((await call("can_session_stop")).was_active, false);
});

Deno.test("a reviewer may listen to a bus, but neither send nor switch", async () => {
  await using ws = await workspace(bench);
  await using mcp = await connectMcp(ws, { args: ["mcp", "--role", "review"] });
  assert.deepEqual(
    (await mcp.toolNames()).filter((name) => /^can_|^power/.test(name)),
    ["can_session_start", "can_read", "can_session_stop", "can_buses_list"],
  );
  assert.equal((await mcp.call("power", { state: "off" })).error_type, "permission_denied");
});
