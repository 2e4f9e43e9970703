/** Keys and checks that the steps on a port share. */
import * as z from "zod";
import { carrierOf } from "../../bench/devices.ts";
import { seconds } from "../../bench/schema/common.ts";
import { HiltError } from "../../errors.ts";
import { type Claim, patternClaim } from "../../match/claim.ts";
import {
  type Comparator,
  comparatorClaim,
  QUOTE_THE_END,
  UNESCAPED_END,
} from "../../match/comparator.ts";
import { encodingNamed } from "../../match/encoding.ts";
import { frameClaim } from "../../match/frames/claim.ts";
import { layoutNamed } from "../../match/frames/layout.ts";
import { patternSchema } from "../../match/pattern.ts";
import { scanWhole } from "../../match/scanner.ts";
import type { Context, Permission, Preflight } from "../action.ts";
import { Reading, type ReadingOptions } from "../../port/reading.ts";
import { PORT } from "../../port/session.ts";

/** An action that only listens to an open port. */
export const LISTENS = {
  kind: "uart",
  effect: "none",
  session: { type: PORT, use: "needs" },
  permissions: (): Permission[] => ["read"],
} as const;

/** One that writes a command first. */
export const ASKS = {
  ...LISTENS,
  effect: "stimulus",
  permissions: (): Permission[] => ["allow_write", "read"],
} as const;

export const timeoutSchema = seconds.positive();

export const claimKeys = {
  raw: z.boolean().optional().describe("Keep ANSI escape sequences in the text."),
  fail_on: z.array(patternSchema).max(64).optional()
    .describe("Patterns that fail the step at once, if they come before its match."),
};

export const freshKey = {
  fresh: z.boolean().optional().describe(
    "Refuse text from before the latest write. By default the last claim before a stimulus does.",
  ),
};

export const echoKey = {
  echo: z.boolean().default(true).describe("Skip an echo, and the rest of an earlier line."),
};

export const answerKeys = { ...freshKey, ...echoKey, ...claimKeys };

interface ClaimInput {
  raw?: boolean;
  fail_on?: string[];
}

export function forbiddenBy({ raw, fail_on = [] }: ClaimInput): Claim[] {
  return fail_on.map((source) => viewed(patternClaim(source), raw));
}

export function viewed(claim: Claim, raw: boolean | undefined): Claim {
  return raw ? { view: "raw", ...claim } : claim;
}

export function claimFor(comparator: Comparator, { plan }: Preflight<"uart">): Claim {
  const { frame, fields } = comparator;
  if (!frame) return comparatorClaim(comparator);
  return frameClaim(layoutNamed(plan.settings.frames, frame, "comparator.frame"), fields);
}

/** Readies the claim of a step. */
export function checkClaim(claim: Claim, input: ClaimInput, check: Preflight<"uart">): Claim {
  const encoding = encodingNamed(check.device.config.encoding);
  if (scanWhole(claim, encoding, new Uint8Array()).found) {
    check.warn(`The claim (${claim.expected}) holds for no text at all, so it cannot fail.`);
    check.cannotFail();
  }
  check.plan.ports.addClaim(check.device.name, claim);
  return viewed(claim, input.raw);
}

export function checkWrite(bytes: Uint8Array, field: string, check: Preflight<"uart">): Uint8Array {
  const { name, config: { max_write_bytes } } = check.device;
  if (bytes.length <= max_write_bytes) return bytes;
  const summary = `${bytes.length} bytes are too many for one write: ` +
    `the \`max_write_bytes\` of ${name} is ${max_write_bytes}.`;
  throw new HiltError("invalid_argument", summary, { field });
}

export function encodeWrite(text: string, check: Preflight<"uart">): Uint8Array {
  if (UNESCAPED_END.test(text)) {
    const summary = `The text ${QUOTE_THE_END} To send a backslash there, use \`hex\`.`;
    throw new HiltError("invalid_argument", summary, { field: "text" });
  }
  return checkWrite(encodingNamed(check.device.config.encoding).encode(text), "text", check);
}

/** Starts a step's turn at its port. */
export function startReading(
  context: Context<"uart">,
  timeoutS: number,
  options: Omit<ReadingOptions, "timeoutMs" | "signal" | "sessions"> = {},
): Reading {
  const port = context.requireSession(PORT);
  const { signal } = context;
  const [timeoutMs, sessions] = [timeoutS * 1000, context.sessions()];
  const isLast = !context.hasSequel;
  const isFirmware = !!carrierOf(context.device) || context.board().hasRestarted;
  return new Reading(port, { isLast, isFirmware, ...options, timeoutMs, signal, sessions });
}
