import * as z from "zod";
import { seconds } from "../../bench/schema/common.ts";
import { HiltError } from "../../errors.ts";
import { ANY_LINE } from "../../match/claim.ts";
import { comparatorSchema, describeComparator } from "../../match/comparator.ts";
import { Pattern, patternSchema } from "../../match/pattern.ts";
import { PORT } from "../../port/session.ts";
import { defineAction } from "../action.ts";
import { checkTimed, describeTimed, responseTimingKey, withTiming } from "../timing.ts";
import {
  awaitOwnPrompt,
  firstBytes,
  firstFrameOf,
  firstLine,
  judgeRest,
  wholeAnswer,
} from "./answer.ts";
import { heard } from "./await.ts";
import {
  ASKS,
  checkClaim,
  claimFor,
  claimKeys,
  echoKey,
  forbiddenBy,
  startReading,
  viewed,
} from "./keys.ts";
import { checkMessage, describeMessage, encodeMessage, messageKeys } from "./message.ts";

export const uartAsk = defineAction({
  name: "uart_ask",
  tool: "com_ask",
  description: "Writes a command and judges its answer, so that a wrong one fails at once.",
  ...ASKS,
  input: z.strictObject({
    ...messageKeys,
    comparator: comparatorSchema.optional().describe("Without one, any answer will do."),
    until: z.enum(["line", "prompt"]).optional()
      .describe("With `prompt`, the answer is all lines up to that. Default: its first line."),
    timeout_s: seconds.positive().default(5).describe("How long to wait."),
    ignore: z.union([patternSchema, z.array(patternSchema).max(64)]).optional()
      .describe("Patterns for lines that are no answer, such as log lines."),
    ...echoKey,
    ...claimKeys,
    ...responseTimingKey,
  }).superRefine(checkMessage),
  claims: () => true,
  label: ({ comparator, timing, ...message }) =>
    describeMessage({ ...message, text: message.text?.trim() }, 40) +
    (comparator ? ` → ${describeComparator(comparator)}` : "") + describeTimed({ timing }),

  preflight(input, check) {
    const { text, until, ignore = [], raw } = input;
    const comparator = input.comparator ?? (text ?? until ? undefined : { hex: "??" });
    checkTimed(input, check);
    const claim = checkClaim(comparator ? claimFor(comparator, check) : ANY_LINE, input, check);
    const field = (["until", "ignore"] as const).find((key) => input[key] !== undefined);
    if (field && claim.view === "bytes") {
      const summary = `\`${field}\` is for lines, and does not go with a claim on bytes.`;
      throw new HiltError("invalid_argument", summary, { field });
    }
    const ofLines = until === "prompt" ? wholeAnswer : firstLine;
    return {
      ...input,
      comparator,
      claim,
      findAnswer: comparator?.frame ? firstFrameOf : comparator?.hex ? firstBytes : ofLines,
      line: viewed({ ...ANY_LINE, judge: claim }, raw),
      bytes: encodeMessage(input, check),
      ignored: [ignore].flat().map((source) => new Pattern(source)),
      failOn: forbiddenBy(input),
    };
  },

  async run(ready, context) {
    const { text, claim, timeout_s, echo, failOn, timing } = ready;
    const port = context.requireSession(PORT);
    const asked = await port.command(ready.bytes, context.signal, text !== undefined);
    const endsAtPrompt = claim.view !== "bytes";
    const options = { fresh: true, needsAnswer: true, endsAtPrompt, echo, failOn };
    using reading = startReading(context, timeout_s, options);
    port.unread.hasRest = true;
    const { found, outcome } = await ready.findAnswer(reading, ready);
    judgeRest(reading, ready);
    await awaitOwnPrompt(reading, ready);
    const answered = heard(reading, found, outcome);
    context.happened(answered.at);
    return withTiming(answered, timing, context, asked);
  },
});
