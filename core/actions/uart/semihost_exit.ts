import * as z from "zod";
import { describeExit } from "../../arch/semihosting.ts";
import { isSemihost } from "../../bench/devices.ts";
import { HiltError } from "../../errors.ts";
import { WITHOUT_STATUS } from "../../port/exit_watch.ts";
import { tailFacts } from "../../port/quoting.ts";
import { defineAction } from "../action.ts";
import { LISTENS, startReading, timeoutSchema } from "./keys.ts";

export const semihostExit = defineAction({
  name: "semihost_exit",
  description: "Waits until the firmware calls `exit` over semihosting, and claims its status.",
  ...LISTENS,
  input: z.strictObject({
    status: z.union([z.int32(), z.literal("any")], "must be a whole number, or `any`").default(0)
      .describe("The status that it must end with. `any` takes all but an abort, and is no claim."),
    timeout_s: timeoutSchema.default(60),
  }),
  claims: ({ status }) => status !== "any",
  label: ({ status }) => `status ${status}`,

  preflight(input, { device }) {
    if (isSemihost(device)) return input;
    throw new HiltError("not_supported", `The port ${device.name} does not carry semihosting.`, {
      next_step: "Name a port whose `device` is semihost://DEBUGGER.",
    });
  },

  async run({ status, timeout_s }, context) {
    using reading = startReading(context, timeout_s);
    const { name, link, inbox, encoding, objections } = reading.port;
    await reading.until(() => link.exit !== undefined);
    const { exit } = link;
    const facts = { port_id: name, timeout_s, ...exit && { exit_status: exit.status } };
    objections.exit.isJudged = exit !== undefined;
    if (exit && (status === "any" ? !exit.isAbort : exit.status === status)) {
      return { summary: `The firmware ${describeExit(exit)}.`, ...facts };
    }

    const failure = {
      ...facts,
      expected: `exit status ${status}`,
      ...tailFacts(inbox, encoding, reading.from.at),
    };
    if (!exit) {
      const summary = `The firmware did not exit within ${timeout_s} s.`;
      throw new HiltError("exit_timeout", summary, failure);
    }
    const isUntold = exit.status === undefined;
    const against = isUntold || status === "any" ? "" : `, not ${status}`;
    throw new HiltError("firmware_exited", `The firmware ${describeExit(exit)}${against}.`, {
      ...failure,
      next_step: isUntold ? WITHOUT_STATUS : "Find why the firmware ended with that status.",
    });
  },
});
