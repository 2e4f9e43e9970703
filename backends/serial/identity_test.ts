import assert from "node:assert/strict";
import { choosePort, identityOf } from "./identity.ts";

const usb = (device, serial_number?, more = {}) => ({
  device,
  description: "",
  vid: 0x1a86,
  pid: 0x7523,
  serial_number,
  ...more,
});
const entry = (keys) => ({ key: "com_ports.dut", device: "/dev/ttyUSB0", ...keys });
const MODEL = { vid: 0x1a86, pid: 0x7523 };

function choose(keys, ...attached) {
  const wanted = entry(keys);
  const named = attached.find(({ device }) => device === wanted.device);
  return choosePort(wanted, named, () => attached).device;
}

Deno.test("a serial number wins over a name, in any letter case", () => {
  const swapped = [usb("/dev/ttyUSB0", "B2"), usb("/dev/ttyUSB1", "A1")];
  assert.equal(choose({ serial_number: "a1" }, ...swapped), "/dev/ttyUSB1");
  assert.equal(choose({}, ...swapped), "/dev/ttyUSB0");
});

Deno.test("every id that an entry gives has to fit", () => {
  for (const wrong of [{ vid: 1 }, { pid: 0 }, { serial_number: "A10" }]) {
    assert.throws(() => choose({ serial_number: "A1", ...wrong }, usb("/dev/ttyUSB0", "A1")), {
      type: "com_port_identity_mismatch",
    });
  }
});

Deno.test("an adapter with no serial number cannot confirm one", () => {
  assert.throws(() => choose({ serial_number: "A1", ...MODEL }, usb("/dev/ttyUSB0")), {
    type: "com_port_identity_unverified",
  });
});

Deno.test("a model alone is followed only where it can be no other port's adapter", () => {
  const renamed = usb("/dev/ttyUSB3");
  assert.equal(choose({ ...MODEL, onlyOfItsModel: true }, renamed), "/dev/ttyUSB3");
  for (
    const keys of [
      MODEL,
      { vid: MODEL.vid, onlyOfItsModel: true },
      { ...MODEL, onlyOfItsModel: true, device: "/dev/serial/by-path/usb-0:1" },
    ]
  ) assert.throws(() => choose(keys, renamed), { type: "com_port_open_failed" });
});

Deno.test("a name that leads nowhere is answered with what is attached", () => {
  const attached = usb("/dev/ttyACM0", "A1", { description: "STLink" });
  assert.throws(() => choose({}, attached), {
    message: "/dev/ttyUSB0 does not exist. Attached: /dev/ttyACM0 (STLink).",
  });
});

Deno.test("of one device's several ports, none is guessed", () => {
  const ports = [0, 2].map((number) => usb(`/dev/ttyACM${number}`, "A1", { interface: number }));
  assert.throws(() => choose({ serial_number: "A1" }, ...ports), /ttyACM0, \/dev\/ttyACM2/);
  assert.equal(choose({ serial_number: "A1", interface: 2 }, ...ports), "/dev/ttyACM2");
});

Deno.test("a confirmed identity has the fields of Agentic HIL's", () => {
  const found = usb("/dev/ttyUSB0", "A1", { stable_device: "/dev/serial/by-id/a" });
  assert.deepEqual(identityOf(entry({ serial_number: "A1", ...MODEL }), found, false), {
    device: "/dev/ttyUSB0",
    expected_serial_number: "A1",
    expected_from: "com_ports.dut.serial_number",
    expected_vid: 0x1a86,
    expected_pid: 0x7523,
    stable_device: "/dev/serial/by-id/a",
    found_serial_number: "A1",
    found_vid: 0x1a86,
    found_pid: 0x7523,
    status: "confirmed",
    summary: "The port behind this entry is the hardware it names.",
  });
});
