import type { Hash } from "node:crypto";
import { sha256 as portable } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { statOf } from "./paths.ts";

/** Below this, node:crypto takes longer to load than JavaScript takes to hash. */
export const NATIVE_FROM_BYTES = 2 * 1024 * 1024;

/** A digest of bytes that come in pieces. */
export class RunningDigest {
  readonly #hash: Hash | ReturnType<typeof portable.create>;

  constructor(expectedBytes: number = 0) {
    this.#hash = expectedBytes < NATIVE_FROM_BYTES
      ? portable.create()
      // deno-lint-ignore no-process-global
      : process.getBuiltinModule("node:crypto").createHash("sha256");
  }

  add(bytes: Uint8Array): this {
    this.#hash.update(bytes);
    return this;
  }

  /** Of the bytes so far. */
  get hex(): string {
    return bytesToHex(("clone" in this.#hash ? this.#hash.clone() : this.#hash.copy()).digest());
  }
}

export function sha256(data: Uint8Array | string): string {
  const bytes = typeof data === "string" ? utf8ToBytes(data) : data;
  return new RunningDigest(bytes.length).add(bytes).hex;
}

/** Of a file of any size. Undefined for what is no regular file. */
export function digestOfFile(path: string): string | undefined {
  const info = statOf(path);
  if (!info?.isFile) return undefined;
  using file = Deno.openSync(path);
  const [digest, buffer] = [new RunningDigest(info.size), new Uint8Array(1 << 16)];
  for (let size; (size = file.readSync(buffer)) !== null;) digest.add(buffer.subarray(0, size));
  return digest.hex;
}
