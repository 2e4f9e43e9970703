import assert from "node:assert/strict";
import { tempFolder } from "../tests/support/temp.ts";
import { digestOfFile, NATIVE_FROM_BYTES, RunningDigest, sha256 } from "./digest.ts";

Deno.test("small and large data and files have the digest that Web Crypto gives", async () => {
  await using folder = await tempFolder();
  for (const size of [0, NATIVE_FROM_BYTES - 1, NATIVE_FROM_BYTES + 1]) {
    const bytes = new Uint8Array(size).map((_, at) => at % 251);
    const expected = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
    assert.equal(sha256(bytes), expected);
    assert.equal(digestOfFile(await folder.write("data", bytes)), expected);
    const running = new RunningDigest(size).add(bytes.subarray(0, 7));
    assert.equal(running.hex, sha256(bytes.subarray(0, 7)));
    assert.equal(running.add(bytes.subarray(7)).hex, expected);
  }
});
