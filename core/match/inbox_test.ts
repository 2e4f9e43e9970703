import assert from "node:assert/strict";
import { Inbox } from "./inbox.ts";

const bytes = (text: string) => new TextEncoder().encode(text);

Deno.test("every byte of a line leads to that line, also once old bytes are dropped", () => {
  for (const earlier of ["", "old\n".repeat(5000)]) {
    const inbox = new Inbox();
    inbox.append(bytes(earlier));
    inbox.moveTo(inbox.placeAt(inbox.end));
    inbox.append(bytes(earlier + earlier));
    const lines = ["one\r\n", "\n", "two\rtoo\n", "unended"];
    let at = inbox.end;
    inbox.append(bytes(lines.join("")));
    for (const line of lines) {
      for (const _ of line) assert.deepEqual(inbox.lineAt(at++), bytes(line));
    }
  }
});
