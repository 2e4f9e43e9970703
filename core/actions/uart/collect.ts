import * as z from "zod";
import { defineAction } from "../action.ts";
import { takeBytes } from "./com_read.ts";
import { startReading, timeoutSchema } from "./keys.ts";
import { PORT } from "./session.ts";

/** An answer of several lines has pauses that are longer than a line's. */
const QUIET_MS = 150;

export const comCollect = defineAction({
  name: "com_collect",
  tool: "com_read",
  description: "Waits for a burst of output, and takes all of it.",
  kind: "uart",
  input: z.strictObject({ timeout_s: timeoutSchema, max_bytes: z.int().positive().optional() }),
  effect: "none",
  session: { type: PORT, use: "needs" },
  permissions: () => ["read"],

  async run({ timeout_s, max_bytes = Infinity }, context) {
    using reading = startReading(context, timeout_s);
    const { inbox, link } = reading.port;
    const deadline = link.now() + timeout_s * 1000;
    await reading.until(() => inbox.unread > 0);
    const end = (): number => Math.min(deadline, link.heardAt + QUIET_MS);
    while (link.now() < end() && inbox.unread < max_bytes && !link.failure) {
      await link.sleep(end(), context.signal);
    }
    return takeBytes(reading, Math.min(inbox.unread, max_bytes));
  },
});
