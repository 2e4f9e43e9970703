// The output syntax of GDB's machine interface, as in the chapter "GDB/MI" of its manual.

import { Buffer } from "node:buffer";

/** A list keeps the values of its items, and drops their names if they have any. */
export type MiValue = string | MiValue[] | MiTuple;
export type MiTuple = { [name: string]: MiValue | undefined };

export interface MiRecord {
  token?: number;
  /** The sign and the class, such as `^done` or `*stopped`. */
  type: string;
  fields: MiTuple;
}

const MAX_DEPTH = 32;
const ESCAPES: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  a: "\x07",
  b: "\b",
  e: "\x1b",
  f: "\f",
};

/** Undefined for a prompt, a stream record, and whatever else is no result or notification. */
export function parseRecord(line: string): MiRecord | undefined {
  const [head, token, type] = /^(\d*)([\^*=][a-z-]+)(?:,|$)/.exec(line) ?? [];
  if (!head) return undefined;
  try {
    const fields = Object.fromEntries(new Parser(line, head.length).items(undefined, 0));
    return { token: token ? Number(token) : undefined, type, fields };
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function textOf(value: MiValue | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function tupleOf(value: MiValue | undefined): MiTuple {
  return typeof value === "object" && !Array.isArray(value) ? value : {};
}

class Parser {
  constructor(readonly line: string, private at: number) {}

  /** Up to the sign `end`, or the end of the line. MI 2 also puts nameless values among named. */
  items(end: string | undefined, depth: number): [string, MiValue][] {
    const items: [string, MiValue][] = [];
    while (this.line[this.at] !== end) {
      if (items.length > 0 && this.line[this.at++] !== ",") throw new SyntaxError();
      items.push([this.#match(/[\w-]+=/y)?.slice(0, -1) ?? "", this.#value(depth)]);
    }
    this.at++;
    return items;
  }

  #value(depth: number): MiValue {
    const opening = this.line[this.at++];
    if (opening === '"') return this.#string();
    if (depth > MAX_DEPTH) throw new SyntaxError();
    if (opening === "{") return Object.fromEntries(this.items("}", depth + 1));
    if (opening === "[") return this.items("]", depth + 1).map(([, value]) => value);
    throw new SyntaxError();
  }

  /** GDB may write each byte of a UTF-8 character as an octal escape. */
  #string(): string {
    for (let text = "";;) {
      text += this.#match(/[^"\\]+/y) ?? "";
      if (this.#match(/"/y)) return text;
      const octals = this.#match(/(?:\\[0-7]{3})+/y)?.split("\\").slice(1);
      const escaped = octals ? undefined : this.#match(/\\./sy)?.[1];
      if (octals) text += Buffer.from(octals.map((digits) => parseInt(digits, 8))).toString();
      else if (escaped) text += ESCAPES[escaped] ?? escaped;
      else throw new SyntaxError();
    }
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.line)?.[0];
    this.at += text?.length ?? 0;
    return text;
  }
}
