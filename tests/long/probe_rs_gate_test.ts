import assert from "node:assert/strict";
import { processesIn } from "../support/backend_rig.ts";
import { eventually } from "../support/eventually.ts";
import { run } from "../support/mod.ts";
import { PROBE_RS } from "../support/probe_rs.ts";
import { tempFolder } from "../support/temp.ts";

Deno.test("a probe-rs whose hilt dies before tethering it ends, and opens no probe", async () => {
  await using folder = await tempFolder();
  // A probe that never answers.
  using probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const calls = [];
  probe.accept().then((socket) => calls.push(socket), () => {});
  const args = ["--chip", "STM32F405RG", "--probe", `1d50:6018:127.0.0.1:${probe.addr.port}`];
  const code = `
    import { Server } from "${import.meta.resolve("../../backends/probe_rs/server.ts")}";
    const { spawn } = Deno.Command.prototype;
    Deno.Command.prototype.spawn = function () {
      console.log(spawn.call(this).pid);
      if (Deno.pid > 1) Deno.kill(Deno.pid, "SIGKILL");
    };
    const host = { folder: () => ${JSON.stringify(folder.root)}, log() {} };
    new Server({ config: { executable: ${JSON.stringify(PROBE_RS)} } }, host, ${
    JSON.stringify(args)
  });`;
  const { stdout, output } = await run(Deno.execPath(), ["eval", code]);
  assert.ok(Number(stdout) > 1, output);
  await eventually(() => processesIn(folder.root).length === 0);
  for (const socket of calls) socket.close();
  assert.equal(calls.length, 0);
});
