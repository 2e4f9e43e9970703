/** Sets of characters, as Python's `re` defines them. */

export type CharTest = (code: number) => boolean;

export const BACKSPACE = 0x08;
export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const ESC = 0x1b;
export const SPACE = 0x20;

/** NUL, BEL and DEL leave no trace on a terminal. */
export function isUnseen(code: number): boolean {
  return code === 0x00 || code === 0x07 || code === 0x7f;
}

export function isLineEnd(code: number): boolean {
  return code === LF || code === CR;
}

export function codesOf(text: string): number[] {
  return Array.from(text, (char) => char.codePointAt(0)!);
}

export function textOf(codes: number[]): string {
  let text = "";
  for (const code of codes) text += String.fromCodePoint(code);
  return text;
}

/** Remembers the answers for ASCII, which is nearly all that boards print. */
export function cached(test: CharTest): CharTest {
  const known = new Int8Array(128);
  return (code) => code < 128 ? (known[code] ||= test(code) ? 1 : -1) > 0 : test(code);
}

const CATEGORIES: Record<string, [ascii: RegExp, unicode: RegExp]> = {
  d: [/\d/, /\p{Nd}/u],
  w: [/\w/, /[\p{L}\p{N}_]/u],
  // deno-lint-ignore no-control-regex
  s: [/[ \t-\r]/, /[\p{White_Space}\x1c-\x1f]/u],
};

/** The set that `\d`, `\D`, `\s`, `\S`, `\w` or `\W` names. */
export function category(letter: string, ascii: boolean): CharTest | undefined {
  const set = CATEGORIES[letter.toLowerCase()]?.[ascii ? 0 : 1];
  const wanted = letter === letter.toLowerCase();
  return set && cached((code) => set.test(String.fromCodePoint(code)) === wanted);
}

/** A character, and those that equal it when case is ignored. */
export function casesOf(code: number, ascii: boolean): number[] {
  if (ascii && code > 127) return [code];
  const char = String.fromCodePoint(code);
  const [lower, upper] = [char.toLowerCase(), char.toUpperCase()];
  return [char, lower, upper, upper.toLowerCase(), lower.toUpperCase()]
    .map(codesOf).filter((codes) => codes.length === 1).flat();
}

export function sameLetter(a: number, b: number, ascii: boolean): boolean {
  return a === b || casesOf(a, ascii).some((code) => casesOf(b, ascii).includes(code));
}
