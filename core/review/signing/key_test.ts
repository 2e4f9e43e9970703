import assert from "node:assert/strict";
import { tempFolder } from "../../../tests/support/temp.ts";
import { pemOf, readPublicKey, signerOf } from "./key.ts";

Deno.test("a key's file may have 64 KiB", async () => {
  await using temp = await tempFolder();
  const { publicKey } = signerOf({ stateDir: temp.root });
  const padded = (size) => temp.write("bench.pem", pemOf(publicKey).padEnd(size));
  assert.ok(readPublicKey(await padded(65_536)).equals(publicKey));
  const path = await padded(65_537);
  assert.throws(() => readPublicKey(path), /has 65537 bytes; the limit is 65536/);
});
