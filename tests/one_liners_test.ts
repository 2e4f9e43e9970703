import assert from "node:assert/strict";
import {
  eventually,
  HILT,
  openocdBench,
  portBench,
  ptyBoard,
  qemuBench,
  rigFirmware,
  run,
  startProbe,
  workspace,
} from "./support/mod.ts";

const IMAGE = "build/example.elf";

for (const backend of ["QEMU", "OpenOCD"]) {
  Deno.test(`the inner loop works on ${backend}, and a miss exits 1`, async () => {
    await using probe = backend === "OpenOCD" ? await startProbe({ pty: true }) : null;
    await using ws = await workspace(probe ? openocdBench(probe) : qemuBench());
    await ws.addExample("fixed");
    const expect = async (code, pattern, ...args) => {
      const result = await ws.hilt(...args);
      assert.equal(result.code, code, result.output);
      assert.match(result.stdout, pattern);
    };
    await expect(0, /verified.*boot/, "flash", IMAGE, "--reset", "--until", "boot");
    await expect(0, /"state":"READY"/, "send", "STATUS", "--expect", "READY");
    await expect(0, /"state":"DEGRADED"/, "send", "DIAG ON", "--timeout", "30");
    await expect(0, /answers/, "probe");
    await expect(
      1,
      /board said .*boot.*diagnosis +Sleeping/s,
      "reset",
      "--until",
      "never",
      "--timeout",
      "1",
    );
    // No recovery ran, so the firmware still answers.
    await expect(0, /READY/, "send", "STATUS", "--expect", "READY");
    await expect(0, /halted/, "reset", "--mode", "halt");
    // A simulator boots afresh for each command.
    if (probe) {
      await expect(1, /next +The core is halted/, "send", "X", "--expect=Y", "--timeout=1");
    }
    await expect(2, /must be one of/, "reset", "--mode", "hard");
  });
}

Deno.test("send takes neither its own echo nor older bytes for an answer", async () => {
  await using board = await ptyBoard();
  const crlf = { com_ports: { dut_uart: { line_ending: "crlf" } } };
  await using ws = await workspace(portBench(board.device, crlf));
  await board.send("PING stale\r\n");
  const sending = ws.spawn(["send", "PING", "--expect", "PING", "--timeout", "1"]);
  await board.hear("PING\r\n");
  await board.send("PING\r\n");
  assert.equal((await sending.finished()).code, 1);

  const asking = ws.spawn(["send", "help", "--timeout", "60"]);
  await board.hear("help\r\n");
  await board.send("help\r\n\x1b[1mone\x1b[0m\r\ntwo\x07\r\n");
  assert.match(
    (await asking.finished()).stdout,
    /^✓ Wrote 6 bytes. \(RAN, nothing claimed\)\none\ntwo\\x07\n$/,
  );
});

Deno.test("a device must be named only when several fit", async () => {
  await using ws = await workspace(
    portBench("/dev/null", { com_ports: { aux: { device: "/dev/zero" } } }),
  );
  const { code, output } = await ws.hilt("send", "x");
  assert.equal(code, 2);
  assert.match(output, /Name the port: the bench has dut_uart, aux/);
});

Deno.test("a board with two ports is asked for `--port`, and is told of a closed semihost port", async () => {
  await using ws = await workspace(qemuBench({ com_ports: { aux: { device: "semihost://dut" } } }));
  const main = `void systick_handler(void) {} void usart2_handler(void) {}
    int main(void) { __asm volatile("movs r0, #0x13; bkpt 0xab"); for (;;) {} }`;
  await ws.copy(await rigFirmware({ "main.c": main }), "build/app.elf");
  const flash = (...flags) => ws.hilt("flash", "build/app.elf", "--until", "boot", ...flags);
  assert.match((await flash()).output, /the board has dut_uart, aux\.\s+next +Give `--port`/);
  const { output } = await flash("--port", "dut_uart", "--timeout", "1");
  assert.match(output, /next +Give the bench a port with `device: semihost/);
});

Deno.test("monitor stamps lines, sends what is typed, and ends at --until, not its echo", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const monitor = ws.spawn(["monitor", "--until", "DONE"], { stdin: "say DONE\n" });
  await board.hear("say DONE\n");
  await board.send("say DONE\r\n\x1b[32mgreen\x1b[0m\x07\r\n> ");
  await monitor.waitFor("> ");
  await board.play([{ send: "DO" }, { pause_ms: 30 }, { send: "NE" }]);
  const { code, stdout } = await monitor.finished();
  assert.equal(code, 0);
  assert.match(stdout, /^\S+ say DONE\n\d\d:\d\d:\d\d\.\d{3} green\\x07\n\S+ > DONE\n$/);
});

Deno.test("monitor ends after --for, and fails only if --until did not come", async () => {
  await using board = await ptyBoard();
  const closed = { com_ports: { dut_uart: { permissions: undefined } } };
  await using ws = await workspace(portBench(board.device, closed));
  assert.equal((await ws.hilt("monitor", "--for", "0.1")).code, 0);
  assert.equal((await ws.hilt("monitor", "--for", "0.1", "--until", "x")).code, 1);
  assert.match((await ws.hilt("runs")).stdout, /FAIL +hilt monitor.*\n.*RAN +hilt monitor/);
  const monitor = ws.spawn(["monitor"], { stdin: "typed\n" });
  await monitor.waitFor("does not grant com_ports.dut_uart.permissions.allow_write");
  await board.unplug();
  assert.deepEqual([(await monitor.finished()).code, board.heard], [3, ""]);
});

Deno.test("monitor ends when its pipe closes", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  const script = 'set -o pipefail; echo go | "$@" monitor --no-timestamps | head -n 1';
  let result;
  const piped = run("bash", ["-c", script, "-", ...HILT], {
    cwd: ws.root,
    env: ws.env,
    clearEnv: true,
  })
    .then((finished) => result = finished);
  await board.hear("go\n");
  await eventually(async () => result ?? await board.send("tick\n"));
  const { code, output } = await piped;
  assert.deepEqual([code, output], [0, "tick\n"]);
});

Deno.test("monitor follows the log of a port that a run holds, and takes the port after it", async () => {
  await using board = await ptyBoard();
  await using ws = await workspace(portBench(board.device));
  await ws.writePlan("plan.yaml", [
    { action: "uart_open" },
    { action: "uart_write", text: "held\n" },
    { action: "uart_expect", text: "end", timeout_s: 100 },
  ]);
  const running = ws.spawn(["run", "plan.yaml"]);
  await board.hear("held\n");
  const monitor = ws.spawn(["monitor", "--no-timestamps", "--until", "mine"], { stdin: "hi\n" });
  await monitor.waitFor("Following the log of the plan plan");
  await eventually(async () => monitor.stdout || await board.send("tick\n"));
  await board.send("the end\n");
  assert.equal((await running.finished()).code, 0);
  await board.hear("hi\n");
  await board.send("mine\n");
  const { code, stdout } = await monitor.finished();
  assert.equal(code, 0);
  assert.match(stdout, /^(tick\n)+the end\nmine\n$/);
});

Deno.test("a boot that crashes leads the summary, which names no step and no running core", async () => {
  await using ws = await workspace(qemuBench());
  const main =
    "void systick_handler() {} void usart2_handler() {} int main() { __builtin_trap(); }";
  await ws.copy(await rigFirmware({ "main.c": main }), "build/app.elf");
  const { json } = await ws.hilt("flash", "build/app.elf", "--until", "up", "--json");
  assert.equal(
    json.summary,
    '"dut" is in its HardFault handler during the command. The flash itself was done.',
  );
});
