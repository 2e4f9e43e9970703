/** Random sessions with a shell, each with the truth about the answer to its last command. */
import * as fc from "fast-check";
import { ask, expect as expectSoon, read, write } from "./shell_script.ts";

const expect = (text) => expectSoon(text, { timeout_s: 5 });
const delay = (duration_ms) => ({ action: "delay", duration_ms });
const PROMPT = Symbol();

/** Longer than any command takes. */
const REST = delay(4000);

/**
 * What a plan may do before its last command. `says` has what each line that it writes is answered
 * with: texts, pauses and `PROMPT`. Each "OK" is a trap for the last claim.
 */
const MOVES = {
  asks: { steps: [ask("get\n")], says: { get: ["OK\r\n", PROMPT] } },
  sets: { steps: [write("set\n"), delay(100)], says: { set: [PROMPT] } },
  lists: { steps: [ask("list\n")], says: { list: ["a\r\nOK\r\n", PROMPT] } },
  confirms: {
    steps: [ask("get\n"), delay(100), ask("wipe\n"), write("yes\n"), delay(100)],
    says: { get: ["OK\r\n", PROMPT], wipe: ["Sure?\r\n"], yes: ["OK\r\n", PROMPT] },
  },
  rushes: { isHasty: true, steps: [write("get\n")], says: { get: [5, "OK\r\n", PROMPT] } },
  rushesSilent: { isHasty: true, steps: [write("set\n")], says: { set: [5, PROMPT] } },
  leaves: {
    isHasty: true,
    steps: [write("erase\n"), expect("erasing")],
    says: { erase: ["erasing\r\n", 700, "OK\r\n", PROMPT] },
  },
  leavesLong: {
    isHasty: true,
    steps: [write("test\n"), expect("testing")],
    says: { test: ["testing\r\n", 300, "OK\r\n", 1500, PROMPT] },
  },
  pastes: {
    isHasty: true,
    steps: [write("get\nset\n")],
    says: { get: [5, "OK\r\n", PROMPT], set: [5, PROMPT] },
  },
  pastesSlow: {
    isHasty: true,
    steps: [write("get\nsave\n"), delay(100)],
    says: { get: [5, "OK\r\n", PROMPT], save: [700, "OK\r\n", PROMPT] },
  },
  cancels: {
    isHasty: true,
    steps: [write("top\n"), expect("load"), write("\x03")],
    says: { top: ["load\r\n", { await: "\x03" }, 5, "OK\r\n", PROMPT] },
  },
  blank: { steps: [write("\n"), delay(100)], says: { "": [PROMPT] } },
  ignoredBlank: { isHasty: true, steps: [write("\n"), delay(100)], says: { "": [] } },
  isAsked: { isHasty: true, steps: [ask("wipe\n")], says: { wipe: ["Sure?\r\n"] } },
};

export const sessions = fc.record({
  /** A terminal's driver echoes at once, and most shells when they come to read the line. */
  echo: fc.constantFrom("none", "on reading", "at once"),
  prompt: fc.constantFrom("> ", "uart:~$ "),
  /** What follows each prompt, unless a command is waiting. */
  log: fc.constantFrom("", "", "tick\r\n", "[00:00:01.250] link OK\r\n"),
  moves: fc.array(fc.constantFrom(...Object.keys(MOVES)), { maxLength: 3 }),
  /** Whether the plan gives the shell time before its last command. */
  rests: fc.boolean(),
  exchange: fc.constantFrom("ask", "expect"),
  answer: fc.constantFrom("OK", "NO"),
  answerMs: fc.constantFrom(2, 100, 1500),
});

/** `isOrderly` if no command goes out while another is at work, so that the right answer must pass. */
export function play({ echo, prompt, log, moves, rests, exchange, answer, answerMs }) {
  const last = {
    steps: exchange === "ask"
      ? [ask("go\n", { pattern: "OK" })]
      : [write("go\n"), { ...read({ equals: "OK" }), timeout_s: 5 }],
    says: { go: [answerMs, `${answer}\r\n`, PROMPT] },
  };
  const all = [...moves.map((name) => MOVES[name]), last];
  // A log line between a command and its answer is the plan's to `ignore`.
  const isLogged = (index) =>
    rests || all[index] === last || !all.slice(0, index + 1).some(({ isHasty }) => isHasty);
  const steps = all.flatMap((move) => [
    ...move === last && rests ? [REST] : [],
    ...move.steps,
    ...log && move !== last && !move.isHasty ? [delay(200)] : [],
  ]);
  const lines = all.flatMap(({ says }, index) =>
    Object.entries(says).map(([line, parts]) => ({ line, parts, logs: isLogged(index) && log }))
  );
  const board = lines.flatMap(({ line, parts, logs }) => [
    { await: `${line}\n` },
    ...echo === "on reading" ? [{ send: `${line}\r\n` }] : [],
    ...parts.flatMap((part) =>
      part === PROMPT
        ? [{ send: prompt }, ...logs ? [{ pause_ms: 50 }, { send: log }] : []]
        : [{ number: { pause_ms: part }, string: { send: part } }[typeof part] ?? part]
    ),
  ]);
  return {
    board: [...echo === "at once" ? [{ echoes: true }] : [], { send: prompt }, ...board],
    steps: [delay(100), ...steps],
    isOrderly: all.every(({ isHasty }) => !isHasty),
  };
}
