import * as z from "zod";
import { seconds } from "../../bench/schema/common.ts";
import { compileComparator, describe } from "../../can/comparator.ts";
import { formatId, frameFacts } from "../../can/frame.ts";
import type { Received } from "../../can/inbox.ts";
import { comparatorSchema, frameId } from "../../can/schema.ts";
import type { CanFrame } from "../../devices/can_bus.ts";
import { HiltError } from "../../errors.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { type Context, defineAction } from "../action.ts";
import { BUS } from "./bus_session.ts";
import { messageNamed, participant, refuseParticipant } from "./checks.ts";
import { type Claim, judge } from "./claim.ts";

const [UNTIL_WAIT_S, MAX_WAIT_S] = [10, 60];

const input = z.strictObject({
  max_frames: z.int().positive().optional().describe("The most frames that a plain read returns."),
  wait_timeout_s: seconds.min(0).optional().describe("How long a plain read waits, 60 at most."),
  until_id: z.union(
    [frameId.transform((id) => [id]), z.array(frameId).min(1).max(8)],
    "must be one to eight CAN identifiers",
  ).optional().describe("A plain read ends with the first frame that has one of these."),
  comparator: comparatorSchema.optional().describe("What one frame must be or hold."),
  timeout_s: seconds.positive().optional().describe("How long the comparator waits."),
  fresh: z.boolean().optional().describe("Only frames that came after the latest stimulus count."),
  absent: z.boolean().optional().describe("Pass only if no frame matches within `timeout_s`."),
  participant,
});

type Input = z.output<typeof input>;

export const canRead = defineAction<"can", Input, Input | Claim>({
  name: "can_read",
  tool: "can_read",
  description: "Reads frames, or waits for one that meets a comparator.",
  kind: "can",
  input,
  effect: "none",
  session: { type: BUS, use: "needs" },
  permissions: () => ["read"],
  label: ({ comparator, absent }) => comparator ? (absent ? "no " : "") + describe(comparator) : "",

  preflight(input, check) {
    refuseParticipant(input);
    const { comparator, timeout_s, fresh = false, absent = false } = input;
    const misplaced = comparator
      ? ["wait_timeout_s", "until_id"] as const
      : ["timeout_s", "fresh", "absent"] as const;
    for (const field of misplaced) {
      if (input[field] === undefined) continue;
      const summary = comparator
        ? `\`${field}\` does not go with a comparator, which waits for \`timeout_s\`.`
        : `\`${field}\` needs a comparator. A plain read waits for \`wait_timeout_s\`.`;
      throw new HiltError("invalid_argument", summary, { field });
    }
    if (!comparator) return input;
    if (!timeout_s) {
      const summary = "A comparator needs `timeout_s`.";
      throw new HiltError("invalid_argument", summary, { field: "comparator" });
    }
    const message = comparator.message === undefined
      ? undefined
      : messageNamed(comparator.message, "comparator.message", check);
    return { comparator, timeout_s, fresh, absent, test: compileComparator(comparator, message) };
  },

  run: (ready, context) =>
    "test" in ready
      ? judge(ready, context.requireSession(BUS), context.signal)
      : readFrames(ready, context),
});

async function readFrames(input: Input, context: Context<"can">): Promise<Outcome> {
  const { until_id, max_frames = Infinity, wait_timeout_s = until_id ? UNTIL_WAIT_S : 0 } = input;
  const { device, signal } = context;
  const limit = Math.min(max_frames, device.config.max_buffer_frames);
  const session = context.requireSession(BUS);
  const cursor = session.inbox.cursor();
  const frames: CanFrame[] = [];
  const matched = (): boolean => until_id?.some((id) => id === frames.at(-1)?.id) ?? false;
  const take = ({ frame }: Received): boolean => frames.push(frame) >= limit || matched();

  const waitMs = Math.min(wait_timeout_s, MAX_WAIT_S) * 1000;
  await session.watch(cursor, waitMs, signal, (received) => {
    if (take(received)) return true;
    if (until_id) return false;
    // The first frame ends the wait, and those that have come with it are taken too.
    for (let next; (next = cursor.next()) && !take(next););
    return true;
  });
  cursor.consume();
  const missed = until_id && !matched() ? `, and no ${until_id.map(formatId).join(" or ")}` : "";
  return {
    summary: `Read ${count(frames.length, "frame")}${missed}.`,
    bus_id: device.name,
    frames: frames.map(frameFacts),
    frames_read: frames.length,
    frames_remaining: session.inbox.unread,
    ...(until_id && { until_matched: matched() }),
    ...session.warnings(cursor),
  };
}
