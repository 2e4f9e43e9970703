import * as z from "zod";
import { count } from "../../text.ts";
import { defineAction } from "../action.ts";
import { startReading, timeoutSchema } from "./keys.ts";
import { PORT } from "./session.ts";

/** A simulator starts with its port, and firmware that is still booting would miss a command. */
export const comAwaitBoot = defineAction({
  name: "com_await_boot",
  tool: "com_await_boot",
  description: "Lets a simulator's boot output come and settle. On other ports it does nothing.",
  kind: "uart",
  input: z.strictObject({
    timeout_s: timeoutSchema.default(1).describe("For firmware that boots in silence."),
  }),
  effect: "none",
  session: { type: PORT, use: "needs" },
  permissions: () => ["read"],

  async run({ timeout_s }, context) {
    const port = context.requireSession(PORT);
    if (port.stream.startsAtBoot && !port.stream.isBooted && !port.engaged) {
      using reading = startReading(context, timeout_s);
      await reading.until(() => port.inbox.end > 0);
      await port.link.settle({ signal: context.signal });
    }
    return { summary: `${count(port.inbox.end, "byte")} came so far.`, port_id: port.name };
  },
});
