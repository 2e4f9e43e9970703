import assert from "node:assert/strict";
import { repoPath, sh, venvProgram } from "../../../tests/support/mod.ts";
import { fromHex, toHex } from "../../bytes.ts";
import { checkLayout, readRaw } from "./bits.ts";
import { decode, encode } from "./codec.ts";
import { findSignal } from "./database.ts";
import { parseDbc } from "./parse.ts";

const text = Deno.readTextFileSync(repoPath("tests/rigs/can/motor.dbc"));
const motor = parseDbc(text, "motor.dbc");
const hexOf = (name, values) => toHex(encode(motor.get(name), values));
const numberOf = (text) => Number(text.replace(/inf$/, "Infinity"));

Deno.test("decoding and encoding agree with cantools on seeded random frames", async () => {
  const oracle = [repoPath("tests/rigs/can/cantools_oracle.py"), "1"];
  const { dbc, cases } = JSON.parse(await sh(venvProgram("python"), oracle));
  const database = parseDbc(dbc, "random.dbc");
  let encodings = 0;
  for (const { message: name, id, extended, data, values, raws, encoded } of cases) {
    const message = database.get(name);
    checkLayout(message);
    assert.deepEqual([message.id, message.extended], [id, extended]);
    const ours = decode(message, fromHex(data));
    assert.deepEqual(Object.keys(ours).sort(), Object.keys(values).sort(), `${name} ${data}`);
    let exact = true;
    for (const [key, value] of Object.entries(values)) {
      const signal = findSignal(message, key);
      const where = `${name}.${key} in ${data}: ${ours[key]} against ${value}`;
      const raw = readRaw(signal, fromHex(data));
      assert.equal(raw, typeof raw === "bigint" ? BigInt(raws[key]) : numberOf(raws[key]), where);
      const whole = signal.type !== "float" &&
        [signal.scale, signal.offset].every(Number.isInteger);
      exact &&= whole || (signal.type !== "float" && signal.bits < 40);
      if (String(ours[key]) === value) continue;
      assert.ok(!whole, where);
      const [a, b] = [Number(ours[key]), numberOf(value)];
      const precision = signal.type === "float" && signal.bits === 32 ? 1e-7 : 1e-14;
      const slack = precision * (Math.abs(b) + Math.abs(signal.offset)) + 1e-44;
      assert.ok(Object.is(a, b) || Math.abs(a - b) <= slack, where);
    }
    if (!exact) continue;
    assert.equal(toHex(encode(message, ours)), encoded, `${name} ${data}`);
    encodings++;
  }
  assert.ok(cases.length > 2000 && encodings > 1500, `${cases.length}, ${encodings}`);
});

Deno.test("a file gives the same messages however it was saved", () => {
  assert.deepEqual([...motor.keys()], ["Command", "Status", "Serial"]);
  assert.deepEqual([...motor.values()].map(({ fd }) => fd), [false, false, true]);
  for (
    const variant of [
      text.replaceAll("\n", "\r\n"),
      text.replaceAll("\n", "\r"),
      text.replaceAll(" SG_ ", "\tSG_  ").replaceAll("\n", " \n\n"),
      text.replaceAll(";\n", "; "),
      text.replace('1 "Running"', '\n  1 "Running"'),
      `// a "note\n${text}`,
      `${text}BO_ 3221225472 VECTOR__INDEPENDENT_SIG_MSG: 0 Vector__XXX\n`,
    ]
  ) assert.deepEqual(parseDbc(variant, "motor.dbc"), motor);
});

Deno.test("a faulty file is refused with its line", () => {
  const refused = (text, message) => assert.throws(() => parseDbc(text, "a.dbc"), { message });
  refused(text.replace("0|16@1-", "0|16@2-"), /^a\.dbc:14: Cannot read "SG_ Speed/);
  refused(text.replace('Tester";', "Tester;"), /^a\.dbc:28: A string here is never closed/);
  refused(`${text}SG_MUL_VAL_ 256 Speed Speed 1-1;`, /multiplexes itself/);
  refused("id,name\n1,Speed\n", /defines no message/);
  const short = parseDbc(text.replace("Command: 4", "Command: 3"), "a.dbc").get("Command");
  assert.throws(() => checkLayout(short), /Command\.Ramp does not fit its 3 bytes/);
});

Deno.test("a send fills in start values and multiplexers, and takes names", () => {
  assert.equal(hexOf("Command", { Speed: -1.5, Enable: true }), "fdff010a");
  assert.equal(
    hexOf("Status", { Temperature: 25.04, State: "Fault", Hours: 258 }),
    "28a2010001020000",
  );
  assert.equal(hexOf("Status", { Voltage: 1.5 }), "000000000000c03f");
  assert.equal(hexOf("Serial", { Number: "18446744073709551614" }), "feffffffffffffff");
});

Deno.test("a value that the frame cannot hold is refused, never wrapped", () => {
  assert.throws(() => hexOf("Command", { Speed: 3001 }), /keeps Speed from -3000 to 3000/);
  assert.throws(() => hexOf("Status", { Hours: 65536 }), /its 16 bits span 0 to 65535/);
  assert.throws(() => hexOf("Status", { Hours: -1 }), /cannot hold -1/);
  assert.throws(() => hexOf("Status", { Voltage: 1e39 }), /cannot hold/);
  assert.throws(() => hexOf("Status", { Hours: 1, Voltage: 1 }), /Voltage is not in Status at/);
  assert.throws(() => hexOf("Status", { State: "Runing" }), /Did you mean "Running"/);
  assert.throws(() => hexOf("Command", { speed: 1 }), /Did you mean "Speed"/);
  assert.throws(() => hexOf("Serial", { Number: 2 ** 60 }), /in quotes/);
});

Deno.test("a Windows-1252 file works, and a name that it garbles says why", () => {
  const source = 'BO_ 1 M: 1 A\n SG_ S : 0|8@1+ (1,0) [0|0] "°C" A\nVAL_ 1 S 1 "Heiß" 2 "Kalt";';
  const bytes = Uint8Array.from(source, (char) => char.charCodeAt(0));
  const message = parseDbc(new TextDecoder().decode(bytes), "old.dbc").get("M");
  assert.equal(toHex(encode(message, { S: "Kalt" })), "02");
  assert.throws(() => encode(message, { S: "Heiß" }), /not UTF-8/);
});
