import * as z from "zod";
import { bytesClaim, quote, textClaim } from "../../match/claim.ts";
import { encodingNamed } from "../../match/encoding.ts";
import { HiltError } from "../../errors.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { defineAction } from "../action.ts";
import { readableBytes, takeFrames } from "./defmt_frames.ts";
import { LISTENS, startReading } from "./keys.ts";
import { describeBytes } from "../../port/quoting.ts";
import type { Reading } from "../../port/reading.ts";

declare module "../../facts.ts" {
  interface Facts {
    /** What a port said after a flash or a reset. */
    capture?: Outcome;
  }
}

export const MAX_PLAIN_WAIT_S = 60;
const UNTIL_WAIT_S = 10;
const TAIL_CHARS = 512;
const [USUAL_BYTES, MAX_BYTES] = [16_384, 65_536];

/** A terminal shows no such character, so a text that has one is looked for in the bytes. */
const UNSHOWN = /(?![\t\r\n])\p{Cc}/u;

const untilText = z.string().min(1).max(256);

export const untilSchema = z.union([untilText, z.array(untilText).min(1).max(8)]);

/** What a read leaves stays in the port's buffer, and `buffer_remaining_bytes` says so. */
export function readLimit(asked: number = USUAL_BYTES): number {
  return Math.min(asked, MAX_BYTES);
}

export const comRead = defineAction({
  name: "com_read",
  description: "Takes what a port has received, or waits for one of some texts.",
  ...LISTENS,
  input: z.strictObject({
    max_bytes: z.int().positive().optional(),
    wait_timeout_s: z.number().min(0).optional()
      .describe(`Default 0, or ${UNTIL_WAIT_S} with until; at most ${MAX_PLAIN_WAIT_S}.`),
    until: untilSchema.optional().describe("Read through the first of these texts."),
    fresh: z.boolean().optional().describe("false: until may match before the last write."),
  }),
  claims: (_, { until_matched }) => until_matched === true,
  label: ({ until = [] }) => [until].flat().map(quote).join(" or "),

  preflight({ until = [], ...input }, check) {
    const { encode } = encodingNamed(check.device.config.encoding);
    const claims = [until].flat().map((text) => {
      const exact = bytesClaim(encode(text), quote(text));
      return UNSHOWN.test(text) ? exact : { ...textClaim(text), expected: exact.expected };
    });
    return { ...input, claims, max_bytes: readLimit(input.max_bytes) };
  },

  async run({ max_bytes, wait_timeout_s, claims, fresh = true }, context) {
    const timeout = wait_timeout_s ?? (claims.length ? UNTIL_WAIT_S : 0);
    using reading = startReading(context, Math.min(timeout, MAX_PLAIN_WAIT_S), {
      // What is older stays to be read, which `fresh: true` would drop.
      ...fresh ? { isLast: true } : { fresh },
    });
    const { port } = reading;
    const { inbox } = port;
    // Whoever reads by hand wants every byte.
    port.unread.hasRest = false;
    await port.link.drain();
    if (claims.length === 0) {
      await reading.until(() => inbox.unread > 0);
      return takeBytes(reading, Math.min(inbox.unread, max_bytes));
    }

    const room = (): number => Math.min(max_bytes, readableBytes(port));
    const found = await reading.earliest(claims, () => inbox.unread >= room());
    const through = (found?.end.at ?? Infinity) - inbox.cursor.at;
    const until_matched = through < Infinity && through <= room();
    const outcome = takeBytes(reading, Math.min(through, inbox.unread, max_bytes));
    const wanted = claims.map(({ expected }) => expected).join(" or ");
    const end = `${until_matched ? "through" : "without"} ${wanted}`;
    const { advice, place } = port.answerStart;
    const why = advice && !until_matched
      ? ` Some text did not count, because ${place!.reason}. With \`fresh: false\` it does.`
      : "";
    const summary = `Read ${count(outcome.bytes_read!, "byte")}, ${end}.${why}`;
    return { ...outcome, summary, until_matched };
  },
});

/** The read that follows a flash. It is no poll: a boot that does not say `until` has failed. */
export const comReadBoot: typeof comRead = {
  ...comRead,
  async run(ready, context) {
    const capture = await comRead.run(ready, context);
    if (capture.until_matched) return capture;
    const isFull = capture.bytes_read === ready.max_bytes;
    throw new HiltError("uart_expect_timeout", capture.summary, {
      capture,
      received_tail: { text: capture.data!.text.slice(-TAIL_CHARS) },
      ...isFull && { next_step: "The capture was full before its time was up: raise `max_bytes`." },
    });
  },
};

export function takeBytes(reading: Reading, wanted: number): Outcome {
  const { name, inbox, encoding, unread } = reading.port;
  const { amount, facts } = takeFrames(reading.port, wanted);
  const bytes = reading.take(amount);
  return {
    summary: `Read ${count(bytes.length, "byte")}.`,
    port_id: name,
    data: describeBytes(bytes, encoding),
    bytes_read: bytes.length,
    buffer_remaining_bytes: inbox.unread,
    overflow_bytes: unread.overflowBytes,
    ...facts,
    ...reading.losses.size > 0 && { warnings: [...reading.losses] },
  };
}
