import assert from "node:assert/strict";
import { portSchema } from "../../core/bench/schema/port.ts";
import { HiltError } from "../../core/errors.ts";
import { busy } from "./holders.ts";
import { Absent } from "./link.ts";
import { PortStream } from "./stream.ts";

const { signal } = new AbortController();

/** A stream in virtual time. Its opens first fail with `refusals`, one each. */
function rig(entry = {}, refusals = []) {
  const [links, written, told] = [[], [], []];
  const clock = { time: 0, now: () => clock.time, wait: (ms) => Promise.resolve(clock.time += ms) };
  const open = () => {
    if (refusals.length > 0) return Promise.reject(refusals.shift());
    const { promise: lost, resolve: lose } = Promise.withResolvers();
    const write = (bytes) => Promise.resolve(written.push([clock.time, ...bytes]) && bytes.length);
    const nothing = () => Promise.resolve();
    links.push({ facts: {}, lost, lose, write, drain: nothing, close: nothing });
    return Promise.resolve(links.at(-1));
  };
  const listener = { gap: () => told.push("gap"), failed: ({ type }) => told.push(type) };
  const stream = new PortStream(
    portSchema.parse({ device: "tty", ...entry }),
    open,
    listener,
    clock,
  );
  return { stream, clock, links, written, told };
}

Deno.test("paced bytes keep their gap on the wire, from one write to the next too", async () => {
  const { stream, written } = rig({ baudrate: 1200, byte_gap_ms: 5 });
  await stream.start(signal);
  await stream.write(Uint8Array.of(1, 2), signal);
  await stream.write(Uint8Array.of(3), signal);
  assert.deepEqual(written, [[0, 1], [15, 2], [30, 3]]);
});

Deno.test("a loss is a gap just after a restart, and a failure later", async () => {
  const { stream, clock, links, told } = rig();
  await stream.start(signal);
  stream.restarting()[Symbol.dispose]();
  for (const time of [1900, 2100]) {
    clock.time = time;
    links.at(-1).lose(new Error("gone"));
    await stream.drain();
  }
  assert.deepEqual(told, ["gap", "gap", "serial_read_failed"]);
});

Deno.test("half a command is not finished on the next boot", async () => {
  const { stream, clock, links, written } = rig({ byte_gap_ms: 5 });
  await stream.start(signal);
  using _ = stream.restarting();
  const wait = clock.wait;
  clock.wait = (ms) => {
    links[0].lose(new Error("gone"));
    return wait(ms);
  };
  await assert.rejects(stream.write(Uint8Array.of(1, 2), signal), {
    type: "serial_write_failed",
    facts: { bytes_written: 1 },
  });
  assert.deepEqual(written, [[0, 1]]);
});

Deno.test("a refusal is final at once, unless the device has only just appeared", async () => {
  const denied = new HiltError("com_port_open_failed", "Permission denied");
  await assert.rejects(rig({}, [busy("tty")]).stream.start(signal), { type: "com_port_busy" });
  await assert.rejects(rig({}, [denied]).stream.start(signal), denied);
  const { stream, links } = rig({}, [new Absent("com_port_open_failed", ""), denied, busy("tty")]);
  await stream.start(signal);
  assert.equal(links.length, 1);
});
