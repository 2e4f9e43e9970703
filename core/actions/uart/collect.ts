import * as z from "zod";
import { defineAction } from "../action.ts";
import { takeBytes } from "./com_read.ts";
import { LISTENS, startReading, timeoutSchema } from "./keys.ts";
import type { PortSession } from "../../port/session.ts";

/** An answer of several lines has pauses that are longer than a line's. */
const QUIET_MS = 150;

export const comCollect = defineAction({
  name: "com_collect",
  tool: "com_read",
  description: "Waits for a burst of output, and takes all of it.",
  ...LISTENS,
  input: z.strictObject({
    timeout_s: timeoutSchema,
    max_bytes: z.int().positive().optional(),
    withoutEcho: z.boolean().optional().describe("Also give the text after the echo, as `answer`."),
  }),

  async run({ timeout_s, max_bytes = Infinity, withoutEcho }, context) {
    using reading = startReading(context, timeout_s);
    const { inbox, link, echoes } = reading.port;
    const deadline = link.now() + timeout_s * 1000;
    // An answer may take longer than the pause that ends one, and its echo does not start it.
    await reading.until(() => echoes.spokeSince(reading.from.at) || inbox.unread >= max_bytes);
    const end = (): number => Math.min(deadline, link.heardAt + QUIET_MS);
    while (link.now() < end() && inbox.unread < max_bytes && !link.failure) {
      await link.sleep(end(), context.signal);
    }
    const amount = Math.min(inbox.unread, max_bytes);
    const answer = withoutEcho ? { answer: ownText(reading.port, amount) } : {};
    return { ...takeBytes(reading, amount), ...answer };
  },
});

/** The next unread bytes as text, less the latest command's echo and the prompt after it. */
function ownText({ answerStart, inbox, encoding }: PortSession, amount: number): string {
  const end = inbox.cursor.at + amount;
  const text = encoding.decode(
    inbox.slice(Math.max(inbox.cursor.at, answerStart.place?.at ?? 0), end),
  );
  return answerStart.restingPrompt && end === inbox.end ? text.replace(/[^\r\n]*$/, "") : text;
}
