import assert from "node:assert/strict";
import * as fc from "fast-check";
import { sh } from "../../tests/support/process.ts";
import { toHex } from "../bytes.ts";
import { encodingNamed } from "./encoding.ts";

const SAMPLES = {
  "UTF_8": "é😀",
  "latin-1": "°\x80ÿ",
  "iso8859_15": "€",
  "cp1252": "€°",
  "cp437": "°░Ç\xa0",
  "koi8_r": "жук",
  "shift_jis": "温度ｱ",
  "gbk": "温度",
  "ascii": "ok",
};

Deno.test("codecs encode and decode as Python's of the same name", async () => {
  const script =
    "import json,sys\nfor c,t in json.loads(sys.argv[1]).items(): print(t.encode(c).hex())";
  const expected = (await sh("python3", ["-c", script, JSON.stringify(SAMPLES)])).trim().split(
    "\n",
  );
  const encoded = Object.entries(SAMPLES).map(([name, text]) => {
    const encoding = encodingNamed(name);
    const bytes = encoding.encode(text);
    assert.equal(Array.from(bytes, encoding.decoder()).join(""), text);
    return toHex(bytes);
  });
  assert.deepEqual(encoded, expected);
});

Deno.test("decoding byte by byte gives the text of decoding at once, bad bytes included", async () => {
  const byte = fc.constantFrom(0x41, 0x0a, 0x80, 0xb0, 0xc2, 0xe2, 0x82, 0xf0, 0x9f, 0xff);
  const utf8 = encodingNamed("utf-8");
  const property = fc.property(fc.array(byte), (values) => {
    const bytes = Uint8Array.of(...values, 0x0a);
    assert.equal(Array.from(bytes, utf8.decoder()).join(""), utf8.decode(bytes));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

Deno.test("an unknown encoding, and a character that an encoding lacks, are refused", () => {
  for (const name of ["utf-16", "klingon"]) {
    assert.throws(() => encodingNamed(name), { type: "not_supported" });
  }
  assert.throws(() => encodingNamed("ascii").encode("°"), /ascii, has no "°"/);
});
