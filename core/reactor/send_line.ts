import { comCollect } from "../actions/uart/collect.ts";
import { comSend } from "../actions/uart/mod.ts";
import { spacedHex } from "../bytes.ts";
import type { Caller } from "../gate/caller.ts";
import { plainLines } from "../plain_text.ts";
import { combined } from "../record/combine.ts";
import type { Result } from "../result.ts";
import { onPort, type PortOptions } from "./on_port.ts";

export type SendTerms = { device?: string; expect?: string; hex?: boolean; timeout?: number };

/** Writes a line. Without `expect` it takes what comes, even a restart, and explains a silence. */
export async function sendLine(
  caller: Caller,
  text: string,
  { device, expect, hex, timeout }: SendTerms,
  options: PortOptions,
): Promise<Result> {
  const requests = [caller.request(comSend, device, { text, expect, hex, timeout_s: timeout })];
  if (expect === undefined) {
    const input = { timeout_s: timeout ?? 1, withoutEcho: true };
    requests.push(caller.request(comCollect, device, input));
    options = { ...options, allow: [...options.allow ?? [], "reset"] };
  }
  const linesOf = ({ data, answer }: Result): string[] =>
    plainLines(hex ? spacedHex(data!.hex!) : String(answer));
  const isSilence = (last: Result): boolean => expect === undefined && !linesOf(last).length;
  const results = await onPort(caller, device, requests, options, isSilence);
  const last = results.at(-1)!;
  if (expect !== undefined || last.answer === undefined) return last;
  if (!last.ok) return { ...last, summary: `No answer came. ${last.summary}`, answer: undefined };

  const lines = linesOf(last);
  const summary = `${results[0].summary}${lines.length ? "" : " No answer came."}`;
  return { ...last, ...combined(results, results[0]), summary, answer: lines.join("\n") };
}
