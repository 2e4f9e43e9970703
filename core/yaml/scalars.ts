/** Plain scalars as YAML 1.1 reads them in existing plans: `y`, `n` and `1e3` stay text. */

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0b[01_]+|0[0-7_]+|0x[\da-fA-F_]+|0|[1-9][\d_]*)$/;
const FLOAT = /^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$/;
const BASE_60 = /^([-+]?)([1-9][\d_]*(:[0-5]?\d)+(\.\d*)?)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** An integer too large for a number comes back as a bigint, and infinity as NaN. */
export function resolvePlain(text: string): string | number | bigint | boolean | null {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NOT_FINITE.test(text)) return NaN;
  if (FLOAT.test(text)) return Number(text.replaceAll("_", ""));

  const [, sign, digits] = text.match(INTEGER) ?? text.match(BASE_60) ?? [];
  const plain = digits?.replaceAll("_", "");
  if (!plain || /^0[bx]$/.test(plain)) return text;
  if (plain.includes(":")) {
    return Number(`${sign}1`) * plain.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  }
  const integer = BigInt(`${sign}1`) * BigInt(plain.replace(/^0(?=\d)/, "0o"));
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}
