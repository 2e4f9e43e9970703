import * as z from "zod";
import { HiltError } from "../../errors.ts";
import { patternClaim, quote } from "../../match/claim.ts";
import { patternSchema } from "../../match/pattern.ts";
import { Scanner } from "../../match/scanner.ts";
import { Watch } from "../../match/watch.ts";
import { defineAction } from "../action.ts";
import { claimKeys, freshKey, LISTENS, startReading, timeoutSchema, viewed } from "./keys.ts";
import { lineAround, TAIL_BYTES, tailFacts } from "../../port/quoting.ts";
import { PORT } from "../../port/session.ts";
import { isNoisy, noiseHint, readingFacts } from "./verdict.ts";

/** A line of the port's own, and not the rest of one that a claim has seen. */
const SIGN_OF_LIFE = patternClaim(String.raw`^[^\r\n]*?\S`);

export const uartAbsent = defineAction({
  name: "uart_absent",
  description: "Listens for a while, and fails if a pattern appears or the port stays silent.",
  ...LISTENS,
  input: z.strictObject({
    pattern: patternSchema.describe("What must not appear."),
    duration_s: timeoutSchema.describe("How long to listen."),
    allow_silence: z.boolean().default(false).describe("Pass even if the port says nothing."),
    raw: claimKeys.raw,
    ...freshKey,
  }),
  claims: () => true,
  label: ({ pattern, duration_s }) => `no match of ${quote(pattern)} for ${duration_s} s`,
  preflight: (input) => ({ ...input, claim: viewed(patternClaim(input.pattern), input.raw) }),

  async run({ pattern, claim, duration_s, allow_silence, fresh }, context) {
    const port = context.requireSession(PORT);
    const { inbox, encoding, link, echoes, unread: { heardUpTo } } = port;
    using reading = startReading(context, duration_s, { fresh, heardUpTo: heardUpTo.get(pattern) });
    const settledAt = link.now() + link.settleMs;
    await reading.findStart();
    const { from } = reading;
    const forbidden = new Watch({ ...claim, prompt: port.device.config.prompt }, encoding, from);
    const isHit = (): boolean => forbidden.hits(false).length > 0;
    const news = inbox.placeAt(Math.max(from.at, ...heardUpTo.values()));
    const life = new Scanner(SIGN_OF_LIFE, encoding, news);
    const advance = (): void => [forbidden, life].forEach((scanner) => scanner.advance(inbox));
    advance();
    using _ = port.link.listen({ data: advance, gap: advance });
    await reading.until(() => isHit() || reading.losses.size > 0);
    if (!isHit()) await link.stream.confirm?.(context.signal);
    // A line that the end of the time cuts in two is heard out.
    const isDone = (): boolean => isHit() || forbidden.scanner.pendingFrom === Infinity;
    await link.settle({ signal: context.signal, isDone });
    if (!isHit()) await port.defmt?.hearOut(context.signal);
    if (link.failure) throw link.failure;
    heardUpTo.set(pattern, inbox.end);

    const [hit] = forbidden.hits(link.isQuiet);
    const facts = { ...readingFacts(reading), timeout_s: undefined, pattern, duration_s };
    const expected = `no match of ${quote(pattern)}`;
    const end = Math.min(inbox.end, (hit?.start ?? Infinity) + TAIL_BYTES / 2);
    const failure = { ...facts, expected, ...tailFacts(inbox, encoding, from.at, end) };
    if (hit) {
      const line = lineAround(inbox, encoding, hit.start) || hit.match.text;
      const summary = `${port.name} printed ${quote(line)}, which must be absent.`;
      throw new HiltError("unexpected_output", summary, { ...failure, matched_line: line });
    }
    if (reading.losses.size > 0) {
      const summary = `Absence cannot be shown. ${[...reading.losses].join(" ")}`;
      throw new HiltError("serial_bytes_lost", summary, failure);
    }
    // Neither a command's echo nor what came before it shows that the board outlived the command.
    const newFrom = Math.max(news.at, port.written.at);
    const since = Math.max(newFrom, port.answerStart.lifeFrom);
    const isAlive = (life.found || link.heardAt > settledAt) && echoes.spokeSince(since);
    if (!allow_silence && !isAlive) {
      const what = inbox.end > port.written.at && echoes.wasEchoed
        ? "only echoed"
        : echoes.spokeSince(newFrom)
        ? "only ended what it had begun before the write"
        : "said nothing";
      const summary = `${port.name} ${what} for ${duration_s} s, which shows no absence.`;
      throw new HiltError("port_silent", summary, failure);
    }
    if (!allow_silence && port.answerStart.isUnheard) {
      const summary = `${port.name} did not echo the latest command, which shows no absence.`;
      const next_step = "Wait for the prompt of the command before, or set `allow_silence`.";
      throw new HiltError("port_silent", summary, { ...failure, next_step });
    }
    if (!allow_silence && isNoisy(reading)) {
      const summary = `${port.name} sent only noise for ${duration_s} s, which shows no absence.`;
      throw new HiltError("port_silent", summary, { ...failure, ...noiseHint(reading) });
    }
    return { summary: `Saw ${expected} in ${duration_s} s.`, ...facts };
  },
});
