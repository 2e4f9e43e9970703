import assert from "node:assert/strict";
import { asHiltError } from "./errors.ts";

Deno.test("a full disk is the bench's trouble, and no internal error", () => {
  const typeOf = (path: string) => {
    try {
      Deno.writeTextFileSync(path, "text");
    } catch (error) {
      return asHiltError(error).type;
    }
  };
  assert.equal(typeOf("/dev/full"), "audit_unavailable");
  assert.equal(typeOf("/dev/null/file"), "internal_error");
});
