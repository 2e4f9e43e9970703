/** Reads what decoding needs from a DBC file, and passes over the rest. */
import { HiltError } from "../../errors.ts";
import { clip, printable } from "../../text.ts";
import { MAX_EXTENDED_ID } from "../frame.ts";
import type { Database, Message, Signal } from "./database.ts";

const NUMBER = String.raw`\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*`;
const STRING = String.raw`"((?:\\"|[^"])*)"`;
const MESSAGE = /^BO_\s+(\d+)\s+(\w+)\s*:\s*(\d+)/;
const SIGNAL = new RegExp(
  String.raw`^SG_\s+(\w+)(?:\s+(M|m\d+M?))?\s*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([-+])\s*` +
    String.raw`\(${NUMBER},${NUMBER}\)\s*\[${NUMBER}\|${NUMBER}\]\s*${STRING}`,
);
const LABELS = /^VAL_\s+(\d+)\s+(\w+)([^]*)/;
const LABEL = new RegExp(String.raw`(?<!\d)(-?\d+)\s*${STRING}`, "g");
const VALUE_TYPE = /^SIG_VALTYPE_\s+(\d+)\s+(\w+)[\s:]+([012])/;
const MULTIPLEXING = /^SG_MUL_VAL_\s+(\d+)\s+(\w+)\s+(\w+)\s([^]*)/;
const FORMAT_NAMES = /^BA_DEF_\s+BO_\s+"VFrameFormat"\s+ENUM([^]*)/;
const DEFAULT = /^BA_DEF_DEF_\s+"(\w+)"\s*"?([^"]*)/;
const ATTRIBUTE = new RegExp(
  String.raw`^BA_\s+"(\w+)"\s+(?:BO_\s+(\d+)|SG_\s+(\d+)\s+(\w+))\s*(?:${STRING}|${NUMBER})`,
);
const KEYWORD_AT_LINE_START = /^[ \t]*(?:[A-Z_]+_|VERSION)\b/;
/** The top bit of a message's number marks an extended identifier. */
const EXTENDED = 0x8000_0000;

interface Statement {
  text: string;
  line: number;
}

export function parseDbc(text: string, path: string): Database {
  const reader = new Reader();
  let line = 1;
  try {
    for (const statement of statementsOf(text)) {
      line = statement.line;
      reader.read(statement.text);
    }
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new HiltError("invalid_argument", `${path}:${line}: ${cause.message}`, {}, { cause });
  }
  const database = reader.finish();
  if (database.size > 0) return database;
  throw new HiltError("invalid_argument", `${path} defines no message. Is it a DBC file?`);
}

/** A statement ends at `;` or where a line starts with a keyword, but never inside a string. */
function* statementsOf(text: string): Generator<Statement> {
  let current: Statement = { text: "", line: 1 };
  let quoted = false;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (!quoted && KEYWORD_AT_LINE_START.test(line)) {
      yield current;
      current = { text: "", line: index + 1 };
    }
    for (const [token] of line.matchAll(/\\"|\/\/|[";]|[^\\/";]+|./gs)) {
      if (token === '"') quoted = !quoted;
      if (!quoted && token === "//") break;
      if (quoted || token !== ";") current.text += token;
      else {
        yield current;
        current = { text: "", line: index + 1 };
      }
    }
    current.text += "\n";
  }
  yield current;
  // Otherwise all that follows a stray quote would be passed over in silence.
  if (quoted) throw new SyntaxError("A string here is never closed.");
}

class Reader {
  readonly #messages = new Map<string, Message>();
  /** `M` and `m3`, which mean something only once all of a message's signals are known. */
  readonly #marks = new Map<Signal, string>();
  readonly #formats = new Map<Message, string>();
  readonly #longNames = new Map<Signal, string>();
  #formatNames: string[] = [];
  #defaults: Record<string, string> = {};
  #latest: Message | undefined;

