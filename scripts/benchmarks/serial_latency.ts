/** One byte to a pty that echoes, and back: hilt's port against bare blocking calls in Python. */
import { existsSync } from "node:fs";
import { eventually, sh, spawn, tempFolder } from "../../tests/support/mod.ts";
import { openTestPort } from "../../tests/support/open_port.ts";
import { interleave, median, printRatios, target } from "./support/measure.ts";

const TRIPS = 2000;
const BARE = `
import os, statistics, sys, time
fd, times = os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY), []
for _ in range(${TRIPS}):
    start = time.perf_counter(); os.write(fd, b"x"); os.read(fd, 1)
    times.append(time.perf_counter() - start)
print(statistics.median(times) * 1000)`;

await using folder = await tempFolder();
const device = folder.path("tty");
await using _ = spawn("socat", [`PTY,link=${device},rawer`, "PIPE"]);
await eventually(() => existsSync(device));

async function throughHilt(): Promise<number> {
  await using port = await openTestPort(device);
  const times = [];
  for (let trip = 0; trip < TRIPS; trip++) {
    const start = performance.now();
    await Promise.all([port.nextData(), port.write("x")]);
    times.push(performance.now() - start);
  }
  return median(times);
}

const ratios = printRatios(
  await interleave({
    "blocking calls": async () => Number(await sh("python3", ["-c", BARE, device])),
    hilt: throughHilt,
  }, { rounds: 5 }),
);
target("an echo takes at most 3 times as long as with blocking calls", ratios.hilt <= 3);
