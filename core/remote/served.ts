/** All that a client may ask of a bench. What is not listed here, the bench refuses. */
import { HiltError } from "../errors.ts";
import { clip } from "../text.ts";
import { staysInside } from "./protocol.ts";

/** These search their operands for plans, before anything asks where a folder lies. */
const PLAN_COMMANDS = ["run", "check", "prove", "green"];

/** These replace `last-report.json`, as each one-liner does at the bench's own shell. */
export const REPORTED_COMMANDS = "flash reset diagnose send power probe read monitor".split(" ")
  .concat("can send", "can dump");

/** What each may change depends on the client's role, which the gate enforces. */
export const SERVED_COMMANDS = ["stop", "devices", "status", "runs", "show", "evidence key"]
  .concat(PLAN_COMMANDS, REPORTED_COMMANDS);

const FLAGS = "json detach quiet fail-fast reset no-timestamps raw hex follow failed flaky sign"
  .split(
    " ",
  );
const VALUES = "device wait image until timeout port mode expect for every count off-for limit"
  .split(
    " ",
  );
const LISTS = ["tag", "skip-tag", "case", "var", "highlight", "filter", "exclude", "allow"];

export interface RemoteCommand {
  name: string;
  /** By their long names, without the dashes. */
  options: Record<string, string | string[] | true>;
  operands: string[];
}

/** The command line for a client's request. No value and no operand can turn into an option. */
export function argumentsOf({ name, options, operands }: RemoteCommand): string[] {
  if (!SERVED_COMMANDS.includes(name)) throw refusal(`the command "${clip(name, 40)}"`);
  const words = Object.entries(options).flatMap(([option, value]) => {
    if (value === true && FLAGS.includes(option)) return `--${option}`;
    if (typeof value === "string" && VALUES.includes(option)) return `--${option}=${value}`;
    if (Array.isArray(value) && LISTS.includes(option)) {
      return value.map((item) => `--${option}=${item}`);
    }
    throw refusal(`the option --${clip(option, 40)}`);
  });
  if (PLAN_COMMANDS.includes(name) && !operands.every((it) => it === "." || staysInside(it))) {
    throw new HiltError("invalid_argument", "A plan's path must stay in the client's folder.");
  }
  return [...name.split(" "), ...words, "--", ...operands];
}

/** The flags that a client refuses itself, before it connects. */
export function requireServable(flags: { bench?: string; coverage?: string }): void {
  if (flags.bench !== undefined) {
    throw new HiltError("invalid_argument", "A client cannot choose the bench.", {
      next_step: "Leave out --bench: the forced command of your key names it.",
    });
  }
  if (!flags.coverage) return;
  const summary = "--coverage needs the sources, which a remote bench lacks.";
  throw new HiltError("invalid_argument", summary, {
    next_step: "Run the plans on a simulator here, or in a checkout on the bench's host.",
  });
}

export function requirePoolable({ failed }: { failed?: boolean }): void {
  if (!failed) return;
  throw new HiltError("invalid_argument", "--failed needs the history of one bench.", {
    next_step: "Name the red plans and cases, or use --on HOST.",
  });
}

function refusal(what: string): HiltError {
  return new HiltError("permission_denied", `This bench does not offer ${what} to a client.`);
}
