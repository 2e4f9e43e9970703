/** How results show the bytes of a port. */
import { toHex } from "../bytes.ts";
import type { Facts, Quoted } from "../facts.ts";
import type { Encoding } from "../match/encoding.ts";
import type { Inbox } from "../match/inbox.ts";
import { isLineEnd, LF, textOf } from "../match/regex/characters.ts";
import { ScreenView } from "../match/screen_view.ts";
import { TextView } from "../match/text_view.ts";

export const TAIL_BYTES = 512;

export function describeBytes(bytes: Uint8Array, encoding: Encoding): Required<Quoted> {
  return { hex: toHex(bytes), text: encoding.decode(bytes), encoding: encoding.name };
}

/** The last that came between two offsets. */
export function tailFacts(inbox: Inbox, encoding: Encoding, from: number, to = inbox.end): Facts {
  const tail = inbox.slice(Math.max(from, to - TAIL_BYTES), to);
  return {
    received_tail: describeBytes(tail, encoding),
    received_tail_truncated: from + tail.length < to,
  };
}

/** Text without its escape sequences. */
export function plainText(bytes: Uint8Array, encoding: Encoding): string {
  const view = new TextView({ at: 0, before: LF }, encoding, false);
  view.feed(bytes, 0);
  return textOf(view.codes.slice(1));
}

/** Text as a terminal shows it. */
export function screenText(bytes: Uint8Array, encoding: Encoding): string {
  const view = new ScreenView({ at: 0, before: LF }, encoding);
  view.feed(bytes, 0);
  return textOf(view.codes.slice(1));
}

export function isNoise(text: string): boolean {
  const undecodable = text.match(/[\ufffd]|(?![\t\r\n])\p{Cc}/gu)?.length ?? 0;
  return undecodable > text.length / 3;
}

/** The line that holds the byte at `at`, as far as it has come and is still kept. */
export function lineAround(inbox: Inbox, encoding: Encoding, at: number): string {
  const [before, after] = [inbox.slice(at - 100, at), inbox.slice(at, at + 200)];
  const head = before.subarray(before.findLastIndex(isLineEnd) + 1);
  // What was erased before that byte is left out. A character of several bytes is not cut in two.
  const cut = after[0] < 0x80 ? head.length : head.findLastIndex((byte) => byte < 0x80) + 1;
  const rest = plainText(Uint8Array.of(...head.subarray(cut), ...after), encoding);
  return (screenText(head.subarray(0, cut), encoding) + rest).trim().split(/[\r\n]/)[0];
}

export function lossOf(reason: string): string {
  return `Bytes may be missing: ${reason.replace(/\.$/, "")}.`;
}
