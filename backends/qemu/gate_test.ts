import assert from "node:assert/strict";
import { run } from "../../tests/support/mod.ts";

/** Starts QEMU behind the gate with no tether, and prints how it ended. `meanwhile` follows at once. */
function start(meanwhile: string) {
  const script = `echo '{"execute":"qmp_capabilities"}{"execute":"quit"}' |
    qemu-system-arm -machine none -S -display none -qmp stdio "$@"; echo "exit $?"`;
  const code = `
    import { gated } from ${JSON.stringify(import.meta.resolve("./gate.ts"))};
    await gated((gate) => {
      const args = ["-c", ${JSON.stringify(script)}, "sh", ...gate];
      const { status } = new Deno.Command("sh", { args, detached: true }).spawn();
      ${meanwhile};
      return status;
    });`;
  return run(Deno.execPath(), ["eval", "--no-config", code]);
}

Deno.test("QEMU starts only if its starter lives to open the gate, however late", async () => {
  const stall = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300)";
  assert.match((await start(stall)).stdout, /"QMP".*exit 0/s);
  const died = await start(`${stall}; Deno.exit(9)`);
  assert.equal(died.stdout, "exit 1\n", died.output);
});
