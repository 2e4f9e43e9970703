/** With SCREENSHOT=docs/report.png, the first test also takes the picture for the docs. */
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { inChromium } from "./support/chromium.ts";
import { readJunit } from "./support/junit.ts";
import { HILT, ptyBoard, qemuBench, rigFirmware, run, workspace } from "./support/mod.ts";
import { twoPorts } from "./support/two_ports.ts";

const textOf = (dom) => dom.replace(/<style>[^]*<\/style>/, "").replace(/<[^>]*>/g, " ");

Deno.test("a green, a red and a busy plan under env -i: exit code, JUnit and page", async () => {
  await using modem = await ptyBoard();
  const permissions = { allow_write: true };
  await using ws = await workspace();
  const bench = qemuBench({
    com_ports: { modem: { device: modem.device, debugger: "radio", permissions } },
    debuggers: { radio: { type: "qemu", machine: "netduinoplus2" } },
  });
  const HILT_CONFIG = await ws.writeBench(bench, "lab");
  await ws.copy(await rigFirmware(), "build/app.elf");
  const device = "dut_uart";
  const ask = (text, comparator, timeout_s = 60) => (
    { action: "uart_ask", device, text: `${text}\n`, comparator, timeout_s }
  );
  const boot = [
    { action: "uart_open", device },
    { action: "flash", device: "dut", image_path: "build/app.elf", reset_after_flash: true },
    { action: "uart_expect", device, text: "boot", timeout_s: 60 },
  ];
  const count = ask("count", { pattern: "(\\d+)", range: { min: 1, max: 50 } });
  await ws.writePlan("plans/console.yaml", [...boot, {
    action: "repeat",
    count: 40,
    steps: [count],
  }]);
  await ws.writePlan("plans/faults.yaml", [
    ...boot,
    ask("ping", { equals: "pong" }),
    count,
    ask("fault", { equals: "recovered" }, 0.5),
    ask("ping", { equals: "pong" }),
  ]);
  const hold = await ws.writePlan("plans/modem.yaml", [
    { action: "uart_open", device: "modem" },
    { action: "uart_ask", device: "modem", text: "AT\n", timeout_s: 300 },
  ]);
  ws.spawn(["run", hold]);
  await modem.hear("AT\n");

  // No PATH and no HOME: only what keeps the test apart from the machine's own benches.
  const { HILT_LOCK_DIR, DENO_DIR } = ws.env;
  const bare = Object.entries({ HILT_CONFIG, HILT_LOCK_DIR, DENO_DIR }).map((set) => set.join("="));
  const args = ["run", "plans", "--quiet", "--junit", "out/junit.xml", "--html", "out/report.html"];
  const picture = Deno.env.get("SCREENSHOT");
  let result;
  for (let night = 0; night < (picture ? 8 : 1); night++) {
    result = await run("env", ["-i", ...bare, ...HILT, ...args], { cwd: ws.root });
  }
  assert.equal(result.code, 1, result.output);
  assert.match(result.stdout, /3 runs: 1 passed, 1 failed, 1 bench error/);
  assert.doesNotMatch(result.stdout, /console/);

  const cases = await readJunit(ws.path("out/junit.xml"));
  assert.deepEqual(
    cases.filter(({ type }) => type).map(({ suite, name, outcome }) => [suite, name, outcome]),
    [["faults", "6.dut_uart.uart_ask", "failure"], ["modem", "preflight", "error"]],
  );

  const shoot = picture ? [`--screenshot=${resolve(picture)}`, "--window-size=1100,1500"] : [];
  const dom = await inChromium(ws.path("out/report.html"), ...shoot);
  const order =
    /2 of 3 runs did not pass.*Diagnosis.*handle_command.*device_busy.*Timeline.*40 values/s;
  assert.match(textOf(dom), order);
  assert.doesNotMatch(dom, /<(script|link|img|iframe)\b|\bsrc=|href="[^#]/);
});

Deno.test("whatever a board or a plan says stays text, in JUnit and on the page", async () => {
  await using rig = await twoPorts();
  const { ws, plan, a } = rig;
  const markup = `]]></failure><b id="x" title='y'>&amp;</b><!--`;
  const path = await plan("p", "a", 100);
  const text = (await ws.read(path)).replace("name: p", `name: ${JSON.stringify(markup)}`);
  await ws.write(path, `fail_on: ["END"]\n${text}`);
  const running = ws.spawn(["run", path, "--junit", "j.xml", "--html", "p.html"]);
  await a.hear("p\n");
  await a.send(Uint8Array.of(0, 1, 0x1b, 0xff, 0xef, 0xbf, 0xbe, 0xed, 0xa0, 0x80));
  await a.send(`${markup} END\n`);
  assert.equal((await running.finished()).code, 1);
  const failed = (await readJunit(ws.path("j.xml"))).find(({ type }) => type);
  assert.equal(failed.suite, markup);
  assert.ok(JSON.parse(failed.text).result.received_tail.text.includes(markup));
  const dom = await inChromium(ws.path("p.html"));
  assert.doesNotMatch(dom, /<b id=|<!--/);
  assert.match(dom, /&lt;b id="x" title='y'&gt;&amp;amp;&lt;\/b&gt;&lt;!-- END/);
});
