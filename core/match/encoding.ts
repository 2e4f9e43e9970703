/** Text encodings, by the names of Python's codecs. */
import { HiltError } from "../errors.ts";

export const REPLACEMENT = 0xfffd;

export interface Encoding {
  readonly name: string;
  /** Makes a decoder for one stream. It replaces bad bytes, and holds back a split character. */
  decoder(): (byte: number) => string;
  decode(bytes: Uint8Array): string;
  /** Throws `invalid_argument` for a character that the encoding lacks. */
  encode(text: string): Uint8Array;
}

/** Python's names, where the WHATWG Encoding Standard does not know them. */
const LABELS: [RegExp, string][] = [
  [/^(utf-?8(-sig)?|u8|utf|cp65001)$/, "utf-8"],
  [/^(cp932|ms-?kanji|shiftjis|s-jis)$/, "shift_jis"],
  [/^(cp936|ms936)$/, "gbk"],
  [/^(cp949|euckr)$/, "euc-kr"],
  [/^cp950$/, "big5"],
  [/^cp874$/, "windows-874"],
  [/^(eucjp|ujis)$/, "euc-jp"],
  [/^mac-?roman$/, "macintosh"],
  [/^latin-?9$/, "iso-8859-15"],
];

const CP437 = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐" +
  "└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\xa0";

/** Each byte stands for the code point of its own value. */
export const LATIN_1: Encoding = singleByte("latin-1", String.fromCharCode);

/** Throws `not_supported` unless the encoding is known and keeps ASCII as it is. */
export function encodingNamed(name: string): Encoding {
  const key = name.trim().toLowerCase().replace(/[_ ]/g, "-");
  // That standard takes the next two for windows-1252.
  if (/^((us-)?ascii|646|us)$/.test(key)) return singleByte(name, () => "\ufffd");
  if (/^(latin(-?1)?|l1|(iso-?)?8859(-1)?|cp819)$/.test(key)) return { ...LATIN_1, name };
  if (/^(cp|ibm)?437$/.test(key)) return singleByte(name, (byte) => CP437[byte - 128]);
  const label = LABELS.find(([names]) => names.test(key))?.[1] ?? key.replace("latin-", "latin");
  try {
    const { encoding } = new TextDecoder(label);
    if (!/^(utf-16|iso-2022)/.test(encoding)) return standard(name, encoding);
  } catch { /* Refused below. */ }
  throw new HiltError("not_supported", `The encoding "${name}" is not supported.`, {
    next_step: "Have the operator set the port's `encoding` to utf-8, ascii, latin-1 or the like.",
  });
}

function singleByte(name: string, upperHalf: (byte: number) => string): Encoding {
  const charOf = (byte: number): string => byte < 128 ? String.fromCharCode(byte) : upperHalf(byte);
  const decode = (bytes: Uint8Array): string => Array.from(bytes, charOf).join("");
  return { name, decoder: () => charOf, decode, encode: inverse(name, decode) };
}

function standard(name: string, label: string): Encoding {
  const whole = new TextDecoder(label, { ignoreBOM: true });
  const decode = (bytes: Uint8Array): string => whole.decode(bytes);
  const utf8 = new TextEncoder();
  return {
    name,
    decode,
    encode: label === "utf-8" ? (text) => utf8.encode(text) : inverse(name, decode),
    decoder(): (byte: number) => string {
      let stream: TextDecoder | undefined;
      let midCharacter = false;
      return (byte) => {
        if (byte < 128 && !midCharacter) return String.fromCharCode(byte);
        stream ??= new TextDecoder(label, { ignoreBOM: true });
        const text = stream.decode(Uint8Array.of(byte), { stream: true });
        midCharacter = text === "" || text.endsWith("\ufffd");
        return text;
      };
    },
  };
}

/** Encodes by a table of all that one or two bytes decode to, since only UTF-8 has an encoder. */
function inverse(name: string, decode: Encoding["decode"]): Encoding["encode"] {
  let table: Map<string, number[]> | undefined;
  function tabulate(): Map<string, number[]> {
    const made = new Map<string, number[]>();
    for (let first = 255; first >= 128; first--) {
      const alone = decode(Uint8Array.of(first));
      made.set(alone, [first]);
      for (let second = 255; alone === "\ufffd" && second >= 0x40; second--) {
        made.set(decode(Uint8Array.of(first, second)), [first, second]);
      }
    }
    made.delete("\ufffd");
    return made;
  }
  return (text) =>
    Uint8Array.from([...text].flatMap((char) => {
      const bytes = char < "\x80" ? [char.charCodeAt(0)] : (table ??= tabulate()).get(char);
      if (bytes) return bytes;
      const summary = `The port's encoding, ${name}, has no "${char}". Use \`hex\` for such bytes.`;
      throw new HiltError("invalid_argument", summary, { field: "text" });
    }));
}
