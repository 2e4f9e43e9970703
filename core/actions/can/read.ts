import * as z from "zod";
import { seconds } from "../../bench/schema/common.ts";
import { compileComparator, describe } from "../../can/comparator.ts";
import { type CanFrame, formatId, frameFacts, refuse } from "../../can/frame.ts";
import type { Received } from "../../can/inbox.ts";
import { formatFrame } from "../../can/notation.ts";
import { comparatorSchema, frameId } from "../../can/schema.ts";
import { type Facts, HiltError } from "../../errors.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { type Context, defineAction } from "../action.ts";
import { checkTimed, describeTimed, timed, timingKeys } from "../timing.ts";
import { BUS } from "./bus_session.ts";
import { messageNamed, participant, refuseParticipant } from "./checks.ts";
import { type Claim, judge, SILENT_BUS, tooOld } from "./claim.ts";

const [UNTIL_WAIT_S, MAX_WAIT_S] = [10, 60];
/** What a poll leaves stays in the buffer, and `frames_remaining` says so. */
const POLLED_FRAMES = 100;

const input = z.strictObject({
  max_frames: z.int().positive().optional().describe("The most frames that a plain read returns."),
  wait_timeout_s: seconds.min(0).optional().describe(
    "How long a plain read waits: 60 at most, unless for `until_id`.",
  ),
  until_id: z.union(
    [frameId.transform((id) => [id]), z.array(frameId).min(1).max(8)],
    "must be one to eight CAN identifiers",
  ).optional().describe("Waits for a frame with one of these identifiers, and fails without."),
  comparator: comparatorSchema.optional().describe("What one frame must be or hold."),
  timeout_s: seconds.positive().optional().describe("How long the comparator waits."),
  fresh: z.boolean().optional().describe(
    "Whether only frames from after the latest stimulus count. Default: in the last claim.",
  ),
  absent: z.boolean().optional().describe("Pass only if no frame matches within `timeout_s`."),
  allow_silence: z.boolean().optional().describe("With `absent`: pass even if no frame comes."),
  ...timingKeys,
  participant,
});

type Input = z.output<typeof input>;

export const canRead = defineAction<"can", Input, Input | Claim>({
  name: "can_read",
  description: "Reads frames, or waits for one that meets a comparator.",
  kind: "can",
  input,
  effect: "none",
  session: { type: BUS, use: "needs" },
  permissions: () => ["read"],
  claims: ({ comparator }, { until_matched }) => comparator !== undefined || until_matched === true,
  awaitsAnswer: ({ comparator, until_id, absent }) => !!(comparator ?? until_id) && !absent,
  label: ({ comparator, absent, ...bounds }) =>
    comparator ? (absent ? "no " : "") + describe(comparator) + describeTimed(bounds) : "",

  preflight(input, check) {
    refuseParticipant(input);
    const { comparator, timeout_s, fresh, absent = false, allow_silence, timing, period } = input;
    checkTimed(input, check, comparator !== undefined && !absent);
    const misplaced = comparator
      ? ["wait_timeout_s", "until_id"] as const
      : ["timeout_s", "absent", ...input.until_id ? [] : ["fresh" as const]] as const;
    for (const field of misplaced) {
      if (input[field] === undefined) continue;
      if (comparator) {
        refuse(field, `\`${field}\` does not go with a comparator, which waits for \`timeout_s\`.`);
      }
      refuse(field, `\`${field}\` needs a comparator. A plain read waits for \`wait_timeout_s\`.`);
    }
    if (allow_silence !== undefined && !absent) {
      refuse("allow_silence", "`allow_silence` goes only with `absent: true`.");
    }
    if (!comparator) return input;
    if (comparator.fd !== undefined && check.device.config.adapter === "process") {
      const summary = "The bridge protocol does not say whether a frame is FD: leave `fd` out.";
      throw new HiltError("not_supported", summary, { field: "comparator.fd" });
    }
    if (!timeout_s) refuse("comparator", "A comparator needs `timeout_s`.");
    const message = comparator.message === undefined
      ? undefined
      : messageNamed(comparator.message, "comparator.message", check);
    const test = compileComparator(comparator, message, absent);
    return { comparator, timeout_s, fresh, absent, allow_silence, timing, period, test };
  },

  run(ready, context) {
    if (!("test" in ready)) return readFrames(ready, context, ready.until_id !== undefined);
    const isLast = !ready.absent && !context.hasSequel;
    const session = context.requireSession(BUS);
    return timed(ready, context, () => judge({ ...ready, isLast }, session, context.signal));
  },
});

/** An agent's read without a comparator is a poll: `until_matched` tells it whether to read again. */
export const canPoll: typeof canRead = {
  ...canRead,
  run(ready, context) {
    if ("test" in ready) return canRead.run(ready, context);
    const max_frames = ready.max_frames ?? (ready.until_id ? undefined : POLLED_FRAMES);
    return readFrames({ ...ready, max_frames }, context, false);
  },
};

/** Neither a busy bus nor `max_frames` ends a claim's wait: the latest frames are returned. */
async function readFrames(
  input: Input,
  context: Context<"can">,
  claims: boolean,
): Promise<Outcome> {
  const { until_id, max_frames = Infinity, wait_timeout_s = until_id ? UNTIL_WAIT_S : 0 } = input;
  const { device, signal } = context;
  const limit = Math.min(max_frames, device.config.max_buffer_frames);
  const session = context.requireSession(BUS);
  const cursor = session.inbox.cursor();
  const frames: CanFrame[] = [];
  const freshness = { fresh: input.fresh, isLast: claims && !context.hasSequel };
  let stale: CanFrame | undefined;
  let matched = false;
  const take = (received: Received): boolean => {
    const { frame } = received;
    if (frames.push(frame) > limit) frames.shift();
    const hasId = !!until_id?.includes(frame.id);
    matched = hasId && !session.inbox.isTooOld(received, freshness);
    if (hasId && !matched) stale = frame;
    if (matched) context.happened(received.at);
    return matched || (!claims && frames.length === limit);
  };

  const waitS = claims ? wait_timeout_s : Math.min(wait_timeout_s, MAX_WAIT_S);
  await session.watch(cursor, waitS * 1000, signal, (received) => {
    if (take(received)) return true;
    if (until_id) return false;
    // The first frame ends the wait, and those that have come with it are taken too.
    for (let next; (next = cursor.next()) && !take(next););
    return true;
  });
  cursor.consume();
  const facts: Facts = {
    bus_id: device.name,
    frames: frames.map(frameFacts),
    frames_read: frames.length,
    frames_remaining: session.inbox.unread,
    ...session.warnings(cursor),
    ...(until_id && { until_matched: matched } satisfies Facts),
  };
  const [wanted, last] = [until_id?.map(formatId).join(" or "), frames.at(-1)];
  const missed = wanted && !matched ? `, and no ${wanted}` : "";
  if (!claims) return { summary: `Read ${count(frames.length, "frame")}${missed}.`, ...facts };
  if (matched) return { summary: `Received ${formatFrame(last!)}.`, ...facts };

  const none = `No frame had ${wanted} within ${waitS} s`;
  const [loss] = cursor.losses;
  if (loss) throw new HiltError("can_frames_lost", `${none}, but ${loss}.`, facts);
  const heard = stale ? tooOld(stale) : last && `The last was ${formatFrame(last)}.`;
  const summary = `${none}. ${heard ?? "The bus was silent."}`;
  throw new HiltError("comparator_unmet", summary, { ...facts, ...!last && SILENT_BUS });
}