  read(untrimmed: string): void {
    const text = untrimmed.trim();
    const parts = (pattern: RegExp): string[] => {
      const match = pattern.exec(text);
      if (match) return match.slice(1);
      throw new SyntaxError(`Cannot read "${printable(clip(text, 80))}".`);
    };
    // The `NS_` section lists bare keywords, which this leaves out.
    const keyword = /^(\w+)\s+\S/.exec(text)?.[1];
    if (keyword === "BO_") this.#addMessage(parts(MESSAGE));
    else if (keyword === "SG_") this.#addSignal(parts(SIGNAL));
    else if (keyword === "SG_MUL_VAL_") this.#multiplex(parts(MULTIPLEXING));
    else if (keyword === "SIG_VALTYPE_") this.#setType(parts(VALUE_TYPE));
    else if (LABELS.test(text)) this.#label(parts(LABELS));
    else if (ATTRIBUTE.test(text)) this.#setAttribute(parts(ATTRIBUTE));
    else if (FORMAT_NAMES.test(text)) this.#formatNames = parts(FORMAT_NAMES)[0].split(",");
    else if (DEFAULT.test(text)) this.#defaults[parts(DEFAULT)[0]] = parts(DEFAULT)[1];
  }

  finish(): Database {
    // Vector's tools keep unused signals in a message whose number is no identifier.
    const messages = [...this.#messages.values()].filter(({ id }) => id <= MAX_EXTENDED_ID);
    for (const message of messages) {
      const format = this.#formats.get(message) ?? this.#defaults.VFrameFormat ?? "";
      const formatName = /^\d+$/.test(format) ? this.#formatNames[+format] ?? "" : format;
      message.fd = message.length > 8 || formatName.includes("_FD");
      const multiplexer = message.signals.find((signal) => this.#marks.get(signal) === "M");
      for (const signal of message.signals) {
        const value = this.#marks.get(signal)?.match(/\d+/)?.[0];
        if (!value || !multiplexer) continue;
        signal.when ??= { multiplexer, ranges: [[BigInt(value), BigInt(value)]] };
      }
    }
    for (const [signal, name] of this.#longNames) signal.name = name;
    return new Map(messages.map((message) => [message.name, message]));
  }

  #addMessage([number, name, length]: string[]): void {
    const id = +number % EXTENDED;
    const extended = +number >= EXTENDED;
    this.#latest = { name, id, extended, length: +length, fd: false, signals: [] };
    this.#messages.set(number, this.#latest);
  }

  #addSignal(
    [name, mark, start, bits, order, sign, scale, offset, min, max]: string[],
  ): void {
    if (!this.#latest) throw new SyntaxError(`The signal ${name} belongs to no message.`);
    const signal: Signal = {
      name,
      start: +start,
      bits: +bits,
      littleEndian: order === "1",
      type: sign === "-" ? "signed" : "unsigned",
      scale: +scale,
      offset: +offset,
      limits: +min === 0 && +max === 0 ? undefined : { min: +min, max: +max },
      labels: new Map(),
      initial: 0,
    };
    this.#latest.signals.push(signal);
    this.#marks.set(signal, mark);
  }

  #signal(number: string, name: string): Signal | undefined {
    return this.#messages.get(number)?.signals.find((signal) => signal.name === name);
  }

  #label([number, name, pairs]: string[]): void {
    const labels = this.#signal(number, name)?.labels;
    for (const [, raw, label] of pairs.matchAll(LABEL)) {
      labels?.set(BigInt(raw), label.replaceAll('\\"', '"'));
    }
  }

  #setType([number, name, type]: string[]): void {
    const signal = this.#signal(number, name);
    if (signal && type !== "0") signal.type = "float";
  }

  #multiplex([number, name, multiplexerName, list]: string[]): void {
    const [signal, multiplexer] = [name, multiplexerName].map((it) => this.#signal(number, it));
    if (!signal) return;
    if (!multiplexer) throw new SyntaxError(`There is no multiplexer ${multiplexerName}.`);
    for (let above: Signal | undefined = multiplexer; above; above = above.when?.multiplexer) {
      if (above === signal) throw new SyntaxError(`The signal ${name} multiplexes itself.`);
    }
    signal.when ??= { multiplexer, ranges: [] };
    for (const [, low, high] of list.matchAll(/(?<!\d)(\d+)\s*-\s*(\d+)/g)) {
      signal.when.ranges.push([BigInt(low), BigInt(high)]);
    }
  }

  #setAttribute([name, ofMessage, ofSignal, signalName, text, number]: string[]): void {
    const value = text ?? number;
    const message = this.#messages.get(ofMessage);
    const signal = this.#signal(ofSignal, signalName);
    if (message && name === "VFrameFormat") this.#formats.set(message, value);
    if (signal && name === "GenSigStartValue") signal.initial = Number(value) || 0;
    // Names of more than 32 characters are kept in attributes. Later lines use the short ones.
    if (message && name === "SystemMessageLongSymbol") message.name = value;
    if (signal && name === "SystemSignalLongSymbol") this.#longNames.set(signal, value);
  }
}
