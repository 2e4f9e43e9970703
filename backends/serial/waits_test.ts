import assert from "node:assert/strict";
import { ptyBoard, repoPath, spawn } from "../../tests/support/mod.ts";
import { shimEnv } from "../../tests/support/shim.ts";

const ECHO_UNTIL_LOST = `
  import { polled } from "./backends/serial/device.ts";
  import { polledLink } from "./backends/serial/polled_link.ts";
  import { libraryWaits } from "./backends/serial/waits.ts";
  import { checked, portByName, sp } from "./ffi/serialport.ts";
  const port = portByName(Deno.realPathSync(Deno.args[0]));
  checked(sp.sp_open(port, 3));
  const waits = libraryWaits(port, () => sp.sp_close(port));
  const link = polledLink(polled(port, waits), {}, (bytes) => link.write(bytes));
  console.log("open");
  console.log((await link.lost).message);
  await link.close();`;

Deno.test("the waits of macOS and Windows carry bytes and notice an unplug", async () => {
  await using board = await ptyBoard();
  await using child = spawn(Deno.execPath(), ["eval", ECHO_UNTIL_LOST, board.device], {
    cwd: repoPath(),
    env: await shimEnv(),
  });
  await child.waitFor("open");
  await board.send("there and back");
  await board.hear("there and back");
  await board.unplug();
  const { code, stdout } = await child.finished();
  assert.deepEqual([code, stdout], [0, "open\nInput/output error\n"]);
});
