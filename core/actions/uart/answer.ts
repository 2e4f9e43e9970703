/** The ways to find a command's answer, and to judge it. */
import { spacedHex, toHex } from "../../bytes.ts";
import { type Facts, HiltError } from "../../errors.ts";
import { type Claim, patternClaim, quote } from "../../match/claim.ts";
import type { Comparator } from "../../match/comparator.ts";
import { encodingNamed } from "../../match/encoding.ts";
import { firstFrame, type FrameClaim } from "../../match/frames/claim.ts";
import { hexClaim } from "../../match/hex_claim.ts";
import type { Pattern } from "../../match/pattern.ts";
import { isLineEnd } from "../../match/regex/characters.ts";
import { type Found, type Scanner, scanWhole } from "../../match/scanner.ts";
import { IF_QUESTION, wentOnWith } from "../../port/answer_start.ts";
import { isNoise, plainText } from "../../port/quoting.ts";
import type { Reading } from "../../port/reading.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { framePassed, frameUnmet } from "./frames.ts";
import { comparatorFacts } from "./read.ts";
import { explained, groupFacts, passed, readingFacts } from "./verdict.ts";

const MAX_ANSWER_BYTES = 65_536;

/** A CR that an editor follows with a move to its cursor ends nothing. */
const LINE_END: Claim = {
  ...patternClaim(String.raw`\r*\n|\r(?=[^\r\n])(?!\x1b\[\d*C)`),
  view: "bytes",
};

export interface Question {
  text?: string;
  comparator?: Comparator;
  claim: Claim;
  /** Finds the lines that `claim` judges. */
  line: Claim;
  ignored: Pattern[];
}

/** An answer that has met its claim. It has arrived with the end of `found`. */
export interface Answer {
  found: Found;
  outcome: Outcome;
}

export async function firstLine(reading: Reading, question: Question): Promise<Answer> {
  const { comparator, claim } = question;
  const { encoding, inbox } = reading.port;
  let found;
  do found = await reading.next(question.line); while (
    found && (isNoise(found.match.text.trim()) || isIgnored(found.match.text, question))
  );
  if (!found) throw unanswered(reading, question);
  const answer = found.match.text.trim();
  const verdict = scanWhole(claim, encoding, inbox.slice(found.from, found.end.at));
  const facts = { answer, ...factsOf(question, verdict) };
  const summary = reading.port.answerStart.droppedRest
    ? `The next line was ${quote(answer)}.`
    : isPrompt(reading, found)
    ? `Only the prompt, ${quote(answer)}, followed the command.`
    : `The answer was ${quote(answer)}.`;
  // A prompt shows that the command has run. It meets only a claim that spells out its end.
  const counts = !isPrompt(reading, found) || !comparator || claim.literal.includes(answer.at(-1)!);
  if (!verdict.found || !counts) throw wrong(reading, question, summary, facts);
  return { found, outcome: { ...passed(reading, claim, found, facts), summary } };
}

/** All lines up to the prompt. */
export async function wholeAnswer(reading: Reading, question: Question): Promise<Answer> {
  const { comparator, claim } = question;
  const lines: string[] = [];
  for (let found; (found = await reading.next(question.line));) {
    if (found.end.at - reading.from.at > MAX_ANSWER_BYTES) {
      throw wrong(reading, question, `No prompt came in ${MAX_ANSWER_BYTES} bytes.`, {});
    }
    if (!isPrompt(reading, found)) {
      // Noise stays, since it may be a line of the answer.
      if (!isIgnored(found.match.text, question)) lines.push(found.match.text.trim());
      continue;
    }
    if (reading.hasHoles) {
      const summary = `The answer may not be whole. ${[...reading.losses].join(" ")}`;
      throw new HiltError("serial_bytes_lost", summary, readingFacts(reading));
    }
    const answer = lines.join("\n");
    const verdict = judgeLines(lines, question);
    const facts = { answer, ...factsOf(question, verdict) };
    const summary = answer
      ? `The answer was ${quote(answer)}.`
      : "Only the prompt followed the command.";
    const holds = comparator?.equals
      ? linesOf(comparator.equals).join("\n") === answer
      : !comparator || verdict.found;
    if (!holds) throw wrong(reading, question, summary, facts);
    const { matched_text: _, ...outcome } = passed(reading, claim, found, facts);
    return { found, outcome: { ...outcome, summary } };
  }
  if (lines.length === 0 && !reading.port.echoes.wasEchoed) throw unanswered(reading, question);
  const seconds = reading.options.timeoutMs / 1000;
  const summary = `${count(lines.length, "line")} came within ${seconds} s, but no prompt.`;
  // The answer's own text may look just the same, so such a line ends nothing.
  const shared = lines.find((line) => reading.port.prompts.mayShare(line));
  throw explained("uart_expect_timeout", summary, reading, claim, {
    next_step: shared === undefined
      ? "If the answer did end in a prompt, have the operator set the port's `prompt`."
      : `A prompt counts only on a line of its own, and ${quote(shared)} has other text. ` +
        "If that is meant, claim the answer's last line in place of `until: prompt`.",
  });
}

