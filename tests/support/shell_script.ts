/** Steps of a plan, and of a scripted board that is a shell. */
export const write = (text) => ({ action: "uart_write", text });
export const expect = (text, keys = {}) => ({ action: "uart_expect", text, timeout_s: 2, ...keys });
export const read = (comparator) => ({ action: "uart_read", comparator, timeout_s: 2 });
export const ask = (text, comparator, keys = {}) => ({
  action: "uart_ask",
  text,
  comparator,
  ...keys,
});
export const until = (text, keys = {}) => ({ action: "com_read", until: text, ...keys });
export const absent = { action: "uart_absent", pattern: "ERROR", duration_s: 1 };
export const delay = { action: "delay", duration_ms: 100 };
/** The board hears a command, and then sends each text and pauses for each number. */
export const on = (command, ...parts) => [
  { await: command },
  ...parts.map((part) => typeof part === "number" ? { pause_ms: part } : { send: part }),
];

/** As Zephyr's shell prints its prompt, and erases it for a log line. */
export const PROMPT = "\x1b[1;32muart:~$ \x1b[m";

/** An exchange that shows the port to be a shell. */
export const SHELL = [{ send: PROMPT }, ...on("hi\n", `hi\r\nhello\r\n${PROMPT}`)];
export const GREET = [delay, ask("hi\n", { equals: "hello" })];
