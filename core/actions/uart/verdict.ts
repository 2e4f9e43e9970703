/** Words and facts for the outcome of a claim. */
import { describeExit } from "../../arch/semihosting.ts";
import { carrierOf } from "../../bench/devices.ts";
import { spacedHex, toHex } from "../../bytes.ts";
import { type ErrorType, type Facts, HiltError } from "../../errors.ts";
import { type Claim, quote } from "../../match/claim.ts";
import type { Match } from "../../match/pattern.ts";
import { capturedValue } from "../../match/range.ts";
import { isLineEnd } from "../../match/regex/characters.ts";
import { type Found, scanWhole } from "../../match/scanner.ts";
import type { Outcome } from "../../result.ts";
import { count } from "../../text.ts";
import { isNoise, plainText, TAIL_BYTES, tailFacts } from "../../port/quoting.ts";
import { IF_UNECHOED } from "../../port/answer_start.ts";
import type { Reading } from "../../port/reading.ts";

declare module "../../facts.ts" {
  interface Facts {
    /** Of the pattern that was met. One that took no part is null. */
    groups?: (string | null)[];
    /** The first of them as a number, where a `0x` before it makes that a hexadecimal one. */
    first_group_number?: number;
  }
}

const HEX_TAIL_BYTES = 32;

const TRY_CR = "The board only echoed the command, so its shell may wait for a carriage return. " +
  "End the command with `\\r`, or for `hilt send` set the port's `line_ending: cr`.";

export function groupFacts(match: Match | undefined): Facts {
  if (!match?.groups.length) return {};
  const groups = match.groups.map((group) => group ?? null);
  const number = /0x$/i.test(match.beforeGroup) ? capturedValue(match) : undefined;
  return Number.isSafeInteger(number) ? { groups, first_group_number: number } : { groups };
}

export function readingFacts({ port, from, options, reads }: Reading): Facts {
  const { overflowBytes } = port.unread;
  return {
    port_id: port.name,
    timeout_s: options.timeoutMs / 1000,
    bytes_received: port.inbox.end - from.at,
    reads,
    ...overflowBytes > 0 && { overflow_bytes: overflowBytes } satisfies Facts,
  };
}

function matchFacts({ port, scanner }: Reading, { match, from, end }: Found): Facts {
  const { wholeLine, view } = scanner!.claim;
  let bytes = port.inbox.slice(from, end.at);
  if (wholeLine && isLineEnd(end.before)) bytes = bytes.subarray(0, -1);
  const text = view === "bytes" ? port.encoding.decode(bytes) : match.text;
  return {
    matched_text: {
      hex: toHex(bytes.subarray(0, TAIL_BYTES)),
      text: (wholeLine ? text.trim() : text).slice(0, TAIL_BYTES),
      encoding: port.encoding.name,
    },
    matched_text_truncated: end.at - from > TAIL_BYTES,
  };
}

export function passed(reading: Reading, claim: Claim, found: Found, facts: Facts): Outcome {
  const warnings = [...reading.losses, ...reading.caveats];
  if (found.start < reading.port.written.at) {
    warnings.push("The match came before the latest write. `fresh: true` refuses such text.");
  }
  return {
    summary: `Got ${claim.expected}.`,
    ...readingFacts(reading),
    ...facts,
    ...matchFacts(reading, found),
    ...warnings.length > 0 && { warnings },
  };
}

/** The error for a claim whose time ran out. */
export function unmet(type: ErrorType, reading: Reading, claim: Claim, facts: Facts): HiltError {
  const { port, from, options } = reading;
  const received = port.inbox.end - from.at;
  const { captured_text: text, captured_value: value } = facts;
  const reads = value === null
    ? ", which is no number, or only a part of one"
    : value === Number(text) && !/x/i.test(String(text))
    ? ""
    : `, which is ${value}`;
  const outcome = typeof text === "string"
    ? `The last value was ${quote(text)}${reads}.`
    : received > 0
    ? `${count(received, "byte")} came, with no match.`
    : "Nothing came.";
  const summary = `Expected ${claim.expected} within ${options.timeoutMs / 1000} s. ${outcome}`;
  return explained(type, summary, reading, claim, facts);
}

/** An error for a failed claim, with all that may explain it. */
export function explained(
  type: ErrorType,
  summary: string,
  reading: Reading,
  claim: Claim,
  facts: Facts,
): HiltError {
  const { port: { answerStart, inbox, encoding, unread }, from, losses } = reading;
  const notes = [summary, ...losses];
  const { exit } = reading.port.link;
  if (exit) notes.push(`The firmware ${describeExit(exit)}.`);
  const hints: Facts = exit ? { exit_status: exit.status } : {};
  for (const { bytes, reason } of unread.dropped) {
    const text = scanWhole(claim, encoding, bytes).found?.match.text.trim();
    if (text === undefined) continue;
    notes.push(`${quote(text)} would have matched, but was dropped because ${reason}.`);
    hints.dropped_match = text.slice(0, TAIL_BYTES);
    break;
  }
  const { advice, lacksPrompt } = answerStart;
  if (advice && (lacksPrompt || hints.dropped_match !== undefined)) hints.next_step = advice;
  if (reading.wouldMatchEcho) {
    notes.push("The command's echo is no answer. If the answer repeats it, set `echo: false`.");
  } else if (reading.port.echoes.mayAwaitCr) hints.next_step = TRY_CR;
  if (answerStart.isUnheard) hints.next_step = IF_UNECHOED;
  const tail = inbox.slice(Math.max(from.at, inbox.end - HEX_TAIL_BYTES));
  if (claim.view === "bytes" && tail.length > 0) {
    const which = from.at + tail.length < inbox.end ? "The last bytes" : "The bytes";
    notes.push(`${which} were ${quote(spacedHex(toHex(tail)))}.`);
  } else if (isNoisy(reading)) {
    notes.push(`What came is not ${encoding.name} text.`);
    Object.assign(hints, noiseHint(reading));
  }
  return new HiltError(type, notes.join(" "), {
    ...readingFacts(reading),
    ...facts,
    expected: claim.expected,
    ...tailFacts(inbox, encoding, from.at),
    ...hints,
  });
}

/** At a wrong baud rate, a good part of the bytes are printable by chance. */
export function isNoisy({ port: { inbox, encoding, answerStart }, from }: Reading): boolean {
  const start = Math.max(from.at, answerStart.place?.at ?? 0, inbox.end - TAIL_BYTES);
  return isNoise(plainText(inbox.slice(start), encoding).replace(/[\r\n]/g, ""));
}

export function noiseHint({ port }: Reading): Facts {
  const { baudrate, device, encoding } = port.device.config;
  const asBytes = `If it sends other than ${encoding} text, set \`encoding\` or claim \`hex\`. ` +
    "For a defmt log, set the port's `defmt: true`.";
  if (carrierOf(port.device)) return { next_step: `Check what the firmware writes. ${asBytes}` };
  const rate = device?.startsWith("socket://")
    ? "the rate that the server's port is set to"
    : `the port's baud rate, ${baudrate}`;
  return { next_step: `Check that the firmware sends at ${rate}. ${asBytes}` };
}