/** The answer's first bytes, as many as the claim has. */
export async function firstBytes(reading: Reading, question: Question): Promise<Answer> {
  const { comparator, claim } = question;
  const { encoding, inbox } = reading.port;
  await passEcho(reading, question);
  const asMany = hexClaim(comparator!.hex!.replace(/\S/g, "?"));
  const found = await reading.next({ ...asMany, judge: claim });
  if (!found) throw unanswered(reading, question);
  const bytes = inbox.slice(found.from, found.end.at);
  const facts = { comparator, answer: spacedHex(toHex(bytes)) };
  if (!scanWhole(claim, encoding, bytes).found) {
    throw wrong(reading, question, "The answer starts otherwise.", facts);
  }
  const summary = `The answer was ${quote(facts.answer)}.`;
  return { found, outcome: { ...passed(reading, claim, found, facts), summary } };
}

/** The first frame of the claim's kind. */
export async function firstFrameOf(reading: Reading, question: Question): Promise<Answer> {
  const [claim, facts] = [question.claim as FrameClaim, { comparator: question.comparator }];
  await passEcho(reading, question);
  const found = await reading.next(firstFrame(claim));
  if (!found || !claim.accept!(found.match)) throw frameUnmet(reading, claim, found, facts);
  return { found, outcome: framePassed(reading, claim, found, facts) };
}

/** The dropped rest of a paused line may have been the answer, so it has to meet the claim too. */
export function judgeRest(reading: Reading, question: Question): void {
  const { answerStart: { droppedRest }, encoding, inbox, written } = reading.port;
  if (!droppedRest || reading.options.echo === false) return;
  const bytes = inbox.slice(written.at, droppedRest.to);
  const rest = plainText(bytes, encoding);
  const answer = rest.trim();
  if (isIgnored(rest, question) || isIgnored(droppedRest.line + rest, question)) return;
  if (scanWhole(question.claim, encoding, bytes).found) return;
  const summary = `The answer may be ${quote(answer)}, which ${wentOnWith(droppedRest.line)}.`;
  throw wrong(reading, question, summary, { answer, next_step: IF_QUESTION });
}

/** What follows another command's prompt may be a log line, until this command's own has come. */
export async function awaitOwnPrompt(reading: Reading, question: Question): Promise<void> {
  const { answerStart } = reading.port;
  if (!question.comparator || reading.options.echo === false || !answerStart.isDisputed) return;
  if (await reading.until(() => !answerStart.isDisputed)) return;
  const summary = "Fewer prompts came than commands, so the answer may precede the last of them.";
  throw wrong(reading, question, summary, { next_step: answerStart.advice });
}

/** The line end of a typed command's echo is no byte of the answer. */
async function passEcho(reading: Reading, { text }: Question): Promise<void> {
  if (text === undefined || !await reading.earliest([hexClaim("??")], () => false)) return;
  if (reading.port.echoes.wasEchoed) await reading.next(LINE_END);
}

function isIgnored(line: string, { ignored }: Question): boolean {
  return ignored.some((pattern) => pattern.search(line.trim()));
}

function isPrompt({ port }: Reading, { end }: Found): boolean {
  return port.answerStart.restingPrompt !== undefined && !isLineEnd(end.before);
}

/** A JSON object may stand on one of the lines, or be spread over all of them. */
function judgeLines(lines: string[], { claim, comparator }: Question): Scanner {
  const all = comparator?.json ? [...lines, lines.join(" ")] : lines;
  return scanWhole(claim, encodingNamed("utf-8"), new TextEncoder().encode(all.join("\n")));
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]/).map((line) => line.trim()).filter(Boolean);
}

function factsOf({ comparator }: Question, { found, refused }: Scanner): Facts {
  if (!comparator) return {};
  const groups = groupFacts(comparator.pattern ? found?.match : undefined);
  return { ...comparatorFacts(comparator, found ? [found.match] : refused), ...groups };
}

function wrong(reading: Reading, { claim }: Question, summary: string, facts: Facts): HiltError {
  return explained(
    "comparator_unmet",
    `Expected ${claim.expected}. ${summary}`,
    reading,
    claim,
    facts,
  );
}

function unanswered(reading: Reading, question: Question): HiltError {
  const { text, comparator, claim } = question;
  judgeRest(reading, question);
  const which = `No ${comparator?.hex ? "whole " : ""}answer${text ? ` to ${quote(text)}` : ""}`;
  const notes = [`${which} came within ${reading.options.timeoutMs / 1000} s.`];
  if (text && !/[\r\n]$/.test(text)) notes.push("The text has no line end, and none is added.");
  const facts = comparator ? comparatorFacts(comparator, []) : {};
  const type = comparator ? "comparator_unmet" : "uart_expect_timeout";
  return explained(type, notes.join(" "), reading, claim, facts);
}
