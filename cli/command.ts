/** What the definitions of commands share. */
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { ALLOWANCES } from "../core/actions/plan_state.ts";
import type { Cli } from "./cli.ts";

/**
 * Adds one command to the program. Heavy code is imported inside its action. `afresh` builds
 * another program, since each parses only one command line.
 */
export type Register = (program: Command, cli: Cli, afresh: () => Command) => void;

/** `usage` is the name and its arguments, such as `run <plans...>`. */
export function addCommand(
  parent: Command,
  usage: string,
  description: string,
  ...examples: string[]
): Command {
  return parent.command(usage).description(description)
    .addHelpText("after", `\nExample:\n${examples.map((line) => `  ${line}`).join("\n")}`);
}

export function parseSeconds(text: string): number {
  const seconds = /^\d*\.?\d+s?$/.test(text) ? parseFloat(text) : NaN;
  if (seconds <= 86_400 * 7) return seconds;
  throw new InvalidArgumentError("Give a number of seconds, up to a week.");
}

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

/** A path on the command line starts at the current folder, not at the workspace root. */
export function parsePath(text: string): string {
  // Left to find the folder itself, `resolve` would load all of node:process.
  return resolve(Deno.cwd(), text);
}

export function waitOption(flags: string = "--wait <seconds>"): Option {
  return new Option(flags, "wait this long for a busy device").argParser(parseSeconds);
}

export function allowOption(): Option {
  const another = (name: string, earlier: string[] = []): string[] => {
    if (ALLOWANCES.some((it) => it === name)) return [...earlier, name];
    throw new InvalidArgumentError(`Give one of ${ALLOWANCES.join(", ")}.`);
  };
  return new Option("--allow <what>", "do not fail on a fault, reset or spin; may be repeated")
    .argParser(another);
}

export function deviceOption(): Option {
  return new Option("--device <name>", "needed only when several devices fit");
}

export function junitOption(flags: string = "--junit <file>"): Option {
  return new Option(flags, "write JUnit XML").argParser(parsePath);
}

export function htmlOption(): Option {
  return new Option("--html <file>", "write one self-contained page").argParser(parsePath);
}

export function stepSummaryPath(): string | undefined {
  return Deno.env.get("GITHUB_STEP_SUMMARY") || undefined;
}
